"""Which answers make a probability sample, and so give areas."""

import json
from pathlib import Path

import geopandas
import numpy as np
import pytest
from affine import Affine
from biased_map import MAPPED, TRUTH, answered
from running import QUICK
from scenes import read_csv

from hsi_rvm import HsiRvmError, evaluate, sample, train
from hsi_rvm.io.csv_files import write_columns
from scripts.common.sample_files import TRANSFORM, write_tiff


def test_unanswered_points_merged_classes_and_another_map(run):
    run("sample", write_tiff("map.tif", MAPPED), "-n", 400, "-o", "points.csv")
    points = read_csv("points.csv")
    assert list(points)[:5] == ["class", "row", "col", "predicted", "confidence"] and not any(
        points["class"]
    )
    points["class"] = [
        *[""] * 30,
        *TRUTH[np.array(points["row"], int), np.array(points["col"], int)][30:],
    ]
    write_columns(Path("points.csv"), {name: cells[:-5] for name, cells in points.items()})
    printed = run("evaluate", "map.tif", "--labels", "points.csv", "-o", "checked").stdout
    assert "35 unanswered" in printed and "Estimated" in printed
    plain = json.loads(Path("checked/metrics.json").read_text())
    assert plain["probability_sample"] and plain["unanswered_points"] == 35
    hectares = [each["hectares"] for each in plain["classes"]]
    merged = evaluate("map.tif", "points.csv", rename={1: "low", 2: "low"})["classes"]
    assert merged[0]["hectares"] == pytest.approx(hectares[0] + hectares[1])
    perfect = evaluate(write_tiff("better.tif", TRUTH), "points.csv")
    assert [each["hectares"] for each in perfect["classes"]] == hectares
    assert perfect["overall_accuracy"] == 1 and perfect["overall_accuracy_interval"][0] < 0.995


@pytest.mark.parametrize("cause", ["two answers", "stratum removed", "outside"])
def test_answers_that_support_no_area(cause):
    points = sample(MAPPED, 200)
    classes, rare = TRUTH[points["row"], points["col"]].astype(object), points["stratum"] == 7
    classes[rare & (cause == "two answers")] = ""
    kept = ~rare | (cause != "stratum removed")
    path = answered({name: column[kept] for name, column in points.items()}, classes[kept])
    metrics = evaluate(MAPPED[:100] if cause == "outside" else MAPPED, path)
    assert cause in metrics["protocol"] and not metrics["probability_sample"]
    assert "area_share" not in metrics["classes"][0]


def test_other_labels_give_no_area_and_training_labels_are_named(trained, run):
    printed = run("evaluate", trained / "run/map.tif", "--labels", trained / "labels.tif").stdout
    assert "trained this map" in printed and "no probability sample" in printed
    metrics = evaluate(trained / "run/map.tif", trained / "truth.tif")
    assert "on_training_labels" not in metrics and "hectares" not in metrics["classes"][0]


def filled_in(class_map="map.tif", truth=TRUTH):
    sample(class_map, 200, "points.csv")
    points = read_csv("points.csv")
    points["class"] = list(truth[np.array(points["row"], int), np.array(points["col"], int)])
    return points


def saved(points, path="answers.csv", rows=slice(None)):
    write_columns(Path(path), {name: cells[rows] for name, cells in points.items()})
    return path


def test_a_sample_in_two_files_is_the_whole_sample(run):
    points = filled_in(write_tiff("map.tif", MAPPED))
    halves = saved(points, "a.csv", slice(90)), saved(points, "b.csv", slice(90, None))
    printed = run("evaluate", "map.tif", "--labels", halves[0], "--labels", halves[1], "--json")
    assert json.loads(printed.stdout) == evaluate("map.tif", saved(points))


@pytest.mark.parametrize("nodata", [255, None])
def test_0_is_a_stratum_in_a_map_of_0_and_1(nodata):
    truth = (TRUTH == 2).astype("u1")
    mapped = write_tiff("map.tif", truth * (np.arange(150) < 75), nodata=nodata)
    forest = evaluate(mapped, saved(filled_in(truth=truth)))["classes"][1]
    low, high = forest["area_share_interval"]
    assert low < truth.mean() < high
    by_raster = evaluate(mapped, write_tiff("truth.tif", truth, nodata=nodata))
    assert by_raster["test_pixels"] == truth.size


@pytest.mark.parametrize("nodata", [0, None])
def test_0_is_unclassified_in_any_other_map(nodata):
    points = sample(write_tiff("map.tif", MAPPED * (np.arange(150) < 75), nodata=nodata), 100)
    assert set(points["stratum"]) == {1, 2, 3, 7}


def test_points_lie_at_their_coordinates_on_a_map_with_another_origin():
    answers = saved(filled_in(write_tiff("map.tif", MAPPED)))
    moved = TRANSFORM @ Affine.translation(-7, -4)
    shifted = write_tiff("shifted.tif", np.pad(TRUTH, ((4, 0), (7, 0))), transform=moved)
    found = evaluate(shifted, answers)
    assert found["overall_accuracy"] == 1 and found["probability_sample"]


def test_points_of_an_unplaced_map_still_lie_at_their_pixels():
    answers = saved(filled_in(MAPPED))
    assert evaluate(write_tiff("placed.tif", TRUTH), answers)["overall_accuracy"] == 1


@pytest.mark.parametrize("placed", [True, False])
def test_a_sample_of_part_of_the_map_gives_no_area(placed):
    part = MAPPED * (np.arange(150) < 90)
    maps = (
        [write_tiff("part.tif", part), write_tiff("all.tif", MAPPED)] if placed else [part, MAPPED]
    )
    found = evaluate(maps[1], saved(filled_in(maps[0])))
    assert not found["probability_sample"] and "only 60% as much ground" in found["protocol"]


@pytest.fixture
def named_answers(trained):
    names = {1: "grass", 2: "soil", 5: "water", 9: "wood"}
    classes = {id_: {"name": name} for id_, name in names.items()}
    train(trained / "cube.tif", trained / "labels.tif", classes=classes, output="run", **QUICK)
    sample("run/map.tif", 60, "points.csv")
    points = read_csv("points.csv")
    return points | {"class": list(points["predicted"])}


def test_a_slip_in_an_answer_or_a_heading_is_named(named_answers, run, refused):
    command = ["evaluate", "run/map.tif", "--labels", "answers.csv"]
    for slip, remedy in (("?", "empty"), ("gras", "Did you mean 'grass'")):
        saved(named_answers | {"class": [slip, *named_answers["class"][1:]]})
        refused(command, f"'{slip}'", remedy)
    assert "gras " in run(*command, "--rename", "gras=gras").stdout
    saved(named_answers | {"class": ["concrete", *named_answers["class"][1:]]})
    assert "'concrete', which is no class" in run(*command).stderr
    for right, slip in (
        ("stratum_w", "stratum w"),
        ("stratum", "strata"),
        ("stratum_ha", "stratumha"),
    ):
        saved({slip if name == right else name: cells for name, cells in named_answers.items()})
        refused(command, f"no field '{right}'", f"'{slip}'")


def test_a_sample_whose_headings_are_all_retyped_is_refused(named_answers, refused):
    saved({name.replace("_", " "): cells for name, cells in named_answers.items()})
    refused(["evaluate", "run/map.tif", "--labels", "answers.csv"], "no field 'stratum_n'")


def test_too_few_answers_name_the_classes_that_need_more(named_answers, run):
    answers = ["" if name in ("soil", "wood") else name for name in named_answers["class"]]
    saved(named_answers | {"class": answers})
    printed = run("evaluate", "run/map.tif", "--labels", "answers.csv", "-o", "out").stdout
    assert "points mapped as soil, wood" in printed
    assert "hsi-rvm sample" not in printed + Path("out/report.html").read_text(encoding="utf-8")


def test_a_row_without_coordinates_is_placed_only_where_the_others_agree():
    points = filled_in(write_tiff("map.tif", MAPPED))
    answers = saved(points | {"x": ["", *points["x"][1:]]})
    assert evaluate(write_tiff("same.tif", TRUTH), answers)["overall_accuracy"] == 1
    shifted = write_tiff("shifted.tif", TRUTH, transform=TRANSFORM @ Affine.translation(1, 0))
    with pytest.raises(HsiRvmError, match="is not a x"):
        evaluate(shifted, answers)


def test_every_point_counts_on_a_coarser_map():
    points = filled_in(write_tiff("map.tif", MAPPED))
    coarse = TRUTH[::15, ::15]
    write_tiff("coarse.tif", coarse, transform=TRANSFORM @ Affine.scale(15))
    found = evaluate("coarse.tif", saved(points))
    rows, cols = np.array([points["row"], points["col"]], int) // 15
    weights = np.array(points["stratum_w"], float) / np.array(points["stratum_n"], float)
    assert found["overall_accuracy"] == pytest.approx(
        weights @ (coarse[rows, cols] == points["class"])
    )
    assert found["unanswered_points"] == 0


def test_a_sample_is_not_tainted_by_chance_and_suits_the_runs_config(scene):
    labels = scene.truth * (np.arange(90) % 15 < 4)
    train(write_tiff("cube.tif", scene.cube), labels, output="run", **QUICK)
    Path("c.toml").write_text('label_field = "cover"')
    sample("run/map.tif", 200, "points.gpkg")
    points = geopandas.read_file("points.gpkg")
    points["class"] = scene.truth[points["row"], points["col"]]
    points.to_file("answers.gpkg")
    assert "trained" not in evaluate("run/map.tif", "answers.gpkg", config="c.toml")["protocol"]

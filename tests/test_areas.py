import json
from pathlib import Path

import numpy as np
import pytest
from affine import Affine
from pyproj import Geod, Transformer
from scenes import read_csv, write_tiff
from scipy.stats import chisquare

from hsi_rvm import evaluate, sample
from hsi_rvm.io import grid
from hsi_rvm.io.csv_files import write_columns

RNG = np.random.default_rng(0)
TRUTH = RNG.choice([1, 2, 3, 7], (120, 150), p=[0.5, 0.3, 0.15, 0.05]).astype("u1")
# A third of the pixels are mapped at random, which gives class 7 over twice its area.
MAPPED = np.where(
    RNG.random(TRUTH.shape) < 0.33, RNG.choice([1, 2, 3, 7], TRUTH.shape), TRUTH
).astype("u1")


def answered(points, classes=None, path="answers.csv"):
    classes = TRUTH[points["row"], points["col"]] if classes is None else classes
    write_columns(Path(path), {"class": classes, **points})
    return path


def half_widths(entries, name):
    return [entry[name] - entry[f"{name}_interval"][0] for entry in entries]


def test_the_worked_example_of_olofsson_and_others():
    """Their tables 8 and 9, with a hundredth as many pixels of ten times the side."""
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    pixels, drawn = np.array([2000, 1500, 32000, 64500]), counts.sum(axis=1)
    mapped = np.repeat([1, 2, 3, 4], pixels).reshape(250, 400).astype("u1")
    write_tiff("map.tif", mapped, transform=Affine(300, 0, 440000, 0, -300, 5800000))
    strata = np.repeat(range(4), drawn)
    flat = np.concatenate(
        [start + np.arange(n) for start, n in zip(pixels.cumsum() - pixels, drawn, strict=True)]
    )
    points = {
        "row": flat // 400,
        "col": flat % 400,
        "stratum": strata + 1,
        "stratum_n": drawn[strata],
    }
    points |= {"stratum_w": pixels[strata] / 1e5, "stratum_ha": 9 * pixels[strata]}
    metrics = evaluate(
        "map.tif", answered(points, np.repeat(np.tile([1, 2, 3, 4], 4), counts.ravel()))
    )
    classes = metrics["classes"]
    assert [each["map_hectares"] for each in classes] == [18_000, 13_500, 288_000, 580_500]
    assert [round(each["hectares"]) for each in classes] == [21_158, 11_686, 285_770, 581_386]
    np.testing.assert_allclose(
        half_widths(classes, "hectares"), [6158, 3756, 15_510, 16_282], atol=1
    )
    assert [round(each["users_accuracy"], 2) for each in classes] == [0.88, 0.73, 0.93, 0.96]
    assert np.round(half_widths(classes, "users_accuracy"), 2).tolist() == [0.07, 0.10, 0.04, 0.02]
    assert [round(each["producers_accuracy"], 2) for each in classes] == [0.75, 0.85, 0.93, 0.96]
    assert round(metrics["overall_accuracy"], 2) == 0.95
    assert round(half_widths([metrics], "overall_accuracy")[0], 2) == 0.02
    # Their equation 7, written out.
    shares = counts / drawn[:, None]
    variances, totals = (
        pixels[:, None] ** 2 * shares * (1 - shares) / (drawn[:, None] - 1),
        pixels @ shares,
    )
    producers, own = pixels * np.diag(shares) / totals, np.diag(variances)
    errors = (
        np.sqrt((1 - producers) ** 2 * own + producers**2 * (variances.sum(axis=0) - own)) / totals
    )
    np.testing.assert_allclose(half_widths(classes, "producers_accuracy"), 1.96 * errors)


def test_intervals_hold_the_true_area_of_a_biased_map():
    true, held = np.array([np.mean(id_ == TRUTH) for id_ in (1, 2, 3, 7)]), []
    for seed in range(200):
        classes = evaluate(MAPPED, answered(sample(MAPPED, 400, seed=seed)))["classes"]
        low, high = np.array([each["area_share_interval"] for each in classes]).T
        held.append((low <= true) & (true <= high))
    assert np.mean(MAPPED == 7) > 2 * true[3] and 0.92 <= np.mean(held) <= 0.98


def test_the_draw(monkeypatch):
    mapped = np.ones((200, 100), "u1")
    mapped[:2], mapped[2, :3], mapped[-50:] = 2, 3, 0
    points = sample(mapped, 300)
    assert np.bincount(points["stratum"]).tolist() == [0, 247, 50, 3]
    assert len(set(zip(points["row"], points["col"], strict=True))) == 300
    np.testing.assert_array_equal(mapped[points["row"], points["col"]], points["stratum"])
    assert chisquare(np.bincount(points["col"][points["stratum"] == 1] // 10)).pvalue > 0.01
    assert (sample(mapped, 300, seed=1)["row"] != points["row"]).any()
    monkeypatch.setattr(grid, "_PIXELS_AT_ONCE", 700)
    np.testing.assert_array_equal(sample(mapped, 300)["row"], points["row"])
    assert len(sample(mapped[:3, :4], 100)["row"]) == 12


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.1, 0, 10, 0, -0.5, 75)),
        ("EPSG:3857", Affine(100, 0, 1.4e6, 0, -100, 6.9e6)),
    ],
)
def test_hectares_are_true_ones(crs, transform):
    mapped = np.repeat([1, 2], 60)[:, None].repeat(50, axis=1).astype("u1")
    path, true = write_tiff("map.tif", mapped, crs=crs, transform=transform), []
    for top in (0, 60):
        along = np.linspace(0, 50, 200)
        ring = transform @ (np.append(along, along[::-1]), np.repeat([top + 60, top], 200))
        degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform(*ring)
        true.append(Geod(ellps="WGS84").polygon_area_perimeter(*degrees)[0] / 1e4)
    points = sample(path, 2000)
    northern = points["row"] < 30
    classes = evaluate(path, answered(points, np.where(northern, 3, points["stratum"])))["classes"]
    np.testing.assert_allclose([each["map_hectares"] for each in classes[:2]], true, rtol=1e-3)
    assert sum(each["hectares"] for each in classes) == pytest.approx(sum(true), 1e-3)
    # Small pixels are drawn less often.
    assert (classes[2]["hectares"] < 0.45 * true[0]) == (crs == "EPSG:4326")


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


def test_refusals(refused):
    write_tiff("map.tif", MAPPED)
    refused(["sample", "map.tif", "-n", 5, "-o", "p.csv"], "two points")
    refused(["sample", "map.tif", "-n", 10**9, "-o", "p.csv"], "limit")
    refused(["sample", "map.tif", "-o", "p.shp"], ".gpkg")
    refused(["sample", "map.tif", "-o", "p.csv", "--page", "p.html"], "--cube")
    refused(["sample", write_tiff("empty.tif", 0 * MAPPED), "-o", "p.csv"], "no classified pixel")
    refused(["sample", write_tiff("cover.tif", MAPPED / 7), "-o", "p.csv"], "class map")
    points = sample(MAPPED, 50)
    points["stratum_w"][0] = 0.9
    refused(["evaluate", "map.tif", "--labels", answered(points)], "stratum_w")

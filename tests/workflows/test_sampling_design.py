"""Which answers make a probability sample, and so give areas."""

import json
from pathlib import Path

import numpy as np
import pytest
from biased_map import MAPPED, TRUTH, answered
from scenes import read_csv

from hsi_rvm import evaluate, sample
from hsi_rvm.io.csv_files import write_columns
from scripts.common.sample_files import write_tiff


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

"""Scoring a finished map against reference labels."""

import json
from pathlib import Path

import pytest
from scenes import read_raster
from sklearn.metrics import cohen_kappa_score

from hsi_rvm import classify, evaluate


def test_evaluate(run, trained, scene):
    classify(trained / "cube.tif", trained / "run", "m.tif", confidence="c.tif", min_confidence=0.6)
    result = run(
        *("evaluate", "m.tif", "--labels", trained / "truth.tif", "--json", "-o", "out"),
        *("--train-labels", trained / "labels.tif", "--confidence", "c.tif"),
        *("--cube", trained / "cube.tif"),
    )
    metrics, mapped = json.loads(result.stdout), read_raster("m.tif")
    tested = (scene.sparse == 0) & (mapped > 0)
    assert metrics["kappa"] == pytest.approx(cohen_kappa_score(scene.truth[tested], mapped[tested]))
    assert metrics["unclassified_test_pixels"] == ((scene.sparse == 0) & (mapped == 0)).sum() > 0
    assert metrics["classes"][0]["map_hectares"] == pytest.approx((mapped == 1).sum() * 0.09)
    assert (
        Path("out/confusion.csv")
        .read_text(encoding="utf-8-sig")
        .startswith("reference (rows) / mapped")
    )
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 5 and page.count("<svg") == 3


def test_evaluate_counts_and_percentages_share_one_base(scene):
    mapped = scene.truth.copy()
    mapped[:35] = 0
    found = evaluate(mapped, scene.truth)
    assert (found["overall_accuracy"], found["coverage"], found["test_pixels"]) == (1, 0.5, 35 * 90)

"""Scoring a finished map against reference labels."""

import json
from pathlib import Path

import numpy as np
import pytest
from affine import Affine
from scenes import centre, make_scene, read_raster, write_vectors
from sklearn.metrics import cohen_kappa_score

from hsi_rvm import classify, evaluate, train
from scripts.common.sample_files import TRANSFORM, write_tiff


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


def test_the_average_of_classes_that_the_map_lacks_has_a_possible_interval(scene):
    truth = np.where(np.arange(90) % 15 < 4, scene.truth + 20, scene.truth)
    mapped = np.where(np.arange(70)[:, None] < 20, 1, scene.truth)
    found = evaluate(mapped, truth)
    low, high = found["average_accuracy_interval"]
    assert 0.2 < low < found["average_accuracy"] < high <= 0.5
    assert found["classes"][-1]["producers_accuracy_interval"] == [0, 0]


def test_training_labels_are_known_by_their_place(trained, scene):
    less_one = scene.sparse.copy()
    less_one[tuple(np.argwhere(less_one)[0])] = 0
    found = evaluate(trained / "run/map.tif", less_one)
    assert found["on_training_labels"] and "all of them trained this map" in found["protocol"]

    others = scene.truth * np.roll(scene.sparse > 0, 40) * (scene.sparse == 0)
    assert "share_that_trained" not in evaluate(trained / "run/map.tif", others)
    mixed = evaluate(trained / "run/map.tif", others + less_one)
    assert mixed["share_that_trained"] == pytest.approx(0.5, abs=0.1)

    moved = {"transform": TRANSFORM @ Affine.translation(20, 10)}
    classify(write_tiff("crop.tif", scene.cube[10:, 20:], **moved), trained / "run", "crop.hdr")
    assert evaluate("crop.hdr", trained / "labels.tif")["share_that_trained"] == 1


def test_a_configs_group_field_is_honoured(scene):
    places = np.argwhere(scene.sparse)
    plots = [f"plot {row // 10}" for row, _ in places]
    shapes = [centre(*place) for place in places]
    write_vectors("v.gpkg", shapes, cover=scene.truth[*places.T], plot=plots)
    Path("c.toml").write_text('label_field = "cover"\ngroup_field = "plot"\n')
    assert evaluate(write_tiff("m.tif", scene.truth), "v.gpkg", config="c.toml")["test_groups"] == 7
    assert evaluate("m.tif", scene.truth, config="c.toml")["overall_accuracy"] == 1


def test_a_scan_is_known_by_its_values_and_only_its_trained_pixels_count(scene):
    model = train(scene.cube, scene.truth, split={"per_class": 10}, preset="paper").model
    classify(scene.cube, model, "own.tif")
    assert evaluate("own.tif", scene.truth).get("share_that_trained", 0) < 0.05
    model = train(scene.cube, scene.sparse, validate=False, preset="paper").model
    classify(scene.cube.astype("f4"), model, "copy.tif")
    classify(make_scene(seed=1).cube, model, "other.tif")
    assert evaluate("copy.tif", scene.sparse)["on_training_labels"]
    assert "share_that_trained" not in evaluate("other.tif", scene.sparse)

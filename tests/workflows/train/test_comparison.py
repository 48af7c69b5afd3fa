"""`--compare`: the usual methods, on our folds."""

import json
from pathlib import Path

import numpy as np
import pytest
from mixed_scene import BIOMASS, CUBE, SEEN
from scenes import make_scene, read_csv
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler

from hsi_rvm import train
from hsi_rvm.workflows.train import comparison
from scripts.common.sample_files import write_tiff

SCENE = make_scene(60, 90, noise=260)
SQUARES = SCENE.truth * (np.indices((60, 90)) % 15 // 3 == 2).all(axis=0)


def test_the_forest_scores_as_one_trained_by_hand_on_the_same_folds():
    steps = []
    run = train(SCENE.cube, SQUARES, compare=True, progress=lambda *step: steps.append(step))
    order = np.lexsort((run.held_out["col"], run.held_out["row"]))
    fold = run.held_out["fold"][order]
    X = SCENE.cube[SQUARES > 0]
    y = SQUARES[SQUARES > 0]
    right = 0
    for test in (fold == number for number in range(3)):
        scaled = StandardScaler().fit(X[~test]).transform(X)
        forest = RandomForestClassifier(100, random_state=0).fit(scaled[~test], y[~test])
        right += np.sum(forest.predict(scaled[test]) == y[test])
    entries = {entry["name"]: entry for entry in run.metrics["comparison"]}
    assert list(entries) == ["SVM", "Random forest", "PLS-DA"]
    assert entries["Random forest"]["overall_accuracy"] == pytest.approx(right / len(y), abs=0.005)
    for entry in entries.values():
        low, high = entry["difference_interval"]
        assert low < run.metrics["overall_accuracy"] - entry["overall_accuracy"] < high
    shares = [share for what, share in steps if what == "Comparing"]
    assert len(shares) == 10 and shares == sorted(shares)


def test_the_table_says_so_when_we_lose(run):
    Path("poor.toml").write_text('preset = "paper"\n[reducer]\ncomponents = 1\nlandmarks = 2\n')
    inputs = write_tiff("x.tif", SCENE.cube), "--labels", write_tiff("y.tif", SQUARES)
    printed = run("train", *inputs, "--config", "poor.toml", "--compare").stdout
    assert printed.count("worse") == 3
    assert Path("run/report.html").read_text(encoding="utf-8").count("worse") == 3
    entries = json.loads(Path("run/metrics.json").read_text())["comparison"]
    differences = list(map(float, read_csv("run/comparison.csv")["difference"]))
    assert differences == [entry["difference"] for entry in entries]


def test_several_quantities_are_compared_one_by_one():
    rng = np.random.default_rng(0)
    y = rng.uniform(1, 2, (90, 2))
    X = 5 + y @ rng.normal(size=(2, 20)) + rng.normal(0, 0.01, (90, 20))
    metrics = train(X, y * [1, 1000], target=["a", "b"], compare=True).metrics
    entries = {(entry["name"], entry["output"]): entry for entry in metrics["comparison"]}
    assert len(entries) == 4
    for ours in metrics["outputs"]:
        pls = entries["PLS", ours["name"]]
        assert pls["r2"] > 0.99 and entries["Random forest", ours["name"]]["r2"] > 0.8
        assert pls["difference"] == pytest.approx(ours["rmse"] - pls["rmse"], abs=1e-3)


def test_the_others_get_the_layers_too():
    is_tall = np.random.default_rng(0).random(SQUARES.shape) < 0.5
    labels = (SQUARES > 0) * (1 + is_tall)
    metrics = train(
        SCENE.cube, labels, layer=8.0 * is_tall, preset="spectral", compare=True
    ).metrics
    assert min(entry["overall_accuracy"] for entry in metrics["comparison"]) > 0.95


def test_a_bound_on_their_labels_is_stated(monkeypatch):
    monkeypatch.setattr(comparison, "_TRAINING_ROWS", 120)
    monkeypatch.setattr(comparison, "_TEST_ROWS", 500)
    run = train(CUBE, np.where(SEEN, BIOMASS, np.nan), test_labels=BIOMASS, compare=True)
    terms = run.report.details()["Other methods"]
    assert "a random 40 of the labels" in terms and "a random 500 of the pixels" in terms


def test_there_is_no_comparison_without_a_test(refused):
    inputs = write_tiff("x.tif", SCENE.cube), "--labels", write_tiff("y.tif", SQUARES)
    refused(["train", *inputs, "--compare", "--no-validate"], "--compare", status=2)

"""The demo's accuracy and files."""

import json
from pathlib import Path


def test_demo_reaches_its_accuracy_and_writes_everything(run):
    assert "Corn-notill" in run("demo").stdout
    metrics = json.loads(Path("demo/metrics.json").read_text())
    assert metrics["overall_accuracy"] > 0.99
    assert metrics["expected_calibration_error"] < 0.05
    assert metrics["relevance_vectors"] <= 540
    assert metrics["test_pixels_beside_training"] > 4000
    names = {"model.npz", "map.tif", "map.png", "report.html", "per_class.csv", "confusion.csv"}
    assert names < {path.name for path in Path("demo").iterdir()}

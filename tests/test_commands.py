"""`evaluate`, `suggest`, `info` and start-up."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from pyogrio import raw
from scenes import CRS, centre, read_raster
from scipy.io import savemat
from sklearn.metrics import cohen_kappa_score

from hsi_rvm import classify, suggest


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


def test_suggestions_are_doubtful_and_varied(trained, scene):
    points = suggest(scene.cube, trained / "run", 12, labels=[scene.sparse], mask=scene.truth != 9)
    at = points["row"], points["col"]
    confidence = classify(scene.cube, trained / "run", confidence=True).confidence
    np.testing.assert_allclose(points["confidence"], confidence[at], atol=1e-3)
    assert np.median(confidence[at]) < np.quantile(confidence, 0.2)
    assert len(set(zip(at[0] // 10, at[1] // 10, strict=True))) >= 9
    assert not scene.sparse[at].any() and 9 not in scene.truth[at]


@pytest.mark.parametrize("placed", [True, False])
def test_points_go_back_into_training(run, refused, trained, scene, placed):
    savemat("cube.mat", {"cube": scene.cube})
    cube = trained / "cube.tif" if placed else "cube.mat"
    for name in ("p.gpkg", "p.csv"):
        run("suggest", cube, "--model", trained / "run", "-n", 6, "-o", name)
    meta, _, shapes, columns = raw.read("p.gpkg")
    table = dict(zip(meta["fields"], columns, strict=True))
    if placed:
        assert meta["crs"] == CRS
        assert shapely.from_wkb(shapes[0]) == centre(table["row"][0], table["col"][0])
    arguments = [
        "train",
        cube,
        "--no-validate",
        "--json",
        "--overwrite",
        "--labels",
        trained / "labels.tif",
    ]
    refused([*arguments, "--labels", "p.gpkg"], "filled in")
    answers = scene.truth[table["row"], table["col"]]
    table["class"] = np.array([f"class {id_}" for id_ in answers], object)
    raw.write(
        "q.gpkg", shapes, list(table.values()), list(table), crs=meta["crs"], geometry_type="Point"
    )
    heading, *rows = csv.reader(Path("p.csv").read_text(encoding="utf-8-sig").splitlines())
    with Path("q.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [heading, *([a, *r[1:]] for a, r in zip(answers, rows, strict=True))]
        )
    labels = scene.sparse.copy()
    labels[table["row"], table["col"]] = answers
    for name in ("q.gpkg", "q.csv"):
        classes = json.loads(run(*arguments, "--labels", name).stdout)["classes"]
        assert [c["training_pixels"] for c in classes] == [
            (labels == i).sum() for i in (1, 2, 5, 9)
        ]


def test_info(run, trained, scene):
    assert "400 to 860" in run("info", trained / "cube.tif").stdout
    assert "wavelet KPCA" in run("info", trained / "run").stdout
    classes = json.loads(run("info", trained / "labels.tif", "--json").stdout)["classes"]
    assert classes[3]["pixels"] == (scene.sparse == 9).sum()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("cli", {"numpy", "pydantic"}),
        ("workflows.classify.batch", {"sklearn", "matplotlib", "pydantic"}),
    ],
)
def test_start_up_imports_no_more_than_it_needs(module, unwanted):
    code = f"import sys, hsi_rvm.{module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )

"""Suggested points, and their way back into training."""

import csv
import json
import os
from pathlib import Path

import numpy as np
import pytest
import shapely
from pyogrio import raw
from running import python
from scenes import centre
from scipy.io import savemat

from hsi_rvm import classify, suggest
from scripts.common.sample_files import CRS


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


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["x.csv", "x.gpkg"])
def test_suggest_on_a_full_disk(trained, name):
    suggest(trained / "cube.tif", trained / "run")  # so that nothing is left to compile
    message = python(
        "import resource, hsi_rvm\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        f"cube, model = {str(trained / 'cube.tif')!r}, {str(trained / 'run')!r}\n"
        f"try: hsi_rvm.suggest(cube, model, output={name!r})\n"
        "except hsi_rvm.HsiRvmError as error: print(error)"
    )
    assert name in message and not list(Path().iterdir())

"""Mapping many cubes: failures, empty tiles, reruns and summaries."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from running import QUICK
from scenes import read_raster

from hsi_rvm import HsiRvmError, classify, suggest, train
from scripts.common.sample_files import write_tiff


def test_many_cubes(run, trained, scene):
    cubes = [write_tiff("a.tif", scene.cube), "missing.tif", write_tiff("b.tif", scene.cube)]
    arguments = [
        "classify",
        *cubes,
        "--model",
        trained / "run",
        "-o",
        "maps",
        "--confidence",
        "sure.tif",
    ]
    assert "1 of 3 cubes failed" in run(*arguments, status=1).stderr
    assert len(list(Path("maps").glob("[ab]_*.tif"))) == 4
    write_tiff("missing.tif", scene.cube)
    written = run(*arguments, "--skip-existing").stdout.split()
    assert [Path(path).name for path in written] == ["missing_sure.tif", "missing_classes.tif"]


def test_an_empty_tile_gives_an_empty_map(run, trained, scene):
    write_tiff("a.tif", scene.cube * 0 - 1, nodata=-1)
    write_tiff("b.tif", scene.cube)
    run("classify", "a.tif", "b.tif", "--model", trained / "run", "-o", "maps")
    assert not read_raster("maps/a_classes.tif").any() and read_raster("maps/b_classes.tif").all()
    assert not classify("b.tif", trained / "run", mask=scene.truth * 0).classes.any()
    with pytest.raises(HsiRvmError, match="no unlabelled pixel"):
        suggest("a.tif", trained / "run")


def test_only_a_map_of_the_same_model_and_cube_is_skipped(run, trained, scene):
    Path("other").mkdir()
    write_tiff("x.tif", scene.cube)
    write_tiff("other/x.tif", scene.cube[::-1])
    train(scene.cube, scene.sparse, output="second", **QUICK)

    def written(cube, model):
        run("classify", cube, "--model", model, "-o", "m.tif", "--skip-existing", "--overwrite")
        return Path("m.tif").stat().st_mtime_ns

    assert written("x.tif", trained / "run") == written("x.tif", trained / "run")
    assert len({written("x.tif", m) for m in (trained / "run", "second")}) == 2
    assert len({written(cube, "second") for cube in ("x.tif", "other/x.tif")}) == 2


def test_a_batch_reports_each_cube_and_records_its_correction(run, trained, scene):
    cubes = {"a.tif": scene.cube, "b.tif": scene.cube[..., ::-1] * 2, "c.tif": scene.cube * 0.5}
    cubes["b.tif"] = cubes["b.tif"] * np.geomspace(0.02, 2, 24)
    command = ["classify", *map(write_tiff, cubes, cubes.values()), "--model", trained / "run"]
    result = run(*command, "--json", status=1)
    a, b, c = json.loads(result.stdout)
    assert (a["corrected"], c["verdict"], "--force" in b["error"]) == ("nothing", "aligned", True)
    assert c["mean_confidence"] == pytest.approx(a["mean_confidence"], abs=0.03)
    assert "c.tif: corrected gain 0." in result.stderr and "% unlike the labels" in result.stderr
    with rasterio.open("c_classes.tif") as dataset:
        gains = np.array(dataset.tags()["HSI_RVM_CORRECTION_GAIN"].split(), float)
    np.testing.assert_allclose(gains, 0.5, rtol=0.05)
    assert (read_raster("c_classes.tif") == read_raster("a_classes.tif")).mean() > 0.97

"""What `info` says of cubes, labels and models."""

import json

import pytest
from scenes import read_raster


def test_info(run, trained, scene):
    assert "400 to 860" in run("info", trained / "cube.tif").stdout
    assert "wavelet KPCA" in run("info", trained / "run").stdout
    classes = json.loads(run("info", trained / "labels.tif", "--json").stdout)["classes"]
    assert classes[3]["pixels"] == (scene.sparse == 9).sum()


def test_info_on_a_real_mosaic(shared, run):
    path = shared / "enmap_potsdam" / "cube.tif"
    facts = json.loads(run("info", path, "--json").stdout)
    assert (facts["rows"], facts["cols"], facts["bands"]) == (192, 160, 224)
    assert facts["bad_bands"] == {"flagged bad": "130-135"}
    assert facts["valid_share"] == pytest.approx((read_raster(path)[..., 0] != -32768).mean(), 1e-3)
    assert facts["crs"] == "EPSG:32633"

"""Maps in each format keep their ids, names, style and place."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import rasterio
import spectral
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from scenes import box, read_raster, write_vectors
from scipy.io import loadmat

from hsi_rvm import classify
from scripts.common.sample_files import TRANSFORM, write_tiff


def test_other_formats_keep_ids_names_and_place(run, trained, model):
    expected = read_raster(trained / "run" / "map.tif")
    for name in ("m.hdr", "m.png", "m.mat"):
        run("classify", trained / "cube.tif", "--model", trained / "run", "-o", name)
        assert (
            json.loads(
                run("evaluate", name, "--labels", trained / "run" / "map.tif", "--json").stdout
            )["overall_accuracy"]
            == 1
        )
    for name in ("m.img", "m.png"):
        with rasterio.open(name) as dataset:
            assert (dataset.crs.to_epsg(), dataset.transform, dataset.nodata) == (
                32633,
                TRANSFORM,
                0,
            )
            assert dataset.colormap(1)[5][:3] == model.legend.colours[5]
            np.testing.assert_array_equal(dataset.read(1), expected)
    assert spectral.open_image("m.hdr").metadata["class names"][9] == "Class 9"
    np.testing.assert_array_equal(loadmat("m.mat")["classes"], expected)
    classify(trained / "cube.tif", model, probabilities="p.hdr")
    np.testing.assert_allclose(read_raster("p.img").sum(axis=2), 1, atol=1e-5)


def test_class_zero_is_distinct_from_nodata(run, scene):
    cube = scene.cube.copy()
    cube[-5:] = 0
    write_vectors(
        "v.gpkg", [box(0, 9, 0, 9), box(0, 9, 15, 24), box(66, 68, 0, 2)], kind=[0, 255, 0]
    )
    result = run("train", write_tiff("x.tif", cube), "--labels", "v.gpkg", "--no-validate")
    assert "4 pixels on nodata" in result.stderr
    with rasterio.open("run/map.tif") as dataset:
        assert np.unique(dataset.read(1)).tolist() == [0, 255, dataset.nodata]
    metrics = json.loads(run("evaluate", "run/map.tif", "--labels", "v.gpkg", "--json").stdout)
    assert metrics["confusion"]["unclassified"] == [4, 0]
    assert metrics["classes"][0]["producers_accuracy"] > 0.9


def test_control_points_and_rpcs_carry_over(scene, model):
    gcps = [GroundControlPoint(r, c, 10 + c, 50 - r) for r, c in [(0, 0), (0, 9), (9, 0)]]
    terms = [1.0] + [0.0] * 19
    rpcs = RPC(0, 1, 50, 1, terms, terms, 0, 1, 10, 1, terms, terms, 0, 1)
    write_tiff("x.tif", scene.cube, transform=None, crs="EPSG:4326", gcps=gcps, rpcs=rpcs)
    classify("x.tif", model, "m.tif")
    with rasterio.open("m.tif") as dataset:
        assert [(p.row, p.x) for p in dataset.gcps[0]] == [(0, 10), (0, 19), (9, 10)]
        assert (dataset.gcps[1], dataset.rpcs.lat_off) == ("EPSG:4326", 50)


def test_a_large_output_is_a_bigtiff():
    from hsi_rvm.io.grid import Grid
    from hsi_rvm.io.outputs.formats import open_writer
    from hsi_rvm.io.outputs.product import Product

    with open_writer(Path("big.tif"), Grid(24_000, 24_000), Product("c", ["c"])):
        pass
    assert Path("big.tif").read_bytes()[:3] == b"II+"


def test_the_style_lists_just_the_classes_and_spares_the_users_own(trained, scene):
    classify(scene.cube, trained / "run", "m.tif", confidence="c.tif", probabilities="m.hdr")
    entries = ElementTree.parse("m.qml").iterfind(".//paletteEntry")
    assert [each.get("value") for each in entries] == ["1", "2", "5", "9"]
    assert not Path("c.qml").exists()
    Path("own.qml").write_text("<qgis/>")
    classify(scene.cube, trained / "run", "own.tif", confidence="m.tif", overwrite=True)
    assert Path("own.qml").read_text() == "<qgis/>" and not Path("m.qml").exists()

"""Bringing a cube to a model's units, or refusing it."""

import numpy as np
import pytest
import rasterio
from scenes import make_scene, read_raster, write_envi

from hsi_rvm import HsiRvmError, classify, load_model, train
from scripts.common.sample_files import write_tiff


def test_units(run, refused, trained, scene, model):
    expected = classify(scene.cube, model).classes
    arguments = ["classify", write_tiff("unit.tif", scene.cube / 1e4), "--model", trained / "run"]
    refused(arguments, "other units", "--gain 10000")
    run(*arguments, "--gain", 10000)
    assert (read_raster("unit_classes.tif") == expected).mean() > 0.999
    declared = write_envi("x.img", scene.cube, "reflectance scale factor = 10000")
    np.testing.assert_array_equal(classify(declared, model).classes, expected)
    scaled = train(declared, scene.sparse, preset="paper", validate=False).model
    one, other, third = (
        classify(cube, scaled).classes for cube in (declared, scene.cube, "unit.tif")
    )
    assert (one == other).all() and (one == third).mean() > 0.999


def test_an_offset_that_only_the_new_cube_declares(trained, scene):
    with rasterio.open(write_tiff("x.tif", scene.cube + 1000), "r+") as dataset:
        dataset.offsets = [-1000] * dataset.count
    model = load_model(trained / "run")
    found, expected = (classify(each, model, align=False).classes for each in ("x.tif", scene.cube))
    assert (found == expected).mean() > 0.999


def test_a_tile_of_dark_water_is_not_taken_for_other_units():
    scene = make_scene(noise=10)
    water = np.random.default_rng(0).normal(np.linspace(40, 0, 24), 10, scene.cube.shape)
    cube = np.where(scene.truth[..., None] == 1, water, scene.cube)
    model = train(cube, scene.sparse, validate=False).model
    assert (classify(cube[:15, :15], model).classes == 1).all()
    with pytest.raises(HsiRvmError, match="other units"):
        classify(cube / 1e4, model)
    darker = classify(cube / 20, model)
    assert darker.summary.verdict == "aligned" and (darker.classes == scene.truth).mean() > 0.99

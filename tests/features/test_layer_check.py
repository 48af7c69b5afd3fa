"""Layers that are swapped, in other units or incomplete are named."""

import json

import numpy as np
import pytest
from scenes import make_scene, read_raster

from hsi_rvm import classify, train
from scripts.common.sample_files import write_tiff

RNG = np.random.default_rng(0)
SCENE = make_scene(60, 60, noise=100)
SCENE.cube[SCENE.truth == 9] = RNG.choice(SCENE.cube[SCENE.truth == 5], (SCENE.truth == 9).sum())
HEIGHT = (15 * (SCENE.truth == 9) + RNG.normal(0.3, 0.3, (60, 60))).astype("f4")
SLOPE = RNG.normal(20, 5, (60, 60)).astype("f4")


@pytest.fixture(scope="module")
def layered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layered")
    layers = [write_tiff(folder / "height.tif", HEIGHT), write_tiff(folder / "slope.tif", SLOPE)]
    cube = write_tiff(folder / "cube.tif", SCENE.cube)
    train(cube, SCENE.sparse, layer=layers, validate=False, output=folder / "run")
    return folder


def command(folder, first, second):
    layers = ["--layer", write_tiff("a.tif", first), "--layer", write_tiff("b.tif", second)]
    return ["classify", folder / "cube.tif", "--model", folder / "run", "-o", "map.tif", *layers]


def test_the_right_layers_pass_and_their_pairing_is_told(layered, run):
    message = run(*command(layered, HEIGHT, SLOPE)).stderr
    assert "a.tif is taken for the layer height" in message and "Check" not in message
    assert (read_raster("map.tif") == SCENE.truth).mean() > 0.97


def test_swapped_layers_are_refused(layered, run, refused):
    swapped = command(layered, SLOPE, HEIGHT)
    refused(swapped, "a.tif and b.tif", "swapped", "height, slope")
    assert "a.tif" in run(*swapped, "--force").stderr


@pytest.mark.parametrize("height", [100 * HEIGHT, HEIGHT + 40], ids=["in cm", "above the sea"])
def test_a_layer_in_other_units_is_named_and_its_pixels_are_novel(layered, run, height):
    message = run(*command(layered, height, SLOPE)).stderr
    assert "a.tif: " in message and "outside the range" in message and "b.tif: " not in message
    assert (read_raster("map.tif")[height > 40] == 0).mean() > 0.95


def test_the_pixels_that_a_layer_lacks_are_counted(layered, run):
    result = run(*command(layered, HEIGHT[:20], SLOPE), "--json")
    assert json.loads(result.stdout)[0]["layer_gaps"] == {"a.tif": 2400}
    assert "a.tif: this layer has no data for 2,400 pixels" in result.stderr


def test_they_are_counted_once_and_only_where_the_cube_has_data(layered):
    cube = np.tile(SCENE.cube, (12, 1, 1)).astype("f4")
    cube[:10] = np.nan
    height, slope = np.tile(HEIGHT, (12, 1)), np.tile(SLOPE, (12, 1))
    slope[:, :7] = np.nan
    summary = classify(cube, layered / "run", layer=[height, slope], jobs=3).summary
    assert list(summary.layer_gaps.values()) == [710 * 7]


def test_a_layer_in_much_larger_units_is_named(layered, run):
    assert "a.tif varies far less" in run(*command(layered, HEIGHT / 1000, SLOPE)).stderr


def test_names_that_hold_the_models_pair_them(layered, run):
    slope, height = write_tiff("slope_2024.tif", SLOPE), write_tiff("Height_2024.tif", HEIGHT)
    arguments = "--model", layered / "run", "-o", "map.tif", "--layer", slope, "--layer", height
    assert "2024" not in run("classify", layered / "cube.tif", *arguments).stderr
    assert (read_raster("map.tif") == SCENE.truth).mean() > 0.97

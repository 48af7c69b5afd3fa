"""Extra layers, such as height: their weights, their warping and their names."""

import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.warp import Resampling, calculate_default_transform, reproject
from scenes import make_scene, read_raster

from hsi_rvm import classify, info, open_cube, train
from hsi_rvm.io.grid import Window
from scripts.common.sample_files import CRS, TRANSFORM, write_tiff

RNG = np.random.default_rng(0)
SCENE = make_scene(60, 60, noise=100)
# Class 9 is class 5's spectrum, and only stands higher.
SCENE.cube[SCENE.truth == 9] = RNG.choice(SCENE.cube[SCENE.truth == 5], (SCENE.truth == 9).sum())
HEIGHT = (8 * (SCENE.truth == 9) + RNG.normal(size=(60, 60))).astype("f4")


def accuracy(result):
    return np.mean(result.classes == SCENE.truth)


@pytest.mark.parametrize("preset", ["auto", "spectral", "paper"])
def test_a_layer_that_alone_parts_two_classes(preset):
    layers = [RNG.normal(size=(60, 60)), HEIGHT]
    run = train(SCENE.cube, SCENE.sparse, layer=layers, preset=preset, validate=False)
    noise, height = run.metrics["chosen"]["layer_weights"]
    assert noise < height / 2
    assert accuracy(classify(SCENE.cube, run.model, layer=layers)) > 0.95


def test_alignment_leaves_a_layer_alone_and_scan_order_does_not_matter():
    model = train(SCENE.cube, SCENE.sparse, layer=HEIGHT, validate=False).model
    brighter = classify(SCENE.cube * np.linspace(1.1, 1.4, 24), model, layer=HEIGHT)
    assert brighter.summary.verdict == "aligned" and accuracy(brighter) > 0.95
    rows, columns = (
        classify(cube, model, layer=HEIGHT).classes
        for cube in (SCENE.cube, np.asfortranarray(SCENE.cube))
    )
    np.testing.assert_array_equal(rows, columns)


def test_a_second_date_of_many_bands():
    later = make_scene(60, 60, bands=40, noise=100, seed=1).cube
    model = train(SCENE.cube, SCENE.sparse, layer=later, preset="spectral", validate=False).model
    assert accuracy(classify(SCENE.cube, model, layer=later)) > 0.95


@pytest.mark.parametrize(("crs", "size"), [(CRS, 10), (CRS, 70), ("EPSG:32632", 12)])
def test_warping_agrees_with_gdal_and_not_with_the_window(crs, size):
    cube = write_tiff("x.tif", np.ones((300, 280, 2), "u1"))
    with rasterio.open(cube) as dataset:
        transform, cols, rows = calculate_default_transform(
            CRS, crs, 280, 300, *dataset.bounds, resolution=size
        )
    row, col = np.indices((rows, cols)) * size
    smooth, expected = (
        (np.sin(row / 400) + np.cos(col / 700)).astype("f4"),
        np.zeros((300, 280), "f4"),
    )
    method = Resampling.average if size < 30 else Resampling.bilinear
    reproject(
        smooth,
        expected,
        transform,
        src_crs=crs,
        dst_transform=TRANSFORM,
        dst_crs=CRS,
        resampling=method,
    )
    (layer,) = open_cube(
        cube, layer=write_tiff("h.tif", smooth, crs=crs, transform=transform)
    ).layers
    np.testing.assert_allclose(layer.read()[2:-2, 2:-2, 0], expected[2:-2, 2:-2], atol=0.01)
    window = Window(250, 270, 5, 99)
    np.testing.assert_array_equal(layer.read(window), layer.read()[window.slices])


def test_the_model_names_its_layers(run, refused):
    fine = HEIGHT.repeat(3, axis=0).repeat(3, axis=1)
    fine[:9, :9] = np.nan
    write_tiff("height.tif", fine, transform=TRANSFORM @ Affine.scale(1 / 3))
    write_tiff("slope.tif", RNG.random((60, 60, 2)))
    cube, labels = write_tiff("x.tif", SCENE.cube), write_tiff("y.tif", SCENE.sparse)
    run(
        "train",
        cube,
        "--labels",
        labels,
        "--layer",
        "height.tif",
        "--layer",
        "slope.tif",
        "--no-validate",
    )
    assert info("run")["layers"] == ["height", "slope"]
    run("classify", cube, "--layer", "slope.tif", "--layer", "height.tif")
    mapped = read_raster("x_classes.tif")
    np.testing.assert_array_equal(mapped, read_raster("run/map.tif"))
    assert not mapped[:3, :3].any() and np.mean(mapped == SCENE.truth) > 0.95
    run("suggest", cube, "--layer", "slope.tif", "--layer", "height.tif", "-o", "s.csv")
    refused(["classify", cube, "-o", "m.tif"], "--layer", "height, slope")
    refused(
        ["classify", cube, "-o", "m.tif", "--layer", "height.tif", "--layer", "no.tif"], "no.tif"
    )
    refused(
        ["classify", cube, "-o", "m.tif", "--layer", "height.tif", "--layer", labels], "has 1 bands"
    )
    refused(
        [
            "classify",
            cube,
            "--layer",
            "slope.tif",
            "--layer",
            "height.tif",
            "-o",
            "slope.tif",
            "--overwrite",
        ],
        "input",
    )
    far = write_tiff("far.tif", HEIGHT, transform=Affine.translation(1e5, 0) @ TRANSFORM)
    refused(["train", cube, "--labels", labels, "--layer", far, "-o", "other"], "no data where")

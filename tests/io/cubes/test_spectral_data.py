"""Which pixels and bands hold data: nodata, fill, masks and dead bands."""

import numpy as np
from label_files import BOXES, EXPECTED, geojson, in_degrees
from small_cubes import CUBE, valid_pixels

from hsi_rvm import classify, open_cube
from hsi_rvm.io.cubes.patches import sample_patches
from scripts.common.sample_files import write_tiff


def test_dead_bands_are_dropped_before_pixels_are_masked():
    array = CUBE.copy()
    array[..., 1], array[..., 4], array[2, 3, 0] = -32768, 7, -32768
    valid, bands = valid_pixels(open_cube(write_tiff("x.tif", array, nodata=-32768)))
    assert bands == [0, 2, 3, 5]
    assert np.argwhere(~valid).tolist() == [[2, 3]]


def test_nodata_in_the_stored_type_and_undeclared_fill():
    array = CUBE.astype(np.float32)
    array[0, 0, 2], array[0, 1, 0], array[0, 2, 5], array[0, 3, 1] = -3.4e38, np.nan, np.inf, -0.1
    array[0, 4], array[0, 5], array[0, 6, 1:] = 0, -9999, 0
    valid, _ = valid_pixels(open_cube(write_tiff("x.tif", array, nodata=-0.1)))
    assert np.flatnonzero(~valid).tolist() == [0, 1, 2, 3, 4, 5]


def test_masks_and_the_nodata_override():
    mask = np.ones(CUBE.shape[:2], np.uint8)
    mask[5:] = 0
    valid, _ = valid_pixels(open_cube(CUBE, mask=write_tiff("m.tif", mask), nodata=CUBE[0, 0, 0]))
    np.testing.assert_array_equal(valid, (mask > 0) & (CUBE[0, 0, 0] != CUBE).all(axis=2))


def test_a_sliver_of_data_in_a_large_cube_is_found():
    array = np.zeros((1500, 1500, 6), np.int16)
    array[700:720, 3:33] = CUBE
    assert sample_patches(open_cube(array)).live.sum() == 600


def test_any_constant_fill_is_nodata(trained, scene):
    cube = scene.cube.copy()
    cube[:, :7] = -50
    unclassified = classify(cube, trained / "run").classes == 0
    assert unclassified[:, :7].all() and not unclassified[:, 7:].any()


def test_polygons_as_a_mask(cube):
    mask = geojson(in_degrees(BOXES), [{}, {}])
    kept = np.isfinite(open_cube("cube.tif", mask=mask).read()[..., 0])
    assert np.array_equal(kept, EXPECTED > 0)

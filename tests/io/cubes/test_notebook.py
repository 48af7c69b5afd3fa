"""xarray arrays and open datasets as cubes, and results that go back to xarray."""

import itertools
from io import BytesIO

import geopandas
import numpy as np
import pytest
import rasterio
import rioxarray
from PIL import Image
from scenes import box, read_raster

from hsi_rvm import classify, open_cube, train
from scripts.common.sample_files import CRS, TRANSFORM, write_tiff


@pytest.fixture
def array(trained):
    return rioxarray.open_rasterio(trained / "cube.tif")


@pytest.mark.parametrize("order", itertools.permutations(["band", "y", "x"]))
def test_any_order_of_dimensions(array, scene, order):
    cube = open_cube(array.transpose(*order))
    np.testing.assert_array_equal(cube.read((3, 50, 7, 80)), scene.cube[3:50, 7:80])
    np.testing.assert_allclose(cube.wavelengths, scene.wavelengths)
    assert cube.grid.crs == CRS and cube.grid.transform.almost_equals(TRANSFORM)


def test_a_slice_keeps_its_own_place_and_bands(array, scene):
    part = array.isel(x=slice(10, 60, 2), y=slice(50, 4, -1), band=slice(2, 20))
    cube = open_cube(part)
    np.testing.assert_array_equal(cube.read(), scene.cube[50:4:-1, 10:60:2, 2:20])
    np.testing.assert_allclose(cube.wavelengths, scene.wavelengths[2:20])
    np.testing.assert_allclose(cube.grid.to_map(0.5, 1.5), (part.x[1], part.y[0]))


@pytest.mark.parametrize("options", [{}, {"masked": True}, {"mask_and_scale": True}])
def test_scaling_and_nodata_apply_once(scene, options):
    stored = scene.cube.copy()
    stored[4, 5, 6] = -1
    with rasterio.open(write_tiff("cube.tif", stored, nodata=-1), "r+") as dataset:
        dataset.scales = [1e-4] * dataset.count
    found = open_cube(rioxarray.open_rasterio("cube.tif", **options)).read()
    np.testing.assert_allclose(found, np.where(stored == -1, np.nan, stored / 1e4), 1e-6)


def test_lazy_arrays_and_open_datasets_give_the_files_map(trained, array):
    expected, model = read_raster(trained / "run/map.tif"), trained / "run"
    assert np.array_equal(classify(array.chunk(x=32, y=32), model).classes, expected)
    with rasterio.open(trained / "cube.tif") as dataset:
        assert np.array_equal(classify(dataset, model).classes, expected)
    with rasterio.MemoryFile((trained / "cube.tif").read_bytes()) as file, file.open() as dataset:
        result = classify(dataset, model)
    assert np.array_equal(result.classes, expected) and result.grid.transform == TRANSFORM


def test_from_a_geodataframe_to_a_georeferenced_array(array, scene):
    corners = list(itertools.product(range(0, 60, 15), range(0, 45, 15)))
    frame = geopandas.GeoDataFrame(
        {"cover": [f"kind {scene.truth[corner]}" for corner in corners]},
        geometry=[box(row + 2, row + 8, col + 2, col + 8) for row, col in corners],
        crs=CRS,
    ).to_crs(4326)
    result = classify(array, train(array, frame, validate=False).model, probabilities=True)
    names = np.vectorize(result.legend.names.get)(result.classes)
    assert (names == np.char.add("kind ", scene.truth.astype(str))).mean() > 0.85
    dataset = result.to_xarray()
    assert dataset.x.equals(array.x) and dataset.probabilities.shape == (4, 70, 90)
    dataset.classes.rio.to_raster("map.tif")
    with rasterio.open("map.tif") as file:
        assert (file.crs, file.transform, file.nodata) == (CRS, TRANSFORM, 0)
        assert np.array_equal(file.read(1), result.classes)
    shown = np.array(Image.open(BytesIO(result._repr_png_())))[..., :3]
    assert all((shown == c).all(axis=2).mean() > 0.05 for c in result.legend.colours.values())

"""The sieve and the polygons against GDAL's on the whole map."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from pyogrio import raw
from rasterio import features
from rasterio.crs import CRS
from scenes import read_raster
from scipy import ndimage

from hsi_rvm import classify
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.outputs import finishing
from hsi_rvm.io.outputs.product import Product, into
from hsi_rvm.legend import Legend
from scripts.common.sample_files import TRANSFORM

RNG = np.random.default_rng(0)
LEGEND = Legend({0: "water", 3: "=soil"}).completed([0, 3, 9, 300])
BLOBS = ndimage.gaussian_filter(RNG.normal(size=(5, 90, 110)), (0, 1.2, 1.2)).argmax(axis=0)
MAP = np.array([*LEGEND.ids, LEGEND.nodata], LEGEND.dtype)[BLOBS]
GRID, PRODUCT = (
    Grid(90, 110, CRS.from_epsg(32633), TRANSFORM),
    Product("classes", ["class"], LEGEND),
)


def write_in_blocks(write, side):
    for top in range(0, 90, side):
        for left in range(0, 110, side):
            window = Window(top, top + side, left, left + side).clipped(GRID.whole)
            write(window, MAP[None, *window.slices])


def outlines(shapes, ids):
    return sorted(zip(shapely.to_wkt(shapely.normalize(shapes)), map(int, ids), strict=True))


@pytest.mark.parametrize("side", [7, 64, 200])
@pytest.mark.parametrize("min_area", [2, 12, 80])
def test_the_sieve_equals_gdals_on_the_whole_map(side, min_area):
    found = PRODUCT.blank(GRID.shape)
    with finishing.sieved([into(found)], GRID, LEGEND, min_area, None) as write:
        write_in_blocks(write, side)
    expected = features.sieve(MAP, min_area, mask=LEGEND.nodata != MAP)
    assert (expected != MAP).any()
    np.testing.assert_array_equal(found[0], expected)


@pytest.mark.parametrize("side", [7, 32, 200])
def test_polygons_equal_gdals_on_the_whole_map(side, monkeypatch):
    monkeypatch.setattr(finishing, "_SQUARE", side)
    monkeypatch.setattr(finishing, "_FEATURES_AT_ONCE", 100)
    with finishing.polygons(Path("x.gpkg"), GRID, PRODUCT) as write:
        write_in_blocks(write, side + 3)
    meta, _, shapes, (ids, names, pixels, hectares) = raw.read("x.gpkg", layer="classes")
    theirs, their_ids = zip(
        *features.shapes(MAP, LEGEND.nodata != MAP, transform=TRANSFORM), strict=True
    )
    assert outlines(shapely.from_wkb(shapes), ids) == outlines(
        list(map(shapely.geometry.shape, theirs)), their_ids
    )
    assert meta["crs"] == "EPSG:32633" and names.tolist() == [LEGEND.names[id_] for id_ in ids]
    assert pixels.sum() == (LEGEND.nodata != MAP).sum() and np.allclose(hectares, 0.09 * pixels)
    assert [path.name for path in Path().iterdir()] == ["x.gpkg"]


def test_finishing_from_the_command(trained, run, scene):
    command = "classify", trained / "cube.tif", "--model", trained / "run", "--min-area", 300
    run(*command, "-o", "m.tif")
    run(*command, "-o", "m.gpkg")
    expected = features.sieve(read_raster(trained / "run/map.tif"), 300)
    np.testing.assert_array_equal(read_raster("m.tif"), expected)
    np.testing.assert_array_equal(
        classify(scene.cube, trained / "run", min_area=300).classes, expected
    )
    assert len(raw.read("m.gpkg", layer="classes")[2]) == len(list(features.shapes(expected)))
    classify(scene.cube, trained / "run", "none.gpkg", mask=np.zeros(scene.truth.shape))
    assert not len(raw.read("none.gpkg", layer="classes")[2])
    assert classify(scene.cube[:5, :5], trained / "run", min_area=99).classes.all()

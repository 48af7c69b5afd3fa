"""ENVI georeferencing is read as GDAL reads it, and whatever is written is read back."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from affine import Affine
from envi_files import CUBE, opened
from hypothesis import given
from hypothesis import strategies as st
from rasterio.control import GroundControlPoint
from scenes import make_scene, write_envi

from hsi_rvm import HsiRvmError, classify, open_cube
from scripts.common.sample_files import CRS, write_tiff

UTM = "map info = {UTM, 1, 1, 360000, 5800000, 30, 30, 33, North, WGS-84"
SMALL = make_scene(12, 15).cube
CORNERS = np.array([0, 0, 12, 12]), np.array([0, 15, 0, 15])
SIZES = st.sampled_from([0.25, 1, 3.7, 30])


@pytest.mark.parametrize("spelling", ["rotation=30", "rotation = 30", "Rotation  30"])
def test_rotation_gives_the_transform_that_gdal_reads_from_a_tidy_header(spelling):
    write_envi("tidy.img", CUBE, UTM + ", rotation=30}")
    grid = opened(f"{UTM}, {spelling}}}").grid
    with rasterio.open("tidy.img") as tidy:
        assert (grid.transform, grid.crs.to_epsg()) == (tidy.transform, 32633)
    assert abs(grid.transform.b) == pytest.approx(15)


def test_a_latitude_band_gives_the_hemisphere():
    assert opened(UTM.replace("North", "H") + "}").grid.crs.to_epsg() == 32733
    assert opened(UTM.replace("North", "U") + "}").grid.crs.to_epsg() == 32633


def test_the_header_wins_over_a_stale_sidecar():
    Path("x.img.aux.xml").write_text(
        "<PAMDataset><GeoTransform>5,1,0,5,0,-1</GeoTransform></PAMDataset>"
    )
    assert opened(UTM + "}").grid.transform.c == 360000
    assert opened().grid.transform is None


@given(
    x=st.floats(2e5, 8e5),
    y=st.floats(1e6, 8e6),
    width=SIZES,
    height=st.none() | SIZES,
    turn=st.sampled_from([0, 0, 90, 180, -90]) | st.floats(-180, 180),
    shear=st.sampled_from([0, 0, 0, 10]),
    up=st.sampled_from([-1, -1, 1]),
    crs=st.sampled_from([CRS, "EPSG:32733", "EPSG:3035", "EPSG:2263"]),
    ending=st.sampled_from([".tif", ".img", ".bsq"]),
)
def test_a_map_lies_where_its_cube_does(model, x, y, width, height, turn, shear, up, crs, ending):
    scale = Affine.scale(width, up * (height or width))
    transform = Affine.translation(x, y) @ Affine.rotation(turn) @ Affine.shear(shear) @ scale
    with tempfile.TemporaryDirectory() as folder:
        cube = write_tiff(Path(folder, "cube.tif"), SMALL, crs=crs, transform=transform)
        try:
            classify(cube, model, output := Path(folder, "map").with_suffix(ending))
        except HsiRvmError as error:
            plain = turn == shear == 0 and up == -1
            assert ending != ".tif" and not plain and ".tif" in str(error)
            assert list(Path(folder).iterdir()) == [cube]
            return
        expected = rasterio.transform.xy(transform, *CORNERS, offset="ul")
        with rasterio.open(output) as dataset:
            found = rasterio.transform.xy(dataset.transform, *CORNERS, offset="ul")
            assert dataset.crs.to_epsg() == int(crs[5:])
        for corners in (found, open_cube(output).grid.to_map(*CORNERS)):
            np.testing.assert_allclose(corners, expected, rtol=0, atol=width / 100)


def test_a_turned_envi_grid_passes_through_its_tie_point():
    place = "map info = {UTM,11,11,500000,4000000,30,30,33,North,WGS-84,rotation=30}\n"
    grid = open_cube(write_envi("x.img", SMALL, place)).grid
    np.testing.assert_allclose(grid.to_map(10, 10), (500000, 4000000), rtol=0, atol=1e-3)


def test_envi_geo_points_are_degrees(model):
    place = "geo points = {1, 1, 52.0, 13.0, 16, 1, 52.0, 13.3, 1, 13, 51.8, 13.0}\n"
    classify(write_envi("x.img", SMALL, place), model, "map.tif")
    with rasterio.open("map.tif") as dataset:
        points, crs = dataset.gcps
    assert crs == "EPSG:4326" and (points[1].col, points[1].x, points[1].y) == (15, 13.3, 52)


def test_control_points_in_envi_output_keep_their_crs(model):
    corners = zip(*CORNERS, strict=True)
    points = [GroundControlPoint(r, c, 4e5 + 30 * c, 58e5 - 30 * r) for r, c in corners]
    cube = open_cube(write_tiff("x.tif", SMALL, transform=None, gcps=points))
    classify(cube, model, "map.img")
    found = open_cube("map.img").grid
    assert found.crs
    np.testing.assert_allclose(found.positions_in(cube.grid, *CORNERS), CORNERS, atol=0.02)

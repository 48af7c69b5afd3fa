"""Labels from points, lines and polygons, in every vector format."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from label_files import (
    BOXES,
    EXPECTED,
    PIXEL_BOXES,
    SHAPE,
    counts,
    geojson,
    image,
    in_degrees,
    read,
)
from pyogrio import raw
from rasterio.features import rasterize
from rasterio.warp import transform_geom
from scenes import box, centre, write_vectors

from hsi_rvm import HsiRvmError, open_cube
from scripts.common.sample_files import CRS, TRANSFORM


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
@pytest.mark.parametrize("crs", [CRS, "EPSG:4326", "EPSG:3035", "+proj=utm +zone=33 +datum=WGS84"])
def test_polygons_in_any_crs(cube, suffix, crs):
    if suffix == ".geojson" and crs.startswith("+"):
        pytest.skip("GeoJSON names a CRS only by its code")
    shapes = [box(1, 4, 2, 6), box(10, 25, 20, 40)]
    moved = [shapely.geometry.shape(transform_geom(CRS, crs, shape)) for shape in shapes]
    labels = read(cube, write_vectors(f"v{suffix}", moved, crs, kind=[0, 700]))
    expected = rasterize(
        zip(shapes, [0, 700], strict=True), SHAPE, -1, transform=TRANSFORM, dtype="int16"
    )
    np.testing.assert_array_equal(image(labels, blank=-1), expected)


def test_points_names_overlaps_and_strays(cube):
    shapes = [
        shapely.MultiPoint([centre(0, 0), centre(5, 5)]),
        centre(99, 99),
        box(4, 6, 4, 6),
        centre(9, 9).buffer(1).union(centre(9.3, 9.3).buffer(1)).difference(centre(9, 9).buffer(2)),
        centre(1, 1),
    ]
    labels = read(cube, write_vectors("v.gpkg", shapes, name=["Water", "x", "Wäld", " water ", ""]))
    assert labels.legend.names == {1: "Water", 2: "Wäld", 3: "x"}
    assert (counts(labels), image(labels)[9, 9]) == ({1: 2, 2: 3}, 1)
    assert labels.skipped == {
        "features outside the cube": 1,
        "features without a class or shape": 1,
        "pixels where classes overlap": 1,
    }


def test_map_coordinates_need_a_georeferenced_cube():
    with pytest.raises(HsiRvmError, match="no georeferencing"):
        read(open_cube(np.ones((4, 4, 3))), write_vectors("v.gpkg", [centre(0, 0)], kind=[1]))


def test_real_vectors(shared):
    berlin = open_cube(shared / "berlin_enmap_sim" / "EnMAP_BerlinUrbanGradient.hdr")
    one, other = (
        read(berlin, shared / "formats" / "vectors" / name, field="level_2")
        for name in ("landcover_berlin_point.gpkg", "landcover_point_multipart_3035.gpkg")
    )
    assert one.legend.names == other.legend.names
    assert len(one.samples) == 5
    np.testing.assert_array_equal(one.samples.keys, other.samples.keys)
    potsdam = open_cube(shared / "enmap_potsdam" / "cube.tif")
    points = read(potsdam, shared / "enmap_potsdam" / "points.gpkg", field="level_2")
    assert len(points.legend.colours) == 5  # from its QGIS style
    with rasterio.open(potsdam.name) as dataset:
        shapes = shapely.from_wkb(raw.read(points.files[0], layer=0)[2])
        expected = {dataset.index(point.x, point.y) for point in shapes}
    assert set(zip(points.samples.row, points.samples.col, strict=True)) == {
        (row, col) for row, col in expected if 0 <= row < 192 and 0 <= col < 160
    }


def test_a_zipped_shapefile(cube):
    Path("survey").mkdir()
    write_vectors("survey/x.shp", BOXES, cover=[1, 2])
    assert np.array_equal(
        image(read(cube, shutil.make_archive("x", "zip", ".", "survey"))), EXPECTED
    )


def test_kml_and_kmz(cube):
    rings = [" ".join(f"{x},{y},0" for x, y in s.exterior.coords) for s in in_degrees(BOXES)]
    marks = "".join(
        f"<Placemark><name>{name}</name><Polygon><outerBoundaryIs><LinearRing><coordinates>{ring}"
        "</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark>"
        for name, ring in zip(("oak", "pine"), rings, strict=True)
    )
    Path("x.kml").write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{marks}</Document></kml>'
    )
    with zipfile.ZipFile("x.kmz", "w") as archive:
        archive.write("x.kml", "doc.kml")
    for path in ("x.kml", "x.kmz"):
        assert np.array_equal(image(read(cube, path)), EXPECTED)


@pytest.mark.parametrize("srs_id", [None, 0, -1])
def test_vectors_in_pixel_coordinates(srs_id):
    path = geojson(PIXEL_BOXES, [{"class": 1}, {"class": 2}])
    if srs_id is not None:
        write_vectors(path := "x.gpkg", PIXEL_BOXES, cover=[1, 2])
        with closing(sqlite3.connect(path)) as database, database:
            for table in ("gpkg_contents", "gpkg_geometry_columns"):
                database.execute(f"update {table} set srs_id = {srs_id}")
    assert np.array_equal(image(read(open_cube(np.ones((*SHAPE, 3))), path)), EXPECTED)


def test_list_values_and_a_feature_that_cannot_be_reprojected(cube):
    shapes = [*in_degrees(BOXES), shapely.Point(13, 95)]
    labels = read(cube, geojson(shapes, [{"class": n, "seen": [1, n]} for n in (1, 2, 2)]))
    assert np.array_equal(image(labels), EXPECTED) and labels.skipped.total() == 1

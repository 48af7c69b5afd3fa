from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from PIL import Image
from pyogrio import raw
from rasterio.features import rasterize
from rasterio.warp import reproject, transform_geom
from scenes import CRS, TRANSFORM, box, centre, write_tiff, write_vectors
from scipy.io import loadmat, savemat

from hsi_rvm import HsiRvmError, open_cube
from hsi_rvm.io.labels.cover import combine_classes
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelRequest
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.legend import Legend

SHAPE = (20, 30)
TRUTH = np.random.default_rng(0).choice([0, 1, 10, 300], SHAPE).astype(np.uint16)


@pytest.fixture
def cube():
    return open_cube(write_tiff("cube.tif", np.ones((*SHAPE, 3), np.int16)))


def read(cube, *sources, field=None, min_cover=0.5):
    return combine_classes(
        read_files(sources, cube, LabelRequest(field)), ClassRegistry(Legend()), min_cover
    )


def counts(labels):
    return dict(
        zip(
            *(each.tolist() for each in np.unique(labels.samples.target, return_counts=True)),
            strict=True,
        )
    )


def image(labels, shape=SHAPE, blank=0):
    out = np.full(shape, blank)
    out[labels.samples.row, labels.samples.col] = labels.samples.target
    return out


def test_raster_ids_survive(cube):
    savemat("gt.mat", {"gt": np.where(TRUTH, TRUTH, -1.0)})
    write_tiff("gt.tif", np.where(TRUTH, TRUTH, 999), nodata=999)
    for source in ("gt.mat", "gt.tif", TRUTH):
        np.testing.assert_array_equal(image(read(cube, source)), TRUTH)


def test_another_grid_is_aligned_as_gdal_would(cube):
    moved = Affine(41, 0, TRANSFORM.c + 70, 0, -41, TRANSFORM.f - 50)
    expected = np.zeros(SHAPE, np.uint16)
    reproject(TRUTH, expected, moved, src_crs=CRS, dst_transform=TRANSFORM, dst_crs=CRS)
    found = read(cube, write_tiff("gt.tif", TRUTH, transform=moved))
    np.testing.assert_array_equal(image(found), expected)


def test_bad_label_rasters(cube):
    Image.new("RGB", SHAPE[::-1]).save("rgb.png")
    far = write_tiff("far.tif", TRUTH, transform=Affine(30, 0, 0, 0, -30, 0))
    for source, cause in [
        (TRUTH[:9], "9 x 30.*20 x 30"),
        ("rgb.png", "RGB picture"),
        (TRUTH / 4, "whole numbers"),
        (far, "no label falls"),
    ]:
        with pytest.raises(HsiRvmError, match=cause):
            read(cube, source)


def test_a_palette_image_is_read_by_index(cube):
    picture = Image.fromarray((TRUTH % 3).astype(np.uint8))
    picture.putpalette([0, 0, 0, 200, 10, 10, 5, 5, 250])
    picture.save("gt.png")
    labels = read(cube, "gt.png")
    np.testing.assert_array_equal(image(labels), TRUTH % 3)
    assert labels.legend.colours[1] == (200, 10, 10)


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


def test_choosing_the_field(cube):
    points = [centre(n, n) for n in range(3)]
    write_vectors("v.gpkg", points, crop=["a", "b", "a"], crop_id=[7, 3, 7], owner=["x", "y", "z"])
    with pytest.raises(HsiRvmError, match=r"not obvious.*crop \(a, b\); crop_id.*owner"):
        read(cube, "v.gpkg")
    with pytest.raises(HsiRvmError, match="no field 'crap'"):
        read(cube, "v.gpkg", field="crap")
    for field in ("CROP", "crop_id"):
        assert read(cube, "v.gpkg", field=field).legend.names == {7: "a", 3: "b"}
    write_vectors("v.gpkg", points, layer="more", name=["a", "b", "c"])
    with pytest.raises(HsiRvmError, match="v, more"):
        read(cube, "v.gpkg")
    assert len(counts(read(cube, "v.gpkg:more"))) == 3


def test_names_in_a_second_file_take_the_first_files_ids(cube):
    write_vectors("a.gpkg", [centre(0, 0), centre(1, 1)], code=[4, 8], name=["soil", "water"])
    Path("b.csv").write_text("Filled in\n\nClass;Row;Col\nWATER;2;2\n;3;3\n4;5;5\nroof;6;6\n")
    labels = read(cube, "b.csv", "a.gpkg")
    assert np.diag(image(labels))[:7].tolist() == [4, 8, 8, 0, 0, 4, 9]


def test_some_file_must_have_the_field_that_was_asked_for(cube):
    write_vectors("a.gpkg", [centre(0, 0)], label=["soil"], crop=["rye"])
    write_vectors("b.gpkg", [centre(1, 1)], label=["rye"])
    assert counts(read(cube, "b.gpkg", "a.gpkg", field="crop")) == {1: 2}
    with pytest.raises(HsiRvmError, match="No label file has a field 'crap'"):
        read(cube, "a.gpkg", "b.gpkg", field="crap")


def test_map_coordinates_need_a_georeferenced_cube():
    with pytest.raises(HsiRvmError, match="no georeferencing"):
        read(open_cube(np.ones((4, 4, 3))), write_vectors("v.gpkg", [centre(0, 0)], kind=[1]))


ROI = """; ENVI Output of ROIs
; Number of ROIs: 2
; File Dimension: 30 x 20
;
; ROI name: water, deep
; ROI rgb value: {0, 0, 255}
; ROI npts: 2
;
; ROI name: soil
; ROI rgb value: {255, 0, 0}
; ROI npts: 1
;   ID    X    Y     B1
     1    3    1    0.5
     2   30   20    0.5

     1    1    2    0.5
"""


@pytest.mark.parametrize(
    "spell", [str, str.upper, lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n")]
)
def test_roi_text(cube, spell):
    Path("roi.txt").write_bytes(spell(ROI).encode())
    labels = read(cube, "roi.txt")
    assert np.c_[labels.samples.row, labels.samples.col, labels.samples.target].tolist() == [
        [0, 2, 1],
        [1, 0, 2],
        [19, 29, 1],
    ]
    assert (labels.legend.names[1].lower(), labels.legend.colours[2]) == (
        "water, deep",
        (255, 0, 0),
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("30 x 20", "31 x 20", "20 x 31"),
        ("npts: 2", "npts: 3", "add up to 4"),
        ("  30 ", " 3.5 ", "line 14"),
    ],
)
def test_bad_roi_text(cube, old, new, cause):
    Path("roi.txt").write_text(ROI.replace(old, new))
    with pytest.raises(HsiRvmError, match=cause):
        read(cube, "roi.txt")


def test_real_roi_export(shared):
    expected = loadmat(shared / "houston2013" / "spectra.mat", squeeze_me=True)
    blank = open_cube(np.zeros((349, 1905, 1), np.uint8))
    found = image(read(blank, shared / "houston2013" / "training_rois.txt"), (349, 1905))
    np.testing.assert_array_equal(found[expected["row"], expected["col"]], expected["y"])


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

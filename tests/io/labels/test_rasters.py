"""Labels from rasters of class ids."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from affine import Affine
from label_files import EXPECTED, SHAPE, image, read
from named_classes import QUICK, SCENE
from PIL import Image
from rasterio.warp import reproject
from scenes import read_raster
from scipy.io import savemat

from hsi_rvm import HsiRvmError, train
from scripts.common.sample_files import CRS, TRANSFORM, write_tiff

TRUTH = np.random.default_rng(0).choice([0, 1, 10, 300], SHAPE).astype(np.uint16)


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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "x.qml",
            '<qgis><pipe><rasterrenderer type="paletted"><colorPalette><paletteEntry value="2" '
            'label="pine" color="#008004"/></colorPalette></rasterrenderer></pipe></qgis>',
        ),
        (
            "x.tif.aux.xml",
            '<PAMDataset><PAMRasterBand band="1"><GDALRasterAttributeTable>'
            + "".join(
                f'<FieldDefn index="{i}"><Name>{name}</Name><Type>{2 * (i == 1)}</Type>'
                f"<Usage>{usage}</Usage></FieldDefn>"
                for i, (name, usage) in enumerate(
                    {"Value": 5, "Class": 2, "Red": 6, "Green": 7, "Blue": 8}.items()
                )
            )
            + '<Row index="0"><F>2</F><F>pine</F><F>0</F><F>128</F><F>4</F></Row>'
            "</GDALRasterAttributeTable></PAMRasterBand></PAMDataset>",
        ),
    ],
    ids=["qml", "attribute table"],
)
def test_names_and_colours_beside_a_raster(cube, name, text):
    write_tiff("x.tif", EXPECTED.astype("u1"))
    Path(name).write_text(text)
    legend = read(cube, "x.tif").legend
    assert (legend.names[2], legend.colours[2]) == ("pine", (0, 128, 4))


def test_sparse_matlab_labels(cube):
    savemat("x.mat", {"gt": scipy.sparse.csc_array(TRUTH.astype(float))})
    assert np.array_equal(image(read(cube, "x.mat")), TRUTH)


@pytest.mark.usefixtures("three_class_cube")
@pytest.mark.parametrize("fill", [np.uint8(255), np.uint16(65535)])
def test_the_largest_value_is_unlabelled_unless_it_is_named(run, fill):
    write_tiff("y.tif", np.where(SCENE.sparse, SCENE.sparse, fill))
    assert (
        f"value {fill}, taken as unlabelled"
        in run("train", "cube.tif", "--labels", "y.tif", "--no-validate").stderr
    )
    assert (read_raster("run/map.tif") == SCENE.truth).mean() > 0.99
    named = train("cube.tif", "y.tif", classes={int(fill): {"name": "rest"}}, **QUICK)
    assert named.model.legend.ids == [1, 2, 3, fill]


@pytest.mark.usefixtures("three_class_cube")
def test_raster_labels_on_a_finer_and_wider_grid_are_kept_or_counted():
    fine = np.zeros((50 * 6, 45 * 6), np.uint8)
    fine[: 45 * 6 : 6, ::6] = SCENE.sparse
    fine[-1, :7] = 1
    labels = write_tiff("y.tif", fine, transform=TRANSFORM @ Affine.scale(1 / 6))
    metrics = train("cube.tif", labels, **QUICK).metrics
    assert metrics["training_pixels"] == np.count_nonzero(SCENE.sparse)
    assert metrics["skipped_labels"] == {"pixels outside the cube": 7}

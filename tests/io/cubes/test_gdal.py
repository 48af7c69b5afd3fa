"""GeoTIFF and other GDAL formats: layouts, pages, alpha bands and types."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from rasterio.enums import ColorInterp
from small_cubes import CUBE, VALUES, valid_pixels

from hsi_rvm import HsiRvmError, open_cube
from scripts.common.sample_files import TRANSFORM, write_tiff


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("compress", [None, "deflate"])
@pytest.mark.parametrize("tiled", [False, True])
def test_tiff_layouts(interleave, compress, tiled):
    blocks = {"blockxsize": 16, "blockysize": 16} if tiled else {}
    write_tiff("x.tif", CUBE, interleave=interleave, compress=compress, tiled=tiled, **blocks)
    np.testing.assert_array_equal(open_cube("x.tif").read((3, 19, 5, 22)), CUBE[3:19, 5:22])
    Path("x.tif").write_bytes(Path("x.tif").read_bytes()[:-3000])
    with pytest.raises(HsiRvmError, match=r"x\.tif"):
        open_cube("x.tif").read()


def test_a_vrt_takes_the_same_path():
    rasterio.shutil.copy(write_tiff("x.tif", CUBE), "x.vrt", driver="VRT")
    np.testing.assert_array_equal(open_cube("x.vrt").read(), CUBE)
    assert open_cube("x.vrt").grid.transform == TRANSFORM


def test_alpha_is_a_mask_and_no_feature():
    array = CUBE.astype(np.uint16)
    array[:4, :, 5], array[4:, :, 5] = 0, 65535
    with rasterio.open(write_tiff("x.tif", array), "r+") as dataset:
        dataset.colorinterp = [*dataset.colorinterp[:5], ColorInterp.alpha]
    valid, bands = valid_pixels(open_cube("x.tif"))
    assert bands == [0, 1, 2, 3, 4]
    np.testing.assert_array_equal(valid, array[..., 5] > 0)


def test_pages_are_stacked_or_refused():
    for band in range(6):
        write_tiff("x.tif", CUBE[..., band], append_subdataset=band > 0)
    np.testing.assert_array_equal(open_cube("x.tif").read(), CUBE)
    write_tiff("x.tif", CUBE[:5, :5, 0], append_subdataset=True)
    with pytest.raises(HsiRvmError, match="7 pages"):
        open_cube("x.tif")


def test_twelve_pages_keep_their_order():
    for page in range(12):
        write_tiff("x.tif", VALUES[..., 0] + page, APPEND_SUBDATASET="YES" if page else "NO")
    np.testing.assert_array_equal(open_cube("x.tif").read(), VALUES[..., :1] + np.arange(12))


def test_an_alpha_band_that_holds_a_picture_is_data():
    picture = (VALUES[..., :4] % 250 + 1).astype("u1")
    with rasterio.open(write_tiff("x.tif", picture, photometric="RGB", alpha="YES")) as dataset:
        assert dataset.colorinterp[3] == ColorInterp.alpha
    np.testing.assert_array_equal(open_cube("x.tif").read(), picture)


def test_each_band_has_its_own_type_and_nodata():
    planes = {"Int16": (VALUES[..., 0].copy(), -1), "Float32": (VALUES[..., 1] / 8, -5)}
    bands, expected = "", []
    for number, (kind, (plane, nodata)) in enumerate(planes.items(), 1):
        plane[number, 3] = nodata
        write_tiff(f"{kind}.tif", plane.astype(kind.lower()))
        expected.append(np.where(plane == nodata, np.nan, plane))
        bands += (
            f'<VRTRasterBand dataType="{kind}" band="{number}"><NoDataValue>{nodata}</NoDataValue>'
            f'<SimpleSource><SourceFilename relativeToVRT="1">{kind}.tif</SourceFilename>'
            "<SourceBand>1</SourceBand></SimpleSource></VRTRasterBand>"
        )
    Path("x.vrt").write_text(f'<VRTDataset rasterXSize="11" rasterYSize="9">{bands}</VRTDataset>')
    np.testing.assert_array_equal(open_cube("x.vrt").read(), np.dstack(expected))

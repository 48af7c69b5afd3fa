"""What GDAL datasets say of their bands."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from scenes import envi_header
from small_cubes import CENTRES, CUBE, VALUES

from hsi_rvm import open_cube
from hsi_rvm.io.cubes.patches import sample_patches
from scripts.common.sample_files import write_tiff

LISTED = "{" + ", ".join(map(str, CENTRES)) + "}"


def test_band_tags():
    with rasterio.open(write_tiff("x.tif", CUBE), "r+") as dataset:
        dataset.scales, dataset.offsets = [0.5] * 6, [1] * 6
        for band in dataset.indexes:
            dataset.update_tags(band, Wavelength=0.4 + band / 10, fwhm=0.01, bbl=int(band != 2))
    cube = open_cube("x.tif")
    np.testing.assert_allclose(cube.read(), CUBE * 0.5 + 1)
    np.testing.assert_allclose(cube.wavelengths, [500, 600, 700, 800, 900, 1000])
    np.testing.assert_allclose(cube.bands.fwhm, 10)
    assert sample_patches(cube).usable().tolist() == [0, 2, 3, 4, 5]


@pytest.mark.parametrize("place", ["header", "domain"])
def test_envi_metadata_with_a_geotiff(place):
    entries = {
        "wavelength": LISTED,
        "bbl": "{1, 1, 0, 1, 1, 1}",
        "data gain values": "{2, 2, 2, 2, 2, 3}",
        "data ignore value": str(VALUES[0, 0, 0]),
    }
    with rasterio.open(write_tiff("x.tif", VALUES), "r+") as dataset:
        if place == "domain":
            dataset.update_tags(ns="ENVI", **{k.replace(" ", "_"): v for k, v in entries.items()})
        else:
            lines = "".join(f"{key} = {value}\n" for key, value in entries.items())
            Path("x.hdr").write_text(envi_header(VALUES) + lines)
    cube = open_cube("x.tif")
    expected = np.where(VALUES[0, 0, 0] == VALUES, np.nan, VALUES * [2, 2, 2, 2, 2, 3])
    np.testing.assert_array_equal(cube.read(), expected)
    assert (list(cube.wavelengths), list(cube.bands.good)) == (list(CENTRES), [1, 1, 0, 1, 1, 1])


@pytest.mark.parametrize("level", ["band", "ds"])
def test_real_envi_domains(shared, level):
    cube = open_cube(shared / f"products/enmapbox_raster/enmapbox_envidomain_{level}level.tif")
    assert np.isfinite(cube.wavelengths).all()


def test_an_esri_wavelength_block():
    VALUES.transpose(0, 2, 1).tofile("x.bil")
    Path("x.hdr").write_text(
        "BYTEORDER I\nLAYOUT BIL\nNROWS 9\nNCOLS 11\nNBANDS 6\nNBITS 16\nPIXELTYPE SIGNEDINT\n"
        + "\n".join(["WAVELENGTHS", *map(str, CENTRES), "WAVELENGTHS_END\n"])
    )
    np.testing.assert_array_equal(open_cube("x.bil").wavelengths, CENTRES)


def test_one_band_without_a_wavelength(caplog):
    cube = open_cube(write_tiff("x.tif", VALUES, wavelengths=CENTRES[:5]))
    np.testing.assert_array_equal(cube.wavelengths, [*CENTRES[:5], np.nan])
    assert "6 have no wavelength" in caplog.text

import gzip
from pathlib import Path

import numpy as np
import pytest
import rasterio
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenes import ENVI_AXES, ENVI_TYPES, envi_header, write_envi

from hsi_rvm import HsiRvmError, open_cube

CUBE = np.arange(1, 5 * 7 * 3 + 1, dtype=np.int16).reshape(5, 7, 3)
UTM = "map info = {UTM, 1, 1, 360000, 5800000, 30, 30, 33, North, WGS-84"


def opened(extra="", array=CUBE):
    return open_cube(write_envi("x.img", array, extra))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    shape=st.tuples(*[st.integers(1, 6)] * 3),
    kind=st.sampled_from(list(ENVI_TYPES)),
    interleave=st.sampled_from(list(ENVI_AXES)),
    order=st.sampled_from([0, 1]),
    offset=st.sampled_from([0, 1, 128]),
    spell=st.sampled_from([str.lower, str.upper, str.title]),
    equals=st.sampled_from(["=", " = ", "\t=   "]),
    newline=st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
    packed=st.booleans(),
    shuffle=st.randoms(),
)
def test_any_layout_and_spelling_reads_back(
    shape, kind, interleave, order, offset, spell, equals, newline, encoding, packed, shuffle
):
    cube = np.random.default_rng(0).integers(0, 250, shape).astype("<>"[order] + kind)
    data = bytes(offset) + cube.transpose(ENVI_AXES[interleave]).tobytes()
    Path("x.dat").write_bytes(gzip.compress(data) if packed else data)
    lines = envi_header(cube, interleave).splitlines()[1:]
    lines += [f"byte order = {order}", f"header offset = {offset}", "; a { comment"]
    lines += [f"file compression = {int(packed)}", "description = {é,\nbands = 99}"]
    shuffle.shuffle(lines)
    text = spell("\n".join(lines)).replace(" = ", equals).replace("\n", newline)
    Path("x.hdr").write_bytes(f"ENVI{newline}{text}".encode(encoding))
    found = open_cube("x.hdr")
    np.testing.assert_array_equal(found.read(), cube)
    top, left = shape[0] // 2, shape[1] // 2
    np.testing.assert_array_equal(found.read((top, 9, left, 9)), cube[top:, left:])


@pytest.mark.parametrize(
    ("data", "header"),
    [
        ("x.bin", "x.hdr"),
        ("x.cube", "x.hdr"),
        ("x", "x.hdr"),
        ("x.bil", "x.bil.hdr"),
        ("X.IMG", "X.HDR"),
        ("a.b.v2", "a.b.v2.hdr"),
    ],
)
def test_either_path_finds_the_other(data, header):
    write_envi(data, CUBE, header=header)
    Path("x.png").touch()
    for path in (data, header):
        np.testing.assert_array_equal(open_cube(path).read(), CUBE)


def test_two_data_files_or_none_are_refused():
    write_envi("x.img", CUBE)
    write_envi("x.dat", CUBE)
    with pytest.raises(HsiRvmError, match=r"x\.dat and x\.img"):
        open_cube("x.hdr")
    Path("y.hdr").write_text(envi_header(CUBE))
    with pytest.raises(HsiRvmError, match="header without its data"):
        open_cube("y.hdr")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("interleave = bsq", "", "interleave"),
        ("interleave = bsq", "interleave = xyz", "interleave"),
        ("data type = 2", "", "data type"),
        ("data type = 2", "data type = 6", "data type"),
        ("data type = 2", "data type = 1", "fits a data type of 2 bytes"),
        ("data type = 2", "data type = 4", "fits a data type of 2 bytes"),
        ("lines = 5", "lines = 6", "210 bytes.*252"),
        ("bands = 3", "bands = 2", "210 bytes.*140"),
        ("lines = 5", "lines = 99999999999", "limit"),
        ("lines = 5", "lines = -5", "whole number"),
        ("lines = 5", "lines = 0", "1 or more"),
        ("lines = 5", "lines = 5\nlines = 4", "two values"),
        ("ENVI", "ENVI\nminor frame offsets = {0, 8}", "minor frame offsets"),
        ("ENVI", "ENVI\nwavelength = {1, 2}", "2 values where 3"),
        ("ENVI", "ENVI\nwavelength = {1, 2, 3", "closing brace"),
        ("ENVI", "ENVI\nfile compression = 1", "gzip"),
    ],
)
def test_bad_headers_name_the_cause(old, new, cause):
    header = write_envi("x.img", CUBE)
    header.write_text(header.read_text().replace(old, new))
    with pytest.raises(HsiRvmError, match=cause):
        open_cube(header)


@pytest.mark.parametrize(
    "extra",
    [
        "wavelength = {450, 650, 550}",
        "wavelength = {450, 650, 550,}\nwavelength units = Nanometers\nfwhm =\nbbl = {}",
        "wavelength = {0.45,\n; not {this}\n0.65, 0.55}\nwavelength units = Micrometers",
        "description = {" + "x" * 20_000 + "}\nwavelength = {0.45, 0.65, 0.55}",
        "band names = {Band 1 (450 nm), Band 2 (650.0 Nanometers), Band 3 (550nm)}",
        "band names = {0.45 µm, 0.65 µm, 0.55 µm}",
        "band names = {450.0, 650.0, 550.0}",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1"])
def test_wavelengths(extra, encoding):
    header = write_envi("x.img", CUBE, extra)
    header.write_text(header.read_text(encoding="utf-8"), encoding=encoding)
    np.testing.assert_allclose(open_cube(header).wavelengths, [450, 650, 550])


def test_band_numbers_are_not_wavelengths():
    assert opened("band names = {Band 301, Band 302, Band 303}").wavelengths is None
    assert opened("wavelength = {1, 2, 3}").wavelengths is None


def test_gains_apply_once_and_after_masking():
    cube = opened(
        "bbl = {1.0, 0.0, 1.0}\ndata ignore value = 1\nreflectance scale factor = 100\n"
        "data gain values = {1, 2, 3}\ndata offset values = {0, 0, 50}"
    )
    expected = np.where(CUBE == 1, np.nan, (CUBE * [1, 2, 3] + [0, 0, 50]) / 100)
    np.testing.assert_allclose(cube.read(), expected, rtol=1e-6)
    assert cube.bands.good.tolist() == [True, False, True]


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


def test_an_esri_header():
    CUBE.transpose(0, 2, 1).tofile("x.bil")
    Path("x.hdr").write_text("BYTEORDER I\nLAYOUT BIL\nNROWS 5\nNCOLS 7\nNBANDS 3\nNBITS 16\n")
    for path in ("x.hdr", "x.bil"):
        np.testing.assert_array_equal(open_cube(path).read(), CUBE)


def test_a_classification_has_names_and_colours():
    extra = "class names = {Unclassified, soil, water}\nclass lookup = {0,0,0, 9,8,7, 1,2,3}"
    legend = opened(extra, (CUBE[..., 0] % 3).astype(np.uint8)).legend
    assert (legend.names[2], legend.colours[1]) == ("water", (9, 8, 7))

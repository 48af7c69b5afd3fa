"""ENVI cubes: their layouts, headers, wavelengths and scaling."""

import gzip
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import rasterio
import spectral
from envi_files import CUBE, opened
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenes import ENVI_AXES, ENVI_TYPES, envi_header, write_envi
from small_cubes import CENTRES, VALUES

from hsi_rvm import HsiRvmError, open_cube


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


def test_an_esri_header():
    CUBE.transpose(0, 2, 1).tofile("x.bil")
    Path("x.hdr").write_text("BYTEORDER I\nLAYOUT BIL\nNROWS 5\nNCOLS 7\nNBANDS 3\nNBITS 16\n")
    for path in ("x.hdr", "x.bil"):
        np.testing.assert_array_equal(open_cube(path).read(), CUBE)


def test_a_classification_has_names_and_colours():
    extra = "class names = {Unclassified, soil, water}\nclass lookup = {0,0,0, 9,8,7, 1,2,3}"
    legend = opened(extra, (CUBE[..., 0] % 3).astype(np.uint8)).legend
    assert (legend.names[2], legend.colours[1]) == ("water", (9, 8, 7))


@pytest.mark.parametrize(("unit", "size"), [("Angstroms", 0.1), ("Millimeters", 1e6), ("nm", 1)])
def test_stated_units_win(unit, size):
    centres, widths = (", ".join(map(str, v / size)) for v in (CENTRES, np.full(6, 0.15)))
    extra = f"wavelength units = {unit}\nwavelength = {{{centres}}}\nfwhm = {{{widths}}}\n"
    bands = open_cube(write_envi("x.img", VALUES, extra)).bands
    np.testing.assert_allclose([bands.wavelengths, bands.fwhm], [CENTRES, np.full(6, 0.15)])


@pytest.mark.parametrize(
    "extra",
    [
        "data gain values = {GAINS}\nreflectance scale factor = 10000\n",
        "data reflectance gain values = {GAINS}\n",
        "reflectance scale factor = 10000\n",
    ],
)
def test_envi_scaling_applies_once(extra):
    cube = open_cube(write_envi("x.img", VALUES, extra.replace("GAINS", ",".join(["1e-4"] * 6))))
    np.testing.assert_allclose(cube.read(), VALUES / 1e4, 1e-6)


def test_a_narrow_window_of_a_wide_envi_file_takes_little_memory():
    cube = open_cube(write_envi("x.img", np.ones((40, 20000, 30), "i2"), interleave="bil"))
    tracemalloc.start()
    assert cube.read((0, 40, 50, 60)).sum() == 40 * 10 * 30
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


def test_real_envi_files_and_tiffs_agree_with_gdal(shared):
    paths = [*shared.rglob("*.tif"), *shared.rglob("*.hdr")]
    paths = [path for path in paths if path.parent.name != "envi_library"]
    alone = ("cup95eff", "HymapBerlinA", "HySpexNIR", "Wells_rep2_20180628_16h56m_test")
    for path in paths:
        if path.name.startswith(alone):
            with pytest.raises(HsiRvmError, match="header without its data"):
                open_cube(path)
            continue
        cube = open_cube(path)
        stored = next(cube.strips([cube.grid.whole])).stored
        with rasterio.open(cube.name) as dataset:
            expected = dataset.read(list(range(1, cube.shape[2] + 1))).transpose(1, 2, 0)
            assert cube.grid.crs == dataset.crs
            assert (cube.grid.transform or rasterio.Affine.identity()) == dataset.transform
        np.testing.assert_array_equal(stored, expected)
    assert len(paths) > 20


@pytest.mark.filterwarnings("ignore:Parameters with non-lowercase")
def test_real_wavelengths_agree_with_spectral_python(shared):
    for name in ("headwall/darkReference", "aviris_ng/ang20170323t202244_rdn_7000-7010"):
        theirs = spectral.envi.open(shared / "formats" / f"{name}.hdr", shared / "formats" / name)
        ours = open_cube(shared / "formats" / name)
        np.testing.assert_allclose(ours.wavelengths, theirs.bands.centers)
        np.testing.assert_array_equal(ours.read(), np.asarray(theirs.load()))

"""MATLAB files of versions 5 and 7.3."""

from pathlib import Path

import numpy as np
import pytest
from scenes import write_mat73
from scipy.io import loadmat, savemat
from small_cubes import CUBE

from hsi_rvm import HsiRvmError, open_cube
from hsi_rvm.io.cubes.formats import open_raster


def write_mat5(path, **variables):
    savemat(path, variables)


@pytest.mark.parametrize("write", [write_mat5, write_mat73])
@pytest.mark.parametrize("repeat", [1, 30], ids=["small", "lazy"])
def test_matlab_layouts(write, repeat):
    cube = np.tile(CUBE, (1, repeat, 1))
    labels = (cube[..., 0] % 3 - 1).astype(float)
    write("both.mat", data=cube, gt=labels, wavelength=np.arange(6) * 50 + 400.0)
    np.testing.assert_array_equal(open_cube("both.mat").read((2, 9, 3, 8)), cube[2:9, 3:8])
    np.testing.assert_array_equal(open_raster("both.mat", labels=True).read()[..., 0], labels)
    assert open_cube("both.mat").wavelengths[1] == 450
    matrix = cube.reshape(-1, 6, order="F")
    for name, spectra in (("wide.mat", matrix.T), ("tall.mat", matrix)):
        write(name, Y=spectra, nRow=20, nCol=30 * repeat)
        np.testing.assert_array_equal(open_cube(name).read((2, 9, 3, 8)), cube[2:9, 3:8])


def test_matlab_structs_and_choices():
    savemat("one.mat", {"scene": {"cube": CUBE, "note": "text"}})
    np.testing.assert_array_equal(open_cube("one.mat").read(), CUBE)
    savemat("two.mat", {"a": CUBE, "s": {"b": CUBE + 1}})
    write_mat73("two73.mat", **{"a": CUBE, "s/b": CUBE + 1})
    for name in ("two.mat", "two73.mat"):
        with pytest.raises(HsiRvmError, match=r"more than one cube.*a \(20, 30, 6\), s\.b"):
            open_cube(name)
        np.testing.assert_array_equal(open_cube(f"{name}:s.b").read(), CUBE + 1)


@pytest.mark.parametrize("keep", [0, 60, 200, 3000])
def test_a_cut_matlab_file(keep):
    savemat("x.mat", {"a": CUBE}, do_compression=True)
    Path("x.mat").write_bytes(Path("x.mat").read_bytes()[:keep])
    with pytest.raises(HsiRvmError, match="not a whole MATLAB file"):
        open_cube("x.mat")


def test_real_matlab_files(shared):
    folder = shared / "formats" / "matlab"
    jasper = loadmat(folder / "JasperRidge2_R198.mat")["Y"].T.reshape(100, 100, 198, order="F")
    np.testing.assert_array_equal(open_cube(folder / "JasperRidge2_R198.mat").read(), jasper)
    assert open_cube(folder / "an_hsi_img_for_class_demo.mat").shape == (31, 20, 72)
    assert open_cube(folder / "salton_sea_roi.mat").shape[2] > 100
    for path in (folder / "bundles.mat", shared / "houston2013" / "spectra.mat"):
        with pytest.raises(HsiRvmError, match="holds no cube"):
            open_cube(path)

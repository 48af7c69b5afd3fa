"""The axes and bands of arrays in HDF5 and netCDF files."""

import h5py
import numpy as np
import pytest
from small_cubes import CENTRES, VALUES

from hsi_rvm import open_cube


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1), (2, 0, 1)])
def test_hdf5_axes_come_from_the_wavelength_list(axes):
    with h5py.File("x.h5", "w") as file:
        file["data"], file["wavelengths"] = VALUES.transpose(axes), CENTRES
    for name in ("x.h5", "x.h5:data"):
        np.testing.assert_array_equal(open_cube(name).read(), VALUES)
        np.testing.assert_array_equal(open_cube(name).wavelengths, CENTRES)


def test_axes_that_cannot_be_told_are_refused(refused):
    with h5py.File("x.h5", "w") as file:
        file["data"] = VALUES
    refused(["info", "x.h5"], "bands")


def test_netcdf_keeps_its_row_order_and_an_exact_name_wins():
    with h5py.File("x.nc", "w") as file:
        file["mask"], file["band_mask"] = VALUES, VALUES + 1
        for axis, name in enumerate(("downtrack", "crosstrack", "bands")):
            file[name] = np.zeros(VALUES.shape[axis], "f4")
            file[name].make_scale("This is a netCDF dimension but not a netCDF variable.")
            for key in ("mask", "band_mask"):
                file[key].dims[axis].attach_scale(file[name])
    np.testing.assert_array_equal(open_cube("x.nc:mask").read(), VALUES)

"""A small ENVI cube, opened with any further lines in its header."""

import numpy as np
from scenes import write_envi

from hsi_rvm import open_cube

CUBE = np.arange(1, 5 * 7 * 3 + 1, dtype=np.int16).reshape(5, 7, 3)


def opened(extra="", array=CUBE):
    return open_cube(write_envi("x.img", array, extra))

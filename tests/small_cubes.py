"""Small random cubes to write and read back."""

import numpy as np

from hsi_rvm.io.cubes.patches import sample_patches

VALUES = np.random.default_rng(0).integers(100, 5000, (9, 11, 6), "i2")
CENTRES = 400 + 50.0 * np.arange(6)
CUBE = np.random.default_rng(0).integers(1, 999, (20, 30, 6)).astype(np.int16)


def valid_pixels(cube):
    bands = sample_patches(cube).usable()
    return cube.valid(next(cube.strips([cube.grid.whole])), bands), bands.tolist()

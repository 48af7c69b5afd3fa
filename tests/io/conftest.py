"""A small cube to read labels onto."""

import numpy as np
import pytest
from label_files import SHAPE

from hsi_rvm import open_cube
from scripts.common.sample_files import write_tiff


@pytest.fixture
def cube():
    return open_cube(write_tiff("cube.tif", np.ones((*SHAPE, 3), np.int16)))

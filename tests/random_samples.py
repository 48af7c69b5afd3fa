"""Seeds for Hypothesis, and the labelled pixels of an image."""

import numpy as np
from hypothesis import strategies as st

from hsi_rvm.samples import Samples

seeds = st.integers(0, 2**32 - 1)


def pixels_of(image):
    rows, cols = np.nonzero(image)
    return Samples.at(rows, cols, image[rows, cols])

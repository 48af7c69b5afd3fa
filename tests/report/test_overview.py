"""A map that is gathered block by block at the size of a picture."""

from itertools import pairwise, product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.report.overview import Overview

IDS = np.random.default_rng(0).choice([UNCLASSIFIED, 0, 4, 300], (2000, 31))


@given(st.sets(st.integers(1, 1999), max_size=4), st.sets(st.integers(1, 30), max_size=3))
def test_any_blocks_give_every_nth_row_and_column(row_cuts, col_cuts):
    overview = Overview(Grid(*IDS.shape), Legend().completed([0, 4, 300]))
    rows = pairwise([0, *sorted(row_cuts), 2000])
    cols = pairwise([0, *sorted(col_cuts), 31])
    for down, across in product(rows, cols):
        window = Window(*down, *across)
        overview.add_classes(window, IDS[window.slices])
    np.testing.assert_array_equal(overview.class_ids, IDS[::3, ::3])

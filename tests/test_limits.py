"""Jobs that are too large are refused."""

import numpy as np
import pytest

from hsi_rvm import HsiRvmError, open_cube, train


def test_too_many_bands_are_refused_for_training():
    cube = np.random.default_rng(0).random((6, 6, 3001), "f4")
    with pytest.raises(HsiRvmError, match="limit of 3,000"):
        train(cube, np.arange(36).reshape(6, 6) % 2 + 1)


def test_too_many_labels_are_refused_before_the_cube_is_read():
    class Unreadable:
        def strips(self, windows):
            pytest.fail("the cube was read")

    cube = open_cube(np.broadcast_to(np.float32(1), (1800, 1800, 8)))
    object.__setattr__(cube, "reader", Unreadable())
    with pytest.raises(HsiRvmError, match="limit of 3,000,000"):
        train(cube, (np.arange(1800**2).reshape(1800, 1800) // 900 % 2 + 1).astype("u1"))

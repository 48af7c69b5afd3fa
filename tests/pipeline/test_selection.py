"""Settings that the labels choose."""

import numpy as np
import pytest

from hsi_rvm.pipeline.selection import averaged


def test_candidates_are_averaged_by_their_loss_and_penalty():
    candidates = {(1.0, 8.0): 0.0, (4.0, 2.0): np.log(3)}
    assert averaged(candidates, lambda *_: 5.0, 1) == pytest.approx([4**0.25, 8 / 4**0.25])
    assert averaged(candidates, lambda first, _: -99 * first, 1) == pytest.approx([4, 2])

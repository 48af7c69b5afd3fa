"""The record of where a model's labels lay."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsi_rvm.assess.footprint import Footprint, place_codes
from hsi_rvm.io.grid import Grid
from hsi_rvm.samples import Samples

PIXELS = Samples.at(*np.divmod(np.random.default_rng(0).permutation(250_000), 500))
CODES = place_codes(PIXELS, Grid(500, 500), "scan")


@pytest.mark.parametrize("count", [20, 2000, 100_000])
def test_it_knows_its_own_places_and_no_others(count):
    footprint = Footprint.parsed(Footprint.of(CODES[:count]).text)
    assert len(footprint.text) < 4200
    assert footprint.share_of(CODES[1:count]) == 1
    assert footprint.share_of(CODES[: 2 * count]) == pytest.approx(0.5, abs=0.1)
    assert footprint.share_of(CODES[count:]) == 0
    assert footprint.share_of(place_codes(PIXELS, Grid(500, 500), "another")[:count]) == 0


def test_it_does_not_give_a_point_away():
    footprint = Footprint.of(CODES[:40])
    assert footprint.bits[footprint._positions(CODES)].mean() > 0.08


@given(st.text("0123456789abcdef:g", max_size=12))
def test_any_text_is_a_footprint_or_none(text):
    footprint = Footprint.parsed(text)
    assert footprint is None or 0 <= footprint.share_of(CODES[:50]) <= 1

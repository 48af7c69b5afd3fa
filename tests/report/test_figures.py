"""Figures are given to no more digits than their intervals support."""

import pytest

from hsi_rvm.assess.intervals import Estimate
from hsi_rvm.report.figures import amount, percent, with_intervals


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(0.5312, 0.401, 0.649), "53% (40-65)"),
        (Estimate(0.9812, 0.9701, 0.9893), "98.1% (97.0-98.9)"),
        (Estimate(0.99812, 0.99701, 0.99893), "99.81% (99.70-99.89)"),
        (Estimate(0.5312, None, None), "53% (too few groups)"),
        (Estimate(0.0, 0.0, 0.0), "0%"),
        (None, "-"),
    ],
)
def test_percent(estimate, text):
    assert percent(estimate, "%") == text


@pytest.mark.parametrize(
    ("estimate", "text"),
    [
        (Estimate(1234.5, 981, 1483), "1,230 (980 to 1,480)"),
        (Estimate(0.01234, -0.00001, 0.0251), "0.012 (0.000 to 0.025)"),
        (Estimate(2.3456, 2.3456, 2.3456), "2.35"),
    ],
)
def test_amount(estimate, text):
    assert amount(estimate) == text


def test_only_a_figure_with_an_interval_gets_an_entry_for_one():
    entries = with_intervals(a=Estimate(2, 1, 3), b=Estimate(2, None, None), c=None)
    assert entries == {"a": 2, "a_interval": [1, 3], "b": 2, "c": None}

"""Paired differences between two methods."""

import numpy as np
import pytest
from scipy.stats import ttest_rel

from hsi_rvm.assess.comparison import Rival, compare_classes
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.legend import UNCLASSIFIED
from hsi_rvm.samples import Samples

GROUPS = np.arange(600) // 20
SAMPLES = Samples.at(GROUPS, GROUPS, GROUPS % 2, GROUPS)


def compared(ours, theirs):
    return compare_classes(Outcome(SAMPLES, ours, ours >= 0), Rival("", theirs), np.arange(2))


def guesses(rng, ease):
    is_right = rng.random(600) < (ease + rng.uniform(-0.2, 0.2, 30))[GROUPS]
    return np.where(is_right, SAMPLES.target, 1 - SAMPLES.target)


def test_equal_groups_give_the_paired_t_interval():
    rng = np.random.default_rng(0)
    both = guesses(rng, 0.8), guesses(rng, 0.6)
    by_group = [(each == SAMPLES.target).reshape(30, 20).mean(axis=1) for each in both]
    _, *ends = compared(*both).difference
    np.testing.assert_allclose(ends, ttest_rel(*by_group).confidence_interval())


def test_two_equally_good_methods_seldom_differ():
    rng = np.random.default_rng(0)
    held = []
    for _ in range(200):
        ease = rng.uniform(0.3, 0.8, 30)
        _, low, high = compared(guesses(rng, ease), guesses(rng, ease)).difference
        held.append(low <= 0 <= high)
    assert 0.9 <= np.mean(held) <= 0.99


def test_what_we_leave_unclassified_counts_against_us():
    comparison = compared(np.where(GROUPS < 3, UNCLASSIFIED, SAMPLES.target), SAMPLES.target)
    assert comparison.difference.value == pytest.approx(-0.1)
    assert comparison.figures["overall_accuracy"].value == 1

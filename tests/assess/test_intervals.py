"""Intervals hold the true figure as often as they claim, and are left out where they are idle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.intervals import Support, jackknife_totals, symmetric
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.residuals import measure_residuals
from hsi_rvm.samples import Samples

IDS = np.arange(2)


def accuracy_of(groups, right, **columns):
    samples = Samples.at(groups, groups, groups % 2, groups)
    predicted = np.where(right, samples.target, 1 - samples.target)
    return measure_accuracy(Outcome(samples, predicted, groups >= 0, **columns), IDS, IDS)


@pytest.mark.parametrize(("count", "true"), [(40, 0.75), (40, 0.9), (16, 0.6)])
def test_intervals_hold_the_true_accuracy_of_clustered_pixels(count, true):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(count), rng.integers(10, 40, count))
    held = []
    for _ in range(300):
        right = rng.random(len(groups)) < rng.beta(2 * true, 2 * (1 - true), count)[groups]
        found = accuracy_of(groups, right)
        estimates = found.overall, found.classes[0].producers_accuracy
        held += [each.low <= true <= each.high for each in estimates if each.low is not None]
    assert 0.91 <= np.mean(held) <= 0.99


def test_a_perfect_score_is_not_certain():
    perfect = accuracy_of(np.arange(1000) // 25, True).overall
    assert 0.9 < perfect.low < 0.97 and perfect.high == 1


def test_cross_validation_widens_an_interval():
    groups = np.arange(1000) // 5
    right = np.random.default_rng(0).random(1000) < 0.6
    _, *plain = accuracy_of(groups, right).overall
    _, *folded = accuracy_of(groups, right, fold=groups % 3).overall
    assert np.ptp(folded) == pytest.approx(2**0.5 * np.ptp(plain), rel=0.01)


@pytest.mark.parametrize("sizes", [[500, 500, 500, 500], [2000, 1, 1, 1, 1, 1]])
def test_too_few_groups_give_no_interval(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    assert accuracy_of(groups, groups != 1).overall[1:] == (None, None)


@given(st.lists(st.integers(-50, 50), min_size=5, max_size=40, unique=True))
def test_the_interval_of_a_mean_of_single_samples_is_students(values):
    groups = np.arange(len(values))
    means = jackknife_totals(groups, np.array(values)) / jackknife_totals(groups, groups >= 0)
    _, *ours = symmetric(means, Support.of(groups))
    np.testing.assert_allclose(ours, ttest_1samp(values, 0).confidence_interval(), atol=1e-9)


def test_the_interval_of_an_rmse_holds_it_and_stays_above_0():
    rng = np.random.default_rng(0)
    groups = np.arange(120) // 10
    samples = Samples.at(groups, groups, group=groups, values=rng.normal(size=(120, 1)))
    held = []
    for _ in range(300):
        errors = 0.8 * rng.normal(size=(12, 1))[groups] + 0.6 * rng.normal(size=(120, 1))
        outcome = Outcome(samples, samples.values + errors, groups >= 0, deviation=errors**2)
        _, low, high = measure_residuals(outcome, fractions=False).overall.rmse
        assert low > 0
        held.append(low <= 1 <= high)
    assert 0.9 <= np.mean(held) <= 0.99

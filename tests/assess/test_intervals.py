"""Intervals hold the true accuracy as often as they claim."""

import numpy as np

from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.samples import Samples


def test_intervals_hold_the_true_accuracy_of_clustered_pixels():
    rng, held = np.random.default_rng(0), []
    groups = np.repeat(np.arange(40), 25)
    samples = Samples.at(groups, groups, groups % 2, groups)
    mapped = np.ones(1000, bool)
    for _ in range(200):
        right = rng.random(1000) < rng.beta(3, 1, 40)[groups]
        outcome = Outcome(samples, np.where(right, samples.target, 1 - samples.target), mapped)
        _, low, high = measure_accuracy(outcome, np.arange(2)).overall
        held.append(low <= 0.75 <= high)
    assert 0.91 <= np.mean(held) <= 0.99
    perfect = measure_accuracy(Outcome(samples, samples.target, mapped), np.arange(2)).overall
    assert 0.85 < perfect.low < 0.95

"""Temperatures, from made-up held-out evidence."""

import numpy as np
import pytest
from fits import opinion, trial_of

from hsi_rvm.model.blend import Blend
from hsi_rvm.pipeline.calibration import calibrated


def confidence_after(trial, trust=1.0):
    winners, probabilities = calibrated(Blend.of_one(), [trial], trust)(trial.evidence)
    np.testing.assert_array_equal(winners, trial.evidence.spectral.argmax(axis=0))
    return probabilities.max(axis=0).mean()


@pytest.mark.parametrize(("accuracy", "stated"), [(0.7, 0.99), (0.95, 0.7), (0.8, 0.8)])
def test_confidence_comes_to_equal_held_out_accuracy(accuracy, stated):
    classes = np.arange(4000) % 2
    trial = trial_of(classes, opinion(classes, accuracy, stated, seed=0))
    assert confidence_after(trial) == pytest.approx(accuracy, abs=0.02)


def test_a_few_lucky_groups_do_not_make_it_sure():
    classes = np.arange(4) % 2
    assert confidence_after(trial_of(classes, opinion(classes, 1, 0.7, seed=0))) < 0.75


def test_less_trust_moves_confidence_towards_chance():
    classes = np.arange(4000) % 2
    trial = trial_of(classes, opinion(classes, 0.9, 0.9, seed=0))
    assert confidence_after(trial, trust=0.5) == pytest.approx(0.7, abs=0.02)


def test_confidence_falls_to_chance_where_sure_groups_are_wrong_half_the_time():
    groups = np.arange(800) // 100
    classes = groups % 2
    spectral = opinion(np.where(groups < 4, classes, 1 - classes), 1, 0.9997, seed=0)
    trial = trial_of(classes, spectral)._replace(worth=np.full(800, 0.1))
    assert confidence_after(trial) < 0.6

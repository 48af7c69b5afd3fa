"""Accuracy, calibration and McNemar's test against other implementations."""

import numpy as np
import pytest
from hypothesis import given
from random_samples import seeds
from scipy import stats
from sklearn import metrics

from hsi_rvm.assess.metrics import Confusion, Reliability
from hsi_rvm.legend import UNCLASSIFIED
from scripts.paper.methods import mcnemar

IDS = np.array([0, 3, 10, 400])


@given(seeds)
def test_metrics_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, mapped = rng.choice(IDS, 300), rng.choice([*IDS, UNCLASSIFIED], 300)
    ours, kept = Confusion.of(truth, mapped, IDS), mapped != UNCLASSIFIED
    pair = truth[kept], mapped[kept]
    np.testing.assert_array_equal(ours.matrix, metrics.confusion_matrix(*pair))
    assert ours.unclassified.sum() == (~kept).sum()
    ours = ours.tally
    assert ours.overall == pytest.approx(metrics.accuracy_score(*pair))
    assert ours.average == pytest.approx(metrics.balanced_accuracy_score(*pair))
    assert ours.kappa == pytest.approx(metrics.cohen_kappa_score(*pair))
    theirs = metrics.precision_recall_fscore_support(*pair)[:3]
    np.testing.assert_allclose([ours.users, ours.producers, ours.f1], theirs)


def test_calibration_error_and_mcnemar():
    bins = Reliability.of(np.array([0.5, 0.5, 1.0, 1.0]), np.array([True, False, True, False]))
    assert bins.expected_error == pytest.approx(0.25)
    first = np.repeat([True, False, True], [30, 12, 50])
    z, p = mcnemar(first, np.repeat([False, True, True], [30, 12, 50]))
    assert (z**2, p) == pytest.approx((18**2 / 42, stats.chi2.sf(18**2 / 42, 1)))

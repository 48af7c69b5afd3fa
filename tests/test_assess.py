from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import make_scene
from scipy import ndimage, stats
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge

from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.groups import grouped
from hsi_rvm.assess.metrics import Confusion, Reliability, mcnemar
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.splits import distances, group_folds, random_split
from hsi_rvm.learn.kernels import Kernel
from hsi_rvm.learn.ridge import HeldOutRidge, fit_ridge
from hsi_rvm.legend import UNCLASSIFIED
from hsi_rvm.regions import regions, squares
from hsi_rvm.samples import Samples

seeds = st.integers(0, 2**32 - 1)
IDS = np.array([0, 3, 10, 400])


def pixels_of(image):
    rows, cols = np.nonzero(image)
    return Samples.at(rows, cols, image[rows, cols])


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


def test_random_splits():
    pixels = pixels_of(np.repeat([1, 2, 3], [200, 12, 2])[None])
    for how, sizes in (({"fraction": 0.1}, [20, 3, 2]), ({"count": 10}, [10, 6, 1])):
        train, test = random_split(pixels, 0, **how)
        assert np.bincount(pixels.target[train])[1:].tolist() == sizes
        assert sorted([*train, *test]) == list(range(len(pixels)))
        assert (random_split(pixels, 0, **how).train == train).all()
        assert (random_split(pixels, 1, **how).train != train).any()
    usable = np.arange(len(pixels)) % 2 == 0
    train = random_split(pixels, 0, count=10, usable=usable).train
    assert usable[train].all() and (pixels.target[train] == 1).sum() == 10


@given(seeds)
def test_regions_are_connected_components(seed):
    image = np.random.default_rng(seed).integers(0, 3, (12, 12))
    expected = sum(ndimage.label(image == id_, np.ones((3, 3)))[1] for id_ in (1, 2))
    assert len(np.unique(regions(pixels_of(image)))) == expected


def test_folds_hold_out_whole_regions_and_keep_their_distance():
    pixels = grouped(pixels_of(make_scene().truth * (np.indices((70, 90)) % 15 > 1).all(axis=0)))
    region, folds = regions(pixels), group_folds(pixels, 3, 0, buffer=1)
    assert sum(len(fold.test) for fold in folds) == len(pixels)
    for train, test in folds:
        assert not set(region[train]) & set(region[test])
        assert set(pixels.target[train]) == set(pixels.target)
    blocks = replace(pixels, group=squares(pixels, 16))
    for train, test in group_folds(blocks, 3, 0, buffer=3, any_class=True):
        assert distances(pixels.take(test), pixels.take(train)).min() == 4


def test_a_mosaic_is_held_out_in_squares_without_cutting_a_polygon():
    speckled = grouped(pixels_of(np.random.default_rng(0).integers(1, 4, (64, 64))))
    assert len(np.unique(speckled.group)) == 16
    fields = grouped(pixels_of(make_scene(field=7).truth))
    pairs = np.unique([fields.row // 7 * 100 + fields.col // 7, fields.group], axis=1)
    assert pairs.shape[1] == 10 * 13 > len(np.unique(fields.group)) > 10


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


@given(seeds)
def test_held_out_scores_equal_refitting(seed):
    rng = np.random.default_rng(seed)
    X, targets, groups = (
        rng.normal(size=(30, 3)),
        np.eye(3)[rng.integers(3, size=30)],
        rng.integers(14, size=30),
    )
    ridge, out = HeldOutRidge(Kernel("rbf", gamma=0.5), X, targets, 0.1), groups == groups[0]
    refit = KernelRidge(0.1, kernel="rbf", gamma=0.5).fit(X[~out], targets[~out] - 1 / 3)
    np.testing.assert_allclose(ridge.scores(groups)[out], refit.predict(X[out]) + 1 / 3, atol=1e-8)
    probes = rng.normal(size=(30, 4, 3))
    found = ridge.scores_at(probes, groups, np.arange(30))[0]
    np.testing.assert_allclose(found, refit.predict(probes[0]) + 1 / 3, atol=1e-5)


@pytest.mark.parametrize("centres", [3000, 150])
def test_the_teacher_is_kernel_ridge(centres):
    X = np.random.default_rng(0).random((3000, 2))
    targets = np.eye(2)[(X[:, 0] > X[:, 1] ** 2).astype(int)]
    ours = fit_ridge(Kernel("rbf", gamma=5), X, targets, np.full(3000, 0.1), np.arange(centres), 2)
    theirs = KernelRidge(0.1, kernel="rbf", gamma=5).fit(X, targets - 0.5)
    np.testing.assert_allclose(ours.on_rows(X), theirs.predict(X) + 0.5, atol=5e-3)

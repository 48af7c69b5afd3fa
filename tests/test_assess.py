import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import make_scene
from scipy import ndimage, stats
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge

from hsi_rvm.assess.metrics import UNCLASSIFIED, Confusion, Reliability, mcnemar
from hsi_rvm.assess.splits import Pixels, distances, random_split, regions, spatial_folds
from hsi_rvm.learn.kernels import Kernel
from hsi_rvm.learn.ridge import fit_ridge, held_out_scores

seeds = st.integers(0, 2**32 - 1)
IDS = np.array([0, 3, 10, 400])


def pixels_of(image):
    rows, cols = np.nonzero(image)
    return Pixels.of_one_scene(rows, cols, image[rows, cols])


@given(seeds)
def test_metrics_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    truth, mapped = rng.choice(IDS, 300), rng.choice([*IDS, UNCLASSIFIED], 300)
    ours, kept = Confusion.of(truth, mapped, IDS), mapped != UNCLASSIFIED
    pair = truth[kept], mapped[kept]
    np.testing.assert_array_equal(ours.matrix, metrics.confusion_matrix(*pair))
    assert ours.unclassified.sum() == (~kept).sum()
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
        assert np.bincount(train.ids)[1:].tolist() == sizes
        assert sorted([*train.keys, *test.keys]) == sorted(pixels.keys)
        assert (random_split(pixels, 0, **how).train.keys == train.keys).all()
        assert (random_split(pixels, 1, **how).train.keys != train.keys).any()


@given(seeds)
def test_regions_are_connected_components(seed):
    image = np.random.default_rng(seed).integers(0, 3, (12, 12))
    expected = sum(ndimage.label(image == id_, np.ones((3, 3)))[1] for id_ in (1, 2))
    assert len(np.unique(regions(pixels_of(image)))) == expected


def test_spatial_folds_keep_their_distance():
    pixels = pixels_of(make_scene().truth * (np.indices((70, 90)) % 15 > 1).all(axis=0))
    region = dict(zip(pixels.keys, regions(pixels), strict=True))
    folds = spatial_folds(pixels, 3, 0, buffer=1)
    assert sum(len(fold.test.ids) for fold in folds) == len(pixels.ids)
    for train, test in folds:
        assert not {region[key] for key in train.keys} & {region[key] for key in test.keys}
        assert set(train.ids) == set(pixels.ids)
    for train, test in spatial_folds(pixels, 3, 0, buffer=3, block_size=16):
        assert distances(test, train).min() == 4


def test_a_mosaic_is_held_out_in_squares():
    pixels = pixels_of(np.random.default_rng(0).integers(1, 4, (64, 64)))
    for train, test in spatial_folds(pixels, 3, 0, buffer=0):
        trained, tested = ({*zip(p.rows // 16, p.cols // 16, strict=True)} for p in (train, test))
        assert tested and not trained & tested


@given(seeds)
def test_held_out_scores_equal_refitting(seed):
    rng = np.random.default_rng(seed)
    X, targets, groups = (
        rng.normal(size=(30, 3)),
        np.eye(3)[rng.integers(3, size=30)],
        rng.integers(14, size=30),
    )
    found = held_out_scores(Kernel("rbf", gamma=0.5)(X, X), targets, groups, 0.1)
    out = groups == groups[0]
    refit = KernelRidge(0.1, kernel="rbf", gamma=0.5).fit(X[~out], targets[~out] - 1 / 3)
    np.testing.assert_allclose(found[out], refit.predict(X[out]) + 1 / 3, atol=1e-8)


@pytest.mark.parametrize("centres", [3000, 150])
def test_the_teacher_is_kernel_ridge(centres):
    X = np.random.default_rng(0).random((3000, 2))
    targets = np.eye(2)[(X[:, 0] > X[:, 1] ** 2).astype(int)]
    ours = fit_ridge(Kernel("rbf", gamma=5), X, targets, np.full(3000, 0.1), np.arange(centres), 2)
    theirs = KernelRidge(0.1, kernel="rbf", gamma=5).fit(X, targets - 0.5)
    np.testing.assert_allclose(ours.on_rows(X), theirs.predict(X) + 0.5, atol=5e-3)

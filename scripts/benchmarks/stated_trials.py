"""The trials of ablation.py that judge what `train` states, and which labels it doubts."""

import numpy as np
from scipy import ndimage
from scipy.io import loadmat
from sklearn.metrics import average_precision_score

from hsi_rvm import classify, train
from scripts.benchmarks import stated_accuracy


def _gap(case, gaps):
    yield "Calibration", f"stated accuracy, {case}", -100 * abs(np.mean(gaps))


def _stated_less_true(X, y, seen, new):
    run = train(X[seen], y[seen], jobs=1)
    mapped = classify(X[new], run.model, max_novelty=np.inf).classes
    return run.metrics["overall_accuracy"] - np.mean(mapped == y[new])


def related_rows(given):
    """Houston's pixels in the order of their regions, and shuffled repeats of some."""
    table = loadmat(given.data / "houston2013" / "spectra.mat", squeeze_me=True)
    X = table["X"].astype(float)
    y = table["y"]
    is_even = table["region"] % 2 == 0
    gaps = [_stated_less_true(X, y, half, ~half) for half in (is_even, ~is_even)]
    yield from _gap("a series", gaps)

    rng = np.random.default_rng(0)
    rows = rng.permutation(len(y))
    repeats = rng.permutation(np.repeat(rows[:120], 4))
    noisy = np.vstack([X[repeats] * rng.normal(1, 0.001, (480, X.shape[1])), X[rows[120:]]])
    classes = np.append(y[repeats], y[rows[120:]])
    yield from _gap("replicates", [_stated_less_true(noisy, classes, np.s_[:480], np.s_[480:])])


def own_scans(given):
    """Small scans of Houston, each with its own errors in the bands."""
    gaps = []
    for seed in range(given.draws):
        rng = np.random.default_rng(seed)
        draw = stated_accuracy.scans(given.scenes["Houston 2018"], seed)
        labelled, others = (
            [(cube * rng.normal(1, 0.05, cube.shape[2]), labels) for cube, labels in part]
            for part in draw
        )
        gaps += stated_accuracy.judged(stated_accuracy.Draw(labelled, others), seed)[
            "stated less true"
        ]
    yield from _gap("scans", gaps)


def wrong_labels(given):
    """The average precision of doubt, when one polygon in eight has another class's label."""
    for name in ("Potsdam", "NEON crowns", "Houston 2018"):
        scene = given.scenes[name]
        precisions = []
        for seed in range(given.draws):
            rng = np.random.default_rng(seed)
            true, _ = scene.polygons(3, seed, 8)
            polygons, count = ndimage.label(true, np.ones((3, 3)))
            labels = true.copy()
            for number in rng.permutation(count)[: count // 8] + 1:
                labels[polygons == number] = rng.choice(np.unique(true[true > 0]))
            table = train(scene.cube, labels, jobs=1).held_out
            is_wrong = (labels != true)[table["row"], table["col"]]
            precisions.append(average_precision_score(is_wrong, table["doubt"]))
        yield "Unknown", f"wrong labels, {name}", 100 * np.mean(precisions)

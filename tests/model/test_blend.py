"""Where context counts, and low confidence in what no label covers."""

import numpy as np
from indian_pines import CUBE, TEST, TRUTH
from scenes import PINES, make_scene
from scipy import ndimage
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score

from hsi_rvm import classify, load_model, open_cube, train


def test_small_objects_survive_inside_fields(pines_model):
    rng, cube, planted = np.random.default_rng(0), CUBE.copy(), np.zeros_like(TRUTH)
    inside = ndimage.binary_erosion(np.isin(TRUTH, [2, 3, 10, 11]), np.ones((7, 7)))
    for row, col in np.argwhere(inside[::9, ::9]) * 9:
        planted[row : row + 2, col : col + 2] = guest = rng.choice([6, 8, 13, 14])
        cube[row : row + 2, col : col + 2] = rng.choice(CUBE[(guest == TRUTH) & TEST], (2, 2))
    assert (classify(cube, pines_model).classes == planted)[planted > 0].mean() > 0.88


def test_a_missing_class_gets_low_confidence():
    truth = loadmat(PINES / "Indian_pines_gt.mat")["indian_pines_gt"]
    labels = truth * (truth != 8) * (np.random.default_rng(0).random(truth.shape) < 0.05)
    cube = open_cube(PINES / "Indian_pines_corrected.mat")
    confidence = classify(
        cube, train(cube, labels, validate=False).model, confidence=True
    ).confidence
    assert roc_auc_score(truth[truth > 0] != 8, confidence[truth > 0]) > 0.9


def test_context_counts_only_where_it_helps(trained):
    assert load_model(trained / "run").head.blend.weights[0, 0] < 0.2
    speckled = make_scene(50, 50, field=1)
    order = np.random.default_rng(0).permutation(2500)
    cube, labels = speckled.cube.reshape(2500, -1)[order], speckled.truth.ravel()[order]
    run = train(cube.reshape(50, 50, -1), labels.reshape(50, 50), split={"fraction": 0.2})
    alone = train(
        cube.reshape(50, 50, -1), labels.reshape(50, 50), split={"fraction": 0.2}, preset="spectral"
    )
    assert run.metrics["overall_accuracy"] > alone.metrics["overall_accuracy"] - 0.02


def test_a_cloud_gets_low_confidence(model, scene):
    cloudy = scene.cube.copy()
    cloudy[10:20, 10:20] = 9000 + cloudy[10:20, 10:20] // 10
    confidence = classify(cloudy, model, confidence=True).confidence
    assert confidence[10:20, 10:20].max() < 0.35 < 0.8 < np.median(confidence)

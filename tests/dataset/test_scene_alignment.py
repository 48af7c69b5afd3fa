"""Labels judge whether one training scene is corrected to another."""

import numpy as np
import pytest
from laboratory import ITEM, absorbed, scan_of
from scenes import make_scene
from sklearn.metrics import r2_score

from hsi_rvm import Dataset, predict, train


def dosed(dose, seed):
    return absorbed(scan_of(np.tile(ITEM, (20, 20 + seed, 1)), seed), dose)


def test_a_quantity_that_differs_from_scan_to_scan_is_kept(caplog):
    scenes = []
    for seed, dose in enumerate(np.arange(1.5, 12, 2)):
        cube = dosed(dose, seed)
        scenes.append({"cube": cube, "labels": np.full(cube.shape[:2], dose)})
    model = train(scenes=scenes, validate=False).model
    doses = [2.5, 6.5, 10.5]
    found = [predict(dosed(dose, 9), model).values.mean() for dose in doses]
    assert r2_score(doses, found) > 0.98 and "aligned" not in caplog.text


@pytest.fixture(scope="module")
def pair():
    """A scene, and the same ground a fifth darker."""
    scene = make_scene(noise=60)
    return scene, Dataset(scene.cube, 0.8 * make_scene(noise=60, seed=1).cube)


def is_aligned(dataset, labels, caplog):
    caplog.clear()
    train(dataset, scenes=[{"labels": each} for each in labels], preset="paper", validate=False)
    return "aligned to the first" in caplog.text


def test_the_labels_decide_also_in_a_refit(pair, caplog):
    """The darkness is the sensor's if the labels ignore it, and the ground's if they follow it."""
    scene, dataset = pair
    first = np.where(scene.sparse, scene.cube.mean(axis=2), np.nan) + 0.5
    second = np.where(scene.sparse, dataset.cubes[1].read().mean(axis=2), np.nan)
    assert is_aligned(dataset, [first, second / 0.8], caplog)
    assert not is_aligned(dataset, [first, second], caplog)
    assert is_aligned(dataset, [first, second / 0.8], caplog)

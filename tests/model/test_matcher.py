"""Cubes unlike the training scene are aligned, left alone or refused."""

import numpy as np
import pytest
from indian_pines import CUBE, TEST, TRUTH
from scipy import ndimage
from sklearn.metrics import balanced_accuracy_score

from hsi_rvm import HsiRvmError, classify, open_cube

POSITION = np.linspace(0, 1, 200, dtype=np.float32)
CHANGES = {
    "darker": lambda x: x / 6,
    "tilt": lambda x: x * (0.9 + 0.2 * POSITION),
    "band errors": lambda x: x * np.random.default_rng(0).normal(1, 0.02, 200).astype("f4"),
    "haze": lambda x: 0.95 * x + 400 * np.exp(-6 * POSITION),
    "ripple": lambda x: x * (1 + 0.03 * np.sin(40 * POSITION)),
    "drift": lambda x: 0.8 * x + 0.2 * np.dstack([x[..., 1:], x[..., -1]]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_cube_is_aligned(pines_model, change):
    result = classify(CHANGES[change](CUBE), pines_model, confidence=True)
    accuracy = (result.classes == TRUTH)[TEST].mean()
    assert result.summary.verdict == "aligned" and accuracy > 0.975
    assert abs(result.confidence[TEST].mean() - accuracy) < 0.1


@pytest.mark.parametrize("id_", [2, 6, 8, 11, 13, 14])
def test_a_tile_of_one_class_is_left_as_it_is(pines_model, id_):
    row, col = np.unravel_index(
        ndimage.uniform_filter((id_ == TRUTH) * 1.0, 10).argmax(), TRUTH.shape
    )
    tile = CUBE[max(row - 5, 0) : row + 5, max(col - 5, 0) : col + 5]
    found, plain = (
        classify(tile, pines_model, probabilities=True, align=each) for each in (True, False)
    )
    assert found.summary.corrected == "nothing"
    np.testing.assert_array_equal(found.probabilities, plain.probabilities)


def test_what_nothing_recognises_is_refused(pines_model):
    sunlight = np.exp(-4 * POSITION) * 2.5
    for cube, cause in ((CUBE[..., ::-1], "reverse order"), (CUBE * sunlight, "radiance")):
        with pytest.raises(HsiRvmError, match=f"{cause}.*--force"):
            classify(cube, pines_model)
        forced = classify(cube, pines_model, force=True).summary
        assert (
            forced.too_novel_pixels == 0
            and forced.applicable_share < 0.1
            and forced.mean_confidence < 0.5
        )


@pytest.mark.parametrize("change", [lambda x: x, CHANGES["tilt"]])
def test_a_cube_that_is_partly_cloud(pines_model, change):
    cloudy, cloud = CUBE.copy(), np.arange(145) < 70
    cloudy[cloud] = 0.1 * cloudy[cloud] + 2.5 * CUBE.mean(axis=(0, 1)) ** 1.02
    result = classify(change(cloudy), pines_model, confidence=True)
    assert not result.classes[cloud].any()
    assert result.confidence[cloud].mean() < 0.3
    assert (result.classes == TRUTH)[~cloud][TEST[~cloud]].mean() > 0.9


def test_a_much_noisier_sensor_falls_back_on_the_plain_model(pines_model):
    noisy = CUBE + np.random.default_rng(0).normal(0, 150, CUBE.shape).astype(np.float32)
    result, plain = (
        classify(noisy, pines_model, confidence=True, align=each) for each in (True, False)
    )
    accuracy = (result.classes == TRUTH)[TEST].mean()
    assert result.summary.fallback
    assert abs(result.confidence[TEST].mean() - accuracy) < 0.08
    # By class, since a model that is lost may paint everything as the largest one.
    ours, unaided = (
        balanced_accuracy_score(TRUTH[TEST], each.classes[TEST]) for each in (result, plain)
    )
    assert ours > unaided + 0.1


def test_an_aligned_map_does_not_depend_on_the_blocks(pines_model):
    cube = open_cube(np.tile(CHANGES["drift"](CUBE), (3, 1, 1)))
    one, other = (
        classify(cube, pines_model, jobs=jobs, memory=memory).classes
        for jobs, memory in ((1, 2000), (2, 400))
    )
    np.testing.assert_array_equal(one, other)

"""Released model files still give what they gave."""

import numpy as np
import pytest
from scenes import RELEASED, make_scene

from hsi_rvm import HsiRvmError, classify, load_model, predict, save_model


@pytest.mark.parametrize("name", ["v1", "v1_auto", "v1_spectral", "v1_paper", "v2"])
def test_a_released_model_still_gives_its_probabilities(name):
    expected, cube = np.load(RELEASED / f"{name}_expected.npy"), make_scene(30, 30).cube
    save_model(load_model(RELEASED / f"{name}.npz"), "again.npz")
    for model in (RELEASED / f"{name}.npz", "again.npz"):
        found = classify(cube, model, probabilities=True)
        np.testing.assert_allclose(found.probabilities, expected, atol=5e-3)
        np.testing.assert_array_equal(
            found.classes, np.array([1, 2, 5, 9])[expected.argmax(axis=2)]
        )
    assert found.legend.names[5] == ("Reed" if name in ("v1", "v2") else "Class 5")


def test_a_saved_model_of_values_with_a_layer_gives_what_it_gave():
    folder, scene = RELEASED, make_scene(30, 30)
    found = predict(scene.cube, folder / "v2_values.npz", layer=scene.truth % 2, uncertainty=True)
    expected = np.load(folder / "v2_values_expected.npy")
    np.testing.assert_allclose([found.values, found.uncertainty], expected, atol=2e-3)


@pytest.mark.parametrize("preset", ["auto", "spectral", "paper"])
def test_a_format_1_model_checks_a_cube_by_its_distance_from_the_labels(preset):
    old, cube = RELEASED / f"v1_{preset}.npz", make_scene().cube
    assert classify(cube, old).summary.verdict == "familiar"
    with pytest.raises(HsiRvmError, match="--force"):
        classify(cube * np.geomspace(0.02, 4, 24), old)


def test_a_released_model_still_aligns_a_large_table():
    table = make_scene(150, 200).cube.reshape(-1, 24) * np.linspace(1.2, 1.8, 24)
    found = classify(table, RELEASED / "v2.npz", probabilities=True)
    assert found.summary.verdict == "aligned"
    expected = np.load(RELEASED / "v2_table_expected.npy")
    assert np.abs(found.probabilities[::100] - expected).mean() < 0.02
    assert np.mean(found.probabilities[::100].argmax(axis=1) == expected.argmax(axis=1)) > 0.97


@pytest.mark.parametrize("name", ["v1_auto", "v1_paper", "v2"])
def test_an_older_model_classifies_every_pixel_unless_it_is_given_a_limit(name):
    cube, model = make_scene().cube, RELEASED / f"{name}.npz"
    cube[:20] = np.linspace(6000, 500, 24)
    result = classify(cube, model, novelty=True)
    assert result.classes.all() and result.summary.corrected == "nothing"
    assert np.mean(result.novelty[20:] <= 1) > 0.7
    limited = classify(cube, model, max_novelty=2).classes
    assert not limited[:18].any() and np.mean(limited[22:] > 0) > 0.9


def test_an_older_model_leaves_a_real_change_alone():
    scene = make_scene()
    thinned = 0.65 * scene.cube + 0.35 * scene.cube[scene.truth == 1].mean(axis=0)
    assert classify(thinned, RELEASED / "v2.npz").summary.corrected == "nothing"
    values = predict(thinned, RELEASED / "v2_values.npz", layer=scene.truth % 2)
    assert values.summary.corrected == "nothing"


def test_a_model_of_format_3_still_gives_its_novelty():
    cube = make_scene(30, 30).cube
    cube[:5] = np.linspace(6000, 500, 24)
    found = classify(cube, RELEASED / "v3.npz", confidence=True, novelty=True)
    expected = np.load(RELEASED / "v3_expected.npy")
    np.testing.assert_allclose(
        [found.classes, found.confidence, found.novelty], expected, 5e-3, 5e-3
    )

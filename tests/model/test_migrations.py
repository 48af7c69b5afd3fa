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
def test_a_format_1_model_checks_a_cube_by_its_novelty(preset):
    old, cube = RELEASED / f"v1_{preset}.npz", make_scene().cube
    assert classify(cube, old).summary.verdict == "familiar"
    with pytest.raises(HsiRvmError, match="--force"):
        classify(cube * np.geomspace(0.02, 4, 24), old)


def test_a_released_model_still_aligns_a_large_table_as_it_did():
    table = make_scene(150, 200).cube.reshape(-1, 24) * np.linspace(1.2, 1.8, 24)
    found = classify(table, RELEASED / "v2.npz", probabilities=True)
    assert found.summary.verdict == "aligned"
    expected = np.load(RELEASED / "v2_table_expected.npy")
    np.testing.assert_allclose(found.probabilities[::100], expected, atol=5e-3)

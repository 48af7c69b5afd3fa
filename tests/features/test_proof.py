"""A change on the ground reaches the map, and only a sensor's error is corrected."""

import numpy as np
import pytest
from indian_pines import CUBE, DRAWN, TEST, TRUTH
from laboratory import absorbed, tray

from hsi_rvm import classify, predict, train

POSITION = np.linspace(0, 1, 200, dtype=np.float32)
RATIO = CUBE[..., 40] / CUBE[..., 28]  # near infrared over red
COVER = (RATIO - RATIO.min()) / np.ptp(RATIO)
BARE = np.random.default_rng(0).choice(CUBE[np.quantile(COVER, 0.05) > COVER], COVER.shape)
ASH = CUBE.mean() * (0.2 + 0.5 * POSITION)
SNOW = 4 * CUBE.mean() / (1 + np.exp(10 * (POSITION - 0.4)))
BAND_ERRORS = np.random.default_rng(0).normal(1, 0.02, 200).astype("f4")


@pytest.fixture(scope="module")
def cover_model():
    return train(CUBE, np.where(DRAWN, COVER, np.nan), target="cover", validate=False).model


@pytest.fixture(scope="module")
def class_model():
    return train(CUBE, TRUTH * DRAWN, validate=False).model


@pytest.mark.parametrize(
    ("errors", "verdict"), [(1, "familiar"), (BAND_ERRORS, "aligned")], ids=["alone", "with errors"]
)
def test_vegetation_that_thins_everywhere_is_mapped(cover_model, errors, verdict):
    thinned = 0.65 * CUBE + 0.35 * BARE
    ratio = thinned[..., 40] / thinned[..., 28]
    true_loss = np.mean(RATIO - ratio) / np.ptp(RATIO)
    result = predict(thinned * errors, cover_model)
    assert result.summary.verdict == verdict
    assert np.nanmean(COVER - result.values) == pytest.approx(true_loss, rel=0.15)


@pytest.mark.parametrize("burnt_rows", [87, 130])
def test_ground_beside_a_burn_is_as_before(class_model, burnt_rows):
    cube = CUBE.copy()
    cube[:burnt_rows] = 0.5 * cube[:burnt_rows] + 0.5 * ASH
    result = classify(cube, class_model)
    assert (result.summary.corrected, result.summary.fallback) == ("nothing", False)
    assert (result.classes == TRUTH)[burnt_rows:][TEST[burnt_rows:]].mean() > 0.95
    assert not result.classes[:burnt_rows].any()


@pytest.mark.parametrize("cover", [ASH, SNOW], ids=["ash", "snow"])
def test_a_cover_over_the_whole_cube_is_not_taken_off(class_model, cover):
    result = classify(0.7 * CUBE + 0.3 * cover, class_model)
    assert (result.summary.corrected, result.summary.fallback) == ("nothing", False)
    assert result.summary.verdict == "unfamiliar" and not result.classes.any()


@pytest.fixture(scope="module")
def tray_model():
    return train(*tray(0), validate=False).model


def test_a_defect_on_every_item_is_not_good(tray_model):
    cube, labels = tray(1)
    is_item = labels == 2
    cube[is_item] = absorbed(cube[is_item], 8)
    result = classify(cube, tray_model)
    assert result.summary.corrected == "nothing"
    assert (result.classes[is_item] == 0).mean() > 0.95
    assert (result.classes[~is_item] == 1).mean() > 0.99


def test_the_same_difference_in_belt_and_items_is_the_lamps(tray_model):
    cube, labels = tray(1)
    result = classify(absorbed(cube, 8), tray_model)
    assert result.summary.verdict == "aligned" and (result.classes == labels).mean() > 0.99


def test_a_scan_of_one_material_is_never_corrected(tray_model):
    cube, labels = tray(1)
    result = classify(absorbed(cube[labels == 2], 8), tray_model)
    assert result.summary.corrected == "nothing" and not result.classes.any()


def test_a_value_that_tints_every_material_is_kept():
    rng = np.random.default_rng(0)

    def moist(seed, mean, deviation):
        water = rng.normal(mean, deviation, (48, 48))
        return absorbed(tray(seed)[0], water[..., None]), water

    model = train(*moist(0, 10, 3), target="water", validate=False).model
    for mean in (3, 17):
        assert np.nanmean(predict(moist(1, mean, 1)[0], model).values) == pytest.approx(mean, abs=1)


def test_a_little_more_noise_is_neither_another_sensor_nor_novel(class_model):
    result = classify(CUBE + np.random.default_rng(0).normal(0, 30, CUBE.shape), class_model)
    assert result.classes[TEST].all()
    assert (result.summary.corrected, result.summary.fallback) == ("nothing", False)
    assert (result.classes == TRUTH)[TEST].mean() > 0.8


def test_a_few_wild_values_change_nothing_else(class_model):
    cube = CUBE.copy()
    cube[:12, :, 50] = 1e9
    result = classify(cube, class_model)
    assert result.summary.corrected == "nothing"
    assert (result.classes == TRUTH)[20:][TEST[20:]].mean() > 0.98

"""Several fits on cubes that stay open."""

import os

import numpy as np
import pytest
from scenes import make_scene

from hsi_rvm import Dataset, HsiRvmError, classify, defaults, open_cube, train
from scripts.common.sample_files import write_tiff


def fit(cube, labels, **settings):
    return train(cube, labels, validate=False, **settings).model


def probabilities(cube, model, **options):
    return classify(cube, model, probabilities=True, **options).probabilities


def with_square(labels, truth, top, left, side=4):
    more = labels.copy()
    square = np.s_[top : top + side, left : left + side]
    more[square] = truth[square]
    return more


def test_a_refit_reads_only_around_the_new_polygon(windows_read):
    scene = make_scene(700, 600, bands=10, field=50)
    labels = scene.sparse * (np.random.default_rng(0).random(scene.truth.shape) < 0.02)
    dataset = Dataset(scene.cube)
    halo = fit(dataset, labels).halo
    windows_read.clear()
    fit(dataset, with_square(labels, scene.truth, 410, 310))
    assert windows_read
    reach = 2 * halo
    for top, bottom, left, right in windows_read:
        assert 410 - reach <= top < bottom <= 414 + reach
        assert 310 - reach <= left < right <= 314 + reach

    windows_read.clear()
    fewer_and_relabelled = np.where(labels == 9, 0, np.where(labels == 5, 1, labels))
    train(dataset, fewer_and_relabelled)
    assert not windows_read


@pytest.mark.parametrize("most_tested", [12_000, 60])
def test_a_refit_gives_the_model_of_a_first_fit(scene, most_tested, monkeypatch):
    monkeypatch.setattr(defaults, "LARGE_SAMPLE", most_tested)
    monkeypatch.setattr(defaults, "LABELLED_ROWS", most_tested // 2)
    more = with_square(scene.sparse, scene.truth, 20, 35)
    dataset = Dataset(scene.cube)
    fit(dataset, scene.sparse * (scene.truth != 2))
    models = fit(dataset, more), fit(scene.cube, more)
    np.testing.assert_array_equal(*(probabilities(scene.cube, model) for model in models))


@pytest.mark.parametrize(
    "settings", [{"seed": 3}, {"drop_bands": "1-6"}, {"preset": "spectral"}, {"fractions": True}]
)
def test_other_settings_are_not_served_from_an_earlier_fit(scene, settings):
    dataset = Dataset(scene.cube)
    fit(dataset, scene.sparse)
    models = [fit(cube, scene.sparse, **settings) for cube in (dataset, scene.cube)]
    np.testing.assert_equal(*(model.match(scene.cube).predict() for model in models))


def test_a_layer_counts_though_it_was_level_at_the_first_labels(scene):
    rng = np.random.default_rng(0)
    is_tall = (rng.random(scene.truth.shape) < 0.5) & (np.arange(90) >= 45)
    height = 20.0 * is_tall
    truth = np.where(is_tall, 7, scene.truth)
    dataset = Dataset(scene.cube, layer=height)
    fit(dataset, scene.sparse * (np.arange(90) < 40))
    model = fit(dataset, truth * (scene.sparse > 0))
    found = classify(scene.cube, model, layer=height).classes
    assert np.mean((found == 7) == is_tall) > 0.99


def test_several_cubes_take_their_labels_from_scenes(scene):
    halves = np.s_[:35], np.s_[35:]
    labels = [{"labels": scene.sparse[half]} for half in halves]
    whole = [each | {"cube": scene.cube[half]} for each, half in zip(labels, halves, strict=True)]
    dataset = Dataset(*(scene.cube[half] for half in halves))
    models = fit(dataset, None, scenes=labels), fit(None, None, scenes=whole)
    np.testing.assert_array_equal(*(probabilities(scene.cube, model) for model in models))
    with pytest.raises(HsiRvmError, match="2 cubes"):
        fit(dataset, scene.sparse[:35])


def test_options_for_opening_belong_to_the_dataset(scene):
    mask = np.ones_like(scene.truth)
    mask[:20] = 0
    with pytest.raises(HsiRvmError, match="mask"):
        fit(Dataset(scene.cube), scene.sparse, mask=mask)
    for dataset in (Dataset(scene.cube, mask=mask), Dataset(open_cube(scene.cube, mask=mask))):
        counts = fit(dataset, scene.sparse, preset="paper").origin["training_pixels"]
        assert sum(counts) == np.count_nonzero(scene.sparse[20:])


def test_a_file_that_has_changed_is_refused(scene):
    dataset = Dataset(write_tiff("cube.tif", scene.cube))
    fit(dataset, scene.sparse, preset="paper")
    write_tiff("cube.tif", scene.cube[::-1])
    os.utime("cube.tif", (0, 0))
    with pytest.raises(HsiRvmError, match="changed since it was opened"):
        fit(dataset, scene.sparse, preset="paper")


def test_a_runs_config_asks_for_all_that_its_dataset_was_opened_with(scene):
    cube = write_tiff("cube.tif", scene.cube)
    options = {"mask": write_tiff("mask.tif", (scene.truth != 9).astype("u1")), "nodata": 0}
    dataset = Dataset(cube, **options)
    first = fit(dataset, write_tiff("labels.tif", scene.sparse), preset="paper", output="run")
    with pytest.raises(HsiRvmError, match="mask and nodata"):
        train(cube, config="run/config.toml")
    for again in (
        train(dataset, config="run/config.toml"),
        train(cube, config="run/config.toml", **options),
    ):
        np.testing.assert_array_equal(probabilities(cube, again.model), probabilities(cube, first))


def test_a_table_takes_its_labels_as_a_list(scene):
    names = np.where(scene.truth[0] == 1, "water", "soil").tolist()
    assert fit(Dataset(scene.cube[0]), names, preset="paper").names == ["soil", "water"]


def test_a_dataset_in_the_wrong_place_is_named(scene, model):
    for function in (lambda cube: classify(cube, model), model.match):
        with pytest.raises(HsiRvmError, match=r"dataset\.cubes\[0\]"):
            function(Dataset(scene.cube))
    with pytest.raises(HsiRvmError, match="one by one"):
        Dataset(["a.tif", "b.tif"])


def test_a_layer_that_is_level_at_every_label_is_ignored(scene):
    labels = scene.sparse * (np.arange(90) < 40)
    level = np.zeros(scene.truth.shape)
    model = fit(Dataset(scene.cube, layer=level), labels)
    towering = level + 3000 * (np.arange(90) >= 45)
    np.testing.assert_array_equal(
        probabilities(scene.cube, model, layer=towering),
        probabilities(scene.cube, model, layer=level),
    )

"""The accuracy that `train` states: what it is measured on, and when none is stated."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenes import EASY, make_scene, read_raster

from hsi_rvm import classify, open_cube, suggest, train
from hsi_rvm.dataset import examples as examples_module
from hsi_rvm.io.csv_files import write_columns, write_csv
from hsi_rvm.model.store import fingerprint
from hsi_rvm.progress import silent
from hsi_rvm.workflows.train import protocols, validation
from hsi_rvm.workflows.train.inputs import open_inputs
from hsi_rvm.workflows.train.settings import RunSettings
from scripts.common.sample_files import write_tiff


def fitted(scene, labels, **settings):
    inputs = open_inputs(RunSettings.of({"cube": scene.cube, "labels": labels, **settings}))
    return inputs.task, inputs.task.examples(inputs.dataset, [], inputs.labels, None, silent)


def test_a_folds_test_labels_cannot_change_its_model(scene):
    task, examples = fitted(scene, scene.sparse)
    training = examples.training
    protocol = protocols.choose_protocol(task, examples, None)
    fold = protocol.folds[0]
    wrong = training.samples.target.copy()
    wrong[fold.test] = np.roll(wrong[fold.test], 1) + 100
    changed = replace(training, samples=replace(training.samples, target=wrong))
    one = validation.run_fold(task, examples, protocol, 0, None)
    other = validation.run_fold(task, replace(examples, training=changed), protocol, 0, None)
    assert (one.samples.target != other.samples.target).all()
    np.testing.assert_array_equal(one.confidence, other.confidence)
    # Nor do the features that the folds share depend on what any label says.
    relabelled = fitted(scene, np.where(scene.sparse, scene.sparse % 2 + 1, 0))[1].training
    np.testing.assert_array_equal(relabelled.table.store, training.table.store)
    np.testing.assert_array_equal(relabelled.table.neighbours, training.table.neighbours)
    np.testing.assert_array_equal(relabelled.unlabelled, training.unlabelled)


def test_a_random_splits_test_labels_cannot_change_its_model(scene, monkeypatch):
    splits, draw = [], examples_module.random_split
    monkeypatch.setattr(
        examples_module, "random_split", lambda *a: splits.append(draw(*a)) or splits[-1]
    )
    first = train(scene.cube, scene.truth, split={"fraction": 0.05})
    wrong = scene.truth.copy()
    wrong.flat[splits[-1].test] = np.roll(wrong.flat[splits[-1].test], 20)
    monkeypatch.setattr(examples_module, "random_split", lambda *_: splits.pop(0))
    second = train(scene.cube, wrong, split={"fraction": 0.05})
    assert len({fingerprint(replace(each.model, origin={})) for each in (first, second)}) == 1
    assert second.metrics["overall_accuracy"] < 0.5 < first.metrics["overall_accuracy"]


def test_predictions_in_memory_agree_with_the_map(scene):
    task, examples = fitted(
        scene, scene.sparse, context={"mix": [1, 1, 0, 0]}, teacher={"gamma": 3}
    )
    model = task.fit_model(examples, {}, None, silent)
    samples = examples.training.samples
    planes = model.head.on_table(examples.training.table, examples.training.ids)
    mapped = classify(scene.cube, model, probabilities=True).probabilities
    assert model.head.blend.weights[:, 1:3].sum(axis=1).min() > 0.2
    assert np.abs(mapped[samples.row, samples.col] - planes["probabilities"].T).mean() < 0.01


class Counting:
    def __init__(self, reader):
        self.reader, self.pixels = reader, []

    def strips(self, windows):
        for strip in self.reader.strips(windows):
            self.pixels.append(strip.stored[..., 0].size)
            yield strip


@pytest.mark.parametrize("split", [{}, {"fraction": 0.5}])
def test_training_passes_over_the_cube_three_times(scene, split):
    cube = open_cube(scene.cube)
    reader = Counting(cube.reader)
    run = train(replace(cube, reader=reader), scene.sparse, output="run", split=split)
    assert "overall_accuracy" in run.metrics
    assert sum(reader.pixels) <= 3 * scene.truth.size + 2 * 90  # and a line for each signature


def test_one_polygon_a_class_gives_no_figure(run):
    noise, drawn = np.random.default_rng(0).normal(5, 1, (60, 60, 12)), np.zeros((60, 60), np.uint8)
    for id_, (row, col) in enumerate([(5, 5), (5, 40), (40, 5), (40, 40)], 1):
        drawn[row : row + 15, col : col + 15] = id_
    printed = run(
        "train", write_tiff("x.tif", noise), "--labels", write_tiff("y.tif", drawn)
    ).stdout
    assert "Overall accuracy" not in printed
    assert "Label another" in printed and "Class 1; Class 2; Class 3; Class 4" in printed


def test_a_class_of_one_group_is_not_tested(scene):
    labels = scene.sparse * (scene.sparse != 9)
    row, col = np.argwhere(scene.truth == 9)[0]
    labels[row : row + 12, col : col + 3] = 9
    metrics = train(scene.cube, labels, output="run").metrics
    assert metrics["untested_classes"] == ["Class 9"]
    assert (metrics["classes"][3]["training_groups"], metrics["classes"][3]["test_pixels"]) == (
        1,
        0,
    )
    assert 0.5 < metrics["applicable_share"] <= 1
    assert "Area of applicability" in Path("run/report.html").read_text(encoding="utf-8")


def test_the_figure_applies_to_little_of_a_map_that_is_mostly_other_ground():
    scene = make_scene(60, 120, ids=range(1, 9), noise=60)
    labels = scene.truth * (scene.truth < 3) * (np.random.default_rng(0).random((60, 120)) < 0.1)
    share = train(scene.cube, labels).metrics["applicable_share"]
    assert share == pytest.approx((scene.truth < 3).mean(), abs=0.06)


def test_test_labels_change_nothing_in_the_model(scene):
    wrong = np.where(scene.truth == 1, 77, 1)
    for name, test_labels in (("a", scene.truth), ("b", wrong)):
        train(scene.cube, scene.sparse, test_labels=test_labels, output=name)
    train(scene.cube, scene.sparse, output="c", jobs=1)
    train(scene.cube, scene.sparse, output="other", seed=1, validate=False)
    a, b, c, other = (Path(name, "model.npz").read_bytes() for name in ("a", "b", "c", "other"))
    assert a == b == c != other


def test_labels_alone_are_validated_on_held_out_regions():
    metrics = train(EASY.cube, EASY.truth, preset="paper").metrics
    assert "held-out regions" in metrics["protocol"]
    assert metrics["training_pixels"] == EASY.truth.size
    assert metrics["overall_accuracy"] > 0.95
    blocks = train(EASY.cube, EASY.truth, preset="paper", split={"block_size": 10}).metrics
    assert blocks["test_pixels_beside_training"] == 0


def test_validation_exposes_labels_that_only_position_explains():
    cube = make_scene(96, 96, ids=range(1, 65), field=12, noise=20).cube
    classes = np.random.default_rng(0).integers(1, 3, (8, 8))
    labels = np.kron(classes, np.pad(np.ones((4, 4), int), 4))
    assert train(cube, labels).metrics["overall_accuracy"] < 0.75


def test_tiny_classes_train_and_are_reported_untested(run):
    labels = EASY.sparse.astype(np.uint16) * (EASY.sparse != 9)
    labels[tuple(np.argwhere(EASY.truth == 9)[0])] = 900
    output = run("train", write_tiff("x.tif", EASY.cube), "--labels", write_tiff("y.tif", labels))
    assert re.search("Not tested +Class 900", output.stdout)
    assert (read_raster("run/map.tif")[EASY.truth == 9] == 900).mean() > 0.5


def test_suggested_points_train_and_do_not_test(scene):
    cube = write_tiff("cube.tif", scene.cube)
    model = train(cube, scene.sparse, validate=False).model
    points = suggest(cube, model, 25, labels=scene.sparse)
    answers = scene.truth[points["row"], points["col"]]
    write_columns(Path("next.csv"), {"class": answers, **points})
    run = train(cube, [scene.sparse, "next.csv"])
    assert run.metrics["training_pixels"] == np.count_nonzero(scene.sparse) + 25
    assert scene.sparse[run.held_out["row"], run.held_out["col"]].all()
    assert "25 suggested points train" in run.metrics["protocol"]
    assert "all labels are suggested" in train(cube, "next.csv").metrics["protocol"]


@pytest.mark.parametrize("first", [False, True])
def test_a_scene_with_test_labels_alone_is_tested_as_classify_would_map_it(scene, first):
    other = make_scene(45, 60, seed=1)
    scenes = [
        {"cube": scene.cube, "labels": scene.sparse},
        {"cube": other.cube * 0.5, "test_labels": other.truth},
    ]
    run = train(scenes=scenes[::-1] if first else scenes, output="run")
    alone = train(scene.cube, scene.sparse, validate=False).model
    assert fingerprint(run.model) == fingerprint(alone)
    mapped = classify(other.cube * 0.5, alone).classes
    np.testing.assert_array_equal(read_raster("run/map.tif" if first else "run/map_2.tif"), mapped)
    assert run.metrics["overall_accuracy"] == np.mean((mapped == other.truth)[mapped > 0])
    assert set(run.held_out["scene"]) == {0 if first else 1}


def test_the_groups_shown_are_those_behind_each_interval(run):
    labels = EASY.truth.copy()
    labels[30:33, 30:40] = 77
    cube = np.where(labels[..., None] == 77, EASY.cube[..., ::-1], EASY.cube)
    found = train(cube, labels, split={"fraction": 0.2}, preset="paper")
    columns = found.report.columns()
    for entry, groups, text in zip(
        found.metrics["classes"], columns["Test groups"], columns["Producer's %"], strict=True
    ):
        behind = np.unique(found.held_out["group"][found.held_out["label_id"] == entry["id"]])
        assert entry["test_groups"] == int(groups) == len(behind)
        assert ("too few groups" in text) == ("producers_accuracy_interval" not in entry)
        assert ("too few groups" in text) == (entry["id"] == 77)


def test_a_table_that_is_its_own_test_does_not_train(scene):
    for name, row in (("seen.csv", 3), ("new.csv", 40)):
        rows = zip(scene.truth[row], *scene.cube[row].T, strict=True)
        write_csv(Path(name), [["class", *scene.wavelengths], *rows])
    metrics = train(
        scenes=[{"cube": "seen.csv"}, {"cube": "new.csv", "test_labels": "new.csv"}]
    ).metrics
    assert metrics["training_pixels"] == 90 >= metrics["test_pixels"] > 80
    as_library = train("seen.csv", test_labels="new.csv").metrics
    assert as_library["overall_accuracy"] == metrics["overall_accuracy"]

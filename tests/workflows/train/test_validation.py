"""The accuracy that `train` states: what it is measured on, and when none is stated."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenes import EASY, make_scene, read_raster

from hsi_rvm import classify, open_cube, train
from hsi_rvm.dataset import examples as examples_module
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
    fold = protocols.choose_protocol(task, examples, None).folds[0]
    wrong = training.samples.target.copy()
    wrong[fold.test] = np.roll(wrong[fold.test], 1) + 100
    changed = replace(training, samples=replace(training.samples, target=wrong))
    one = validation.run_fold(task, examples, fold, None)
    other = validation.run_fold(task, replace(examples, training=changed), fold, None)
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
    assert sum(reader.pixels) <= 3 * scene.truth.size


def test_one_polygon_a_class_gives_no_figure(run):
    noise, drawn = np.random.default_rng(0).normal(5, 1, (60, 60, 12)), np.zeros((60, 60), np.uint8)
    for id_, (row, col) in enumerate([(5, 5), (5, 40), (40, 5), (40, 40)], 1):
        drawn[row : row + 15, col : col + 15] = id_
    printed = run(
        "train", write_tiff("x.tif", noise), "--labels", write_tiff("y.tif", drawn)
    ).stdout
    assert "Overall accuracy" not in printed
    assert "Label another region" in printed and "Class 1; Class 2; Class 3; Class 4" in printed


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

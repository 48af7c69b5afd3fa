"""Testing models: those of the folds in memory, and the saved one on its own map."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, pair_numbers
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.splits import distances
from hsi_rvm.dataset.examples import Examples, SampleKind
from hsi_rvm.dataset.ground import Grounds
from hsi_rvm.dataset.grouping import in_groups
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.model.head import Planes
from hsi_rvm.progress import Progress, part_of, silent
from hsi_rvm.regions import squares
from hsi_rvm.tasks.task import Task
from hsi_rvm.workflows.train.inputs import Inputs
from hsi_rvm.workflows.train.matching import Matched
from hsi_rvm.workflows.train.protocols import Protocol, choose_protocol


def run_fold(
    task: Task,
    examples: Examples,
    protocol: Protocol,
    number: int,
    jobs: int | None,
    progress: Progress = silent,
) -> Outcome:
    train, test = protocol.folds[number]
    grouped = protocol.grouped
    assert grouped is not None
    head = task.fit_head(examples, train, jobs, progress)
    ids = np.unique(grouped.target[train])
    unseen = examples.training.take(test)
    samples = replace(unseen.samples, group=grouped.group[test])
    planes = head.on_table(unseen.table, ids)
    outcome = task.outcome(samples, planes, ids, head.novelty.max_novelty)
    distance = distances(grouped.take(test), grouped.take(train))
    return replace(outcome, distance=distance, fold=np.full(len(test), number))


class FoldTest:
    """Cross-validation. It is over once it is made, and needs nothing of the maps."""

    def __init__(
        self,
        task: Task,
        examples: Examples,
        protocol: Protocol,
        jobs: int | None,
        progress: Progress,
    ) -> None:
        self.protocol = protocol
        self.scenes = examples.scenes.scenes
        self.labelled = examples.training.samples
        self._outcomes = []
        count = len(protocol.folds)
        for number in range(count):
            step = part_of(progress, "Validating", number / count, (number + 1) / count)
            self._outcomes.append(run_fold(task, examples, protocol, number, jobs, step))

    def sinks(self, scene: int) -> list[tuple[str, Write]]:
        return []

    def outcome(self) -> Outcome | None:
        return Outcome.joined(self._outcomes) if self._outcomes else None


class MapTest:
    """What the saved model makes of the test samples: in its maps, or else in the scenes."""

    def __init__(
        self,
        task: Task,
        examples: Examples,
        protocol: Protocol,
        matched: Sequence[Matched],
        jobs: int | None,
    ) -> None:
        assert protocol.test is not None
        self.protocol = protocol
        self.scenes = [each.scene for each in matched]
        self._task = task
        self._matched = matched
        self._jobs = jobs
        grounds = Grounds([scene.grid for scene in self.scenes], examples.labels.grounds)
        grouping = in_groups(protocol.test, grounds)
        self.labelled = grouping.samples
        self._samples = self.labelled
        if task.config.split.is_random:
            # No field is new to the model, so only pixels near each other err together.
            square = squares(grouping.on_ground, defaults.TILE_SIDE)
            tiles = pair_numbers(self._samples.group, square)
            self._samples = replace(self._samples, group=tiles)
        self._distance = None
        if examples.kind != SampleKind.MIXTURE:
            trained_on = grounds.common(examples.training.samples)
            self._distance = distances(grouping.on_ground, trained_on)
        self._unmapped = set(np.unique(self._samples.scene).tolist())
        self._rows: list[Array] = []
        self._outcomes: list[Outcome] = []

    def sinks(self, scene: int) -> list[tuple[str, Write]]:
        """For the blocks of this scene's map, by product."""
        if scene not in self._unmapped:
            return []
        self._unmapped.remove(scene)
        own = np.flatnonzero(self._samples.scene == scene)
        rows = self._samples.row[own]
        cols = self._samples.col[own]
        products = self._matched[scene].predictor.products
        planes: Planes = {}  # of one block, until it has given every product

        def write(name: str, window: Window, block: Array) -> None:
            held = window.holds(rows, cols)
            planes[name] = block[:, *window.local(rows[held], cols[held])].astype(float)
            if len(planes) == len(products):
                self._note(scene, own[held], planes)
                planes.clear()

        return [(name, partial(write, name)) for name in products]

    def outcome(self) -> Outcome:
        """Scenes that were not mapped are read now."""
        while self._unmapped:
            scene = self._unmapped.pop()
            predictor = self._matched[scene].predictor
            own = np.flatnonzero(self._samples.scene == scene)
            samples = self._samples.take(own)
            valid, found = self.scenes[scene].predictions_at(predictor, samples, self._jobs)
            planes = {name: np.where(valid, found[name], np.nan) for name in predictor.products}
            self._note(scene, own, planes)
        outcome = Outcome.joined(self._outcomes).take(np.argsort(np.concatenate(self._rows)))
        return replace(outcome, distance=self._distance, fold=np.zeros(len(self._samples), int))

    def _note(self, scene: int, rows: Array, planes: Planes) -> None:
        predictor = self._matched[scene].predictor
        limit = predictor.head.novelty.max_novelty
        samples = self._samples.take(rows)
        self._rows.append(rows)
        self._outcomes.append(self._task.outcome(samples, planes, predictor.ids, limit))


Validation = FoldTest | MapTest


def start_validation(
    inputs: Inputs,
    examples: Examples,
    matched: Sequence[Matched],
    jobs: int | None,
    progress: Progress,
) -> Validation:
    protocol = choose_protocol(inputs.task, examples, inputs.test_labels)
    if protocol.test is None:
        return FoldTest(inputs.task, examples, protocol, jobs, progress)
    return MapTest(inputs.task, examples, protocol, matched, jobs)

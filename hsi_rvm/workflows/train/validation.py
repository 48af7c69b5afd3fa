"""Testing models: those of the folds in memory, and the saved one on its own map."""

from functools import partial

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.splits import Fold, distances
from hsi_rvm.dataset.examples import Examples
from hsi_rvm.dataset.ground import in_groups
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.model.head import NOVELTY
from hsi_rvm.model.model import Model
from hsi_rvm.progress import Progress, part_of, silent
from hsi_rvm.tasks.task import Task
from hsi_rvm.workflows.train.inputs import Inputs
from hsi_rvm.workflows.train.protocols import Protocol, choose_protocol


def run_fold(
    task: Task, examples: Examples, fold: Fold, jobs: int | None, progress: Progress = silent
) -> Outcome:
    head = task.fit_head(examples, fold.train, jobs, progress)
    ids = np.unique(examples.training.samples.target[fold.train])
    unseen = examples.training.take(fold.test)
    distance = distances(
        examples.on_common_ground.take(fold.test), examples.on_common_ground.take(fold.train)
    )
    planes = head.on_table(unseen.table, ids)
    is_mapped = planes["novelty"][0] <= head.novelty.max_novelty
    return task.outcome(unseen.samples, planes, is_mapped, distance)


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
        self._outcomes = []
        count = len(protocol.folds)
        for number, fold in enumerate(protocol.folds):
            step = part_of(progress, "Validating", number / count, (number + 1) / count)
            self._outcomes.append(run_fold(task, examples, fold, jobs, step))

    def sinks(self, scene: int) -> list[tuple[str, Write]]:
        return []

    def outcome(self) -> Outcome | None:
        return Outcome.joined(self._outcomes) if self._outcomes else None


class MapTest:
    """What the saved model makes of the test samples: in its maps, or else in the scenes."""

    def __init__(
        self, task: Task, examples: Examples, protocol: Protocol, model: Model, jobs: int | None
    ) -> None:
        assert protocol.test is not None
        self.protocol = protocol
        self._task = task
        self._scenes = examples.scenes
        self._predictor = model.predictor
        self._jobs = jobs
        self._samples, ground = in_groups(protocol.test, examples.scenes.grids)
        self._distance = distances(ground, examples.on_common_ground)
        self._found = {
            product.name: np.full((len(product.band_names), len(self._samples)), np.nan)
            for product in (*self._predictor.main_products, NOVELTY)
        }
        self._unmapped = set(np.unique(self._samples.scene).tolist())

    def sinks(self, scene: int) -> list[tuple[str, Write]]:
        """For the blocks of this scene's map, by product."""
        own = np.flatnonzero(self._samples.scene == scene)
        rows = self._samples.row[own]
        cols = self._samples.col[own]
        self._unmapped.discard(scene)

        def write(name: str, window: Window, block: Array) -> None:
            held = window.holds(rows, cols)
            self._found[name][:, own[held]] = block[:, *window.local(rows[held], cols[held])]

        return [(name, partial(write, name)) for name in self._found]

    def outcome(self) -> Outcome:
        """Scenes that were not mapped are read now."""
        for scene in self._unmapped:
            own = self._samples.scene == scene
            samples = self._samples.take(own)
            valid, planes = self._scenes[scene].predictions_at(self._predictor, samples, self._jobs)
            for name, found in self._found.items():
                found[:, own] = np.where(valid, planes[name], np.nan)
        is_mapped = self._found["novelty"][0] <= self._predictor.head.novelty.max_novelty
        return self._task.outcome(self._samples, self._found, is_mapped, self._distance)


Validation = FoldTest | MapTest


def start_validation(
    inputs: Inputs, examples: Examples, model: Model, jobs: int | None, progress: Progress
) -> Validation:
    protocol = choose_protocol(inputs.task, examples, inputs.test_labels)
    if protocol.test is None:
        return FoldTest(inputs.task, examples, protocol, jobs, progress)
    return MapTest(inputs.task, examples, protocol, model, jobs)

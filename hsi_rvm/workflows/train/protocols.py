"""Which labels measure a model's accuracy, and the words that say so."""

from dataclasses import dataclass, field, replace

import numpy as np

from hsi_rvm.assess.splits import Fold, group_folds
from hsi_rvm.config import Config
from hsi_rvm.dataset.examples import Examples, SampleKind
from hsi_rvm.dataset.ground import SAME_LABELS
from hsi_rvm.dataset.grouping import NAMED_GROUPS
from hsi_rvm.io.labels.labels import Labels
from hsi_rvm.regions import squares
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Protocol:
    description: str
    test: Samples | None = None  # tests the saved model
    folds: list[Fold] = field(default_factory=list)  # each trains and tests a model of its own
    grouped: Samples | None = None  # that the folds number, on common ground


def _random_split(task: Task, spare: Samples) -> Protocol:
    size = task.describe_split()
    tested = spare.take(~spare.suggested)
    if not len(tested):
        return Protocol(f"not validated: training on {size} left no pixel to test")
    seed = task.config.seed
    return Protocol(f"random pixels: {size} trains, the rest test (seed {seed})", tested)


def _held_out_units(config: Config, examples: Examples) -> str:
    if examples.kind == SampleKind.MIXTURE:
        return "synthetic mixtures"
    fields = (scene.group_field for scene in (config, *config.scenes))
    named = f"'{next(filter(None, fields), '')}' groups"
    grouping = examples.grouping
    others = [named if unit == NAMED_GROUPS else unit for unit in grouping.other_units]
    by_place = grouping.place_units
    if by_place and config.split.block_size:
        by_place = [f"{config.split.block_size}-pixel blocks"]
    return " and ".join(others + by_place)


def _describe_folds(config: Config, examples: Examples, folds: int, units: str) -> str:
    clauses = [f"{folds}-fold cross-validation on held-out {units} (seed {config.seed})"]
    if examples.kind != SampleKind.PIXEL:
        clauses.append("a table may flatter a map")
    elif config.split.buffer:
        clauses.append(f"no pixel within {config.split.buffer} of a training pixel is tested")
    if not examples.testable.all():
        clauses.append(f"a random {examples.testable.mean():.0%} of the labels are tested")
    suggested = examples.training.samples.suggested.sum()
    if suggested:
        clauses.append(f"{suggested:,} suggested points train, and do not test")
    clauses.append("the saved model uses all labels")
    return "; ".join(clauses)


def _cross_validation(task: Task, examples: Examples) -> Protocol:
    config = task.config
    split = config.split
    held = examples.grouping.on_ground
    if held.suggested.all():
        return Protocol(
            "not validated: all labels are suggested points, which were chosen for being hard. "
            "Add some others"
        )
    if split.block_size:
        blocks = held.group.max() + 1 + squares(held, split.block_size)
        held = replace(held, group=np.where(examples.grouping.by_place, blocks, held.group))
    folds = []
    for train, test in group_folds(held, split.folds, config.seed, split.buffer):
        testable = test[examples.testable[test]]
        if len(testable):
            folds.append(Fold(train, testable))
    units = _held_out_units(config, examples)
    reason = task.why_untestable(held, folds, examples.labels.legend, units)
    if reason is None:
        return Protocol(_describe_folds(config, examples, len(folds), units), None, folds, held)
    if split.block_size or split.buffer > 1:
        reason += ". Or lower split.block_size or split.buffer"
    if any(name.startswith(SAME_LABELS) for name in examples.labels.grounds.values()):
        reason += ". Scans with the same labels are one ground, unless each names its own `ground`"
    return Protocol(f"not validated: {reason}")


def choose_protocol(task: Task, examples: Examples, test_labels: Labels | None) -> Protocol:
    if test_labels:
        return Protocol("given test labels", test_labels.samples)
    if task.config.split.is_random:
        return _random_split(task, examples.spare)
    if task.config.cross_validate:
        return _cross_validation(task, examples)
    return Protocol("not validated")

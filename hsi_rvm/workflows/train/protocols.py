"""Which labels measure a model's accuracy, and the words that say so."""

from dataclasses import dataclass, field, replace

from hsi_rvm.assess.splits import Fold, group_folds
from hsi_rvm.config import Config
from hsi_rvm.dataset.examples import Examples, SampleKind
from hsi_rvm.io.labels.labels import Labels
from hsi_rvm.regions import squares
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Protocol:
    description: str
    test: Samples | None = None  # tests the saved model
    folds: list[Fold] = field(default_factory=list)  # each trains and tests a model of its own


def _random_split(task: Task, spare: Samples) -> Protocol:
    size = task.describe_split()
    if not len(spare):
        return Protocol(f"not validated: training on {size} left no pixel to test")
    return Protocol(f"random pixels: {size} trains, the rest test (seed {task.config.seed})", spare)


def _held_out_unit(config: Config, kind: SampleKind) -> str:
    if config.split.block_size:
        return f"{config.split.block_size}-pixel block"
    for scene in (config, *config.scenes):
        if scene.group_field:
            return f"'{scene.group_field}' group"
    return kind.value


def _cross_validation(task: Task, examples: Examples) -> Protocol:
    config = task.config
    split = config.split
    held = examples.on_common_ground
    if split.block_size:
        held = replace(held, group=squares(held, split.block_size))
    any_class = bool(split.block_size)
    folds = []
    for train, test in group_folds(held, split.folds, config.seed, split.buffer, any_class):
        testable = test[examples.testable[test]]
        if len(testable):
            folds.append(Fold(train, testable))
    unit = _held_out_unit(config, examples.kind)
    reason = task.why_untestable(held, folds, examples.labels.legend, unit)
    if reason:
        return Protocol(f"not validated: {reason}")

    words = f"{split.folds}-fold cross-validation on held-out {unit}s"
    if not examples.testable.all():
        words += f", of which a random {examples.testable.mean():.0%} is tested"
    if examples.kind == SampleKind.PIXEL:
        words += f", with a buffer of {split.buffer}"
    else:
        words += ", which may flatter a map"
    return Protocol(f"{words} (seed {config.seed}); the saved model uses all labels", folds=folds)


def choose_protocol(task: Task, examples: Examples, test_labels: Labels | None) -> Protocol:
    if test_labels:
        return Protocol("given test labels", test_labels.samples)
    if task.config.split.is_random:
        return _random_split(task, examples.spare)
    if task.config.cross_validate:
        return _cross_validation(task, examples)
    return Protocol("not validated")

"""Which labels train the saved model, and which measure its accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.assess.splits import Fold, group_folds, random_split, strata
from hsi_rvm.config import Config
from hsi_rvm.errors import ConfigError
from hsi_rvm.legend import Legend
from hsi_rvm.regions import squares
from hsi_rvm.samples import Samples

_FEWEST_VALUE_GROUPS = 4  # with fewer, a fold would learn from one or two values


@dataclass(frozen=True, eq=False)
class Protocol:
    description: str
    test: Samples | None = None  # tests the saved model
    folds: list[Fold] = field(default_factory=list)  # each trains and tests a model of its own


def is_random(config: Config) -> bool:
    return bool(config.split.fraction or config.split.per_class)


def training_rows(labelled: Samples, config: Config, usable: Array | None = None) -> Array:
    """The samples that train. Until it is known which are `usable`, there are some to spare."""
    if not is_random(config):
        return np.arange(len(labelled)) if usable is None else np.flatnonzero(usable)
    count = (config.split.per_class or 0) * (2 if usable is None else 1)
    return random_split(labelled, config.seed, config.split.fraction or 0, count, usable).train


def check_protocol(config: Config, has_test_labels: bool) -> None:
    if has_test_labels and config.split.given:
        raise ConfigError(f"Give test labels or split.{config.split.given[0]}, not both.")


def random_protocol(rest: Samples, config: Config) -> Protocol:
    fraction, count = config.split.fraction or 0, config.split.per_class
    size = f"{count} a class" if count else f"{fraction * 100:g}% of each class"
    if rest.has_values:
        size = f"a sample of {count or format(fraction, '.1%')}"
    if not len(rest):
        return Protocol(f"not validated: training on {size} left no pixel to test")
    return Protocol(f"random pixels: {size} trains, the rest test (seed {config.seed})", rest)


def _too_little(samples: Samples, folds: Sequence[Fold], legend: Legend, unit: str) -> str | None:
    """Why no figure can be stated, unless half of the classes and of the labels can be tested."""
    if samples.has_values:
        enough = folds and len(np.unique(samples.group)) >= _FEWEST_VALUE_GROUPS
        return (
            None
            if enough
            else f"it takes {_FEWEST_VALUE_GROUPS} or more {unit}s, apart from each other"
        )
    classes = strata(samples)
    tested = np.isin(
        np.arange(classes.max() + 1), [c for fold in folds for c in np.unique(classes[fold.test])]
    )
    if tested.sum() >= min(2, len(tested)) and min(tested.mean(), tested[classes].mean()) >= 0.5:
        return None
    lacking = ~tested | (groups_per_class(samples) < 2)
    names = legend.completed(np.unique(samples.target)[lacking]).names.values()
    return (
        f"only {tested.sum()} of {len(tested)} classes have a separate {unit} to test on. Label "
        f"another {unit}, apart from the first, of each of these: {'; '.join(names)}"
    )


def _stated_unit(config: Config) -> str | None:
    """What is held out, if the settings say."""
    if side := config.split.block_size:
        return f"{side}-pixel block"
    fields = (scene.group_field for scene in (config, *config.scenes))
    return next((f"'{field}' group" for field in fields if field), None)


def cross_validation(
    ground: Samples, testable: Array, legend: Legend, unit_of_table: str | None, config: Config
) -> Protocol:
    """`ground` is the training samples in their independent groups, on common ground.

    `unit_of_table` says what the samples are, if they lie in no image.
    """
    if not config.cross_validate:
        return Protocol("not validated")
    split, side = config.split, config.split.block_size
    held = replace(ground, group=squares(ground, side)) if side else ground
    unit = _stated_unit(config) or unit_of_table or "region"
    folds = group_folds(held, split.folds, config.seed, split.buffer, any_class=bool(side))
    folds = [Fold(train, test[testable[test]]) for train, test in folds if testable[test].any()]
    if reason := _too_little(held, folds, legend, unit):
        return Protocol(f"not validated: {reason}")
    sample = "" if testable.all() else f", of which a random {testable.mean():.0%} is tested"
    caveat = (
        f", with a buffer of {split.buffer}"
        if unit_of_table is None
        else ", which may flatter a map"
    )
    return Protocol(
        f"{split.folds}-fold cross-validation on held-out {unit}s{sample}{caveat} "
        f"(seed {config.seed}); the saved model uses all labels",
        folds=folds,
    )

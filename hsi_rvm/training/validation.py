"""Which labels train the saved model, and how its accuracy is then measured."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from hsi_rvm.assess.assessment import Outcome
from hsi_rvm.assess.splits import Fold, Pixels, distances, random_split, spatial_folds
from hsi_rvm.config import Config
from hsi_rvm.errors import ConfigError
from hsi_rvm.legend import Legend
from hsi_rvm.model.blocks import probabilities_at
from hsi_rvm.model.model import Model
from hsi_rvm.progress import Progress
from hsi_rvm.training.recipe import fit_model
from hsi_rvm.training.scenes import Scenes


@dataclass(frozen=True)
class Protocol:
    description: str
    train: Pixels
    test: Pixels | None = None  # tests the saved model
    folds: list[Fold] = field(default_factory=list)  # each trains and tests a model of its own


def _random(labelled: Pixels, config: Config) -> Protocol:
    fraction, count = config.split.fraction or 0, config.split.per_class or 0
    train, test = random_split(labelled, config.seed, fraction, count)
    size = f"{count} a class" if count else f"{fraction * 100:g}% of each class"
    if not len(test.ids):
        return Protocol(f"not validated: training on {size} left no pixel to test", train)
    return Protocol(
        f"random pixels: {size} trains, the rest test (seed {config.seed})", train, test
    )


def _spatial(labelled: Pixels, config: Config) -> Protocol:
    split = config.split
    folds = spatial_folds(labelled, split.folds, config.seed, split.buffer, split.block_size)
    unit = f"{split.block_size}-pixel blocks" if split.block_size else "regions"
    if not folds:
        return Protocol(f"not validated: the labels hold too few separate {unit}", labelled)
    return Protocol(
        f"{split.folds}-fold cross-validation on held-out {unit}, with a buffer of {split.buffer} "
        f"(seed {config.seed}); the saved model uses all labels",
        labelled,
        folds=folds,
    )


def choose_protocol(labelled: Pixels, given_test: Pixels | None, config: Config) -> Protocol:
    if given_test is not None:
        if config.split.given:
            raise ConfigError(f"Give test labels or split.{config.split.given[0]}, not both.")
        return Protocol("given test labels", labelled, given_test)
    if config.split.fraction or config.split.per_class:
        return _random(labelled, config)
    return (
        _spatial(labelled, config) if config.cross_validate else Protocol("not validated", labelled)
    )


def _test(model: Model, scenes: Scenes, fold: Fold) -> Outcome:
    shares, _ = scenes.gather(partial(probabilities_at, model), fold.test)
    predicted = np.array(model.legend.ids)[shares.argmax(axis=1)]
    return Outcome(fold.test, predicted, shares.max(axis=1), distances(fold.test, fold.train))


def validate(
    protocol: Protocol, model: Model, scenes: Scenes, config: Config, progress: Progress
) -> Outcome | None:
    if protocol.test is not None:
        return _test(model, scenes, Fold(protocol.train, protocol.test))
    outcomes = []
    for number, fold in enumerate(protocol.folds):
        progress("Validating", number / len(protocol.folds))
        outcomes.append(_test(fit_model(scenes, fold.train, Legend(), config), scenes, fold))
    return Outcome.joined(outcomes) if outcomes else None

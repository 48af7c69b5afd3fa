"""The accuracy of predicted classes, with intervals."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.intervals import Estimate, Support, jackknife_sums, of_share, symmetric
from hsi_rvm.assess.metrics import Confusion, Reliability, Tally
from hsi_rvm.assess.outcome import Outcome

_NEVER_RIGHT = Estimate(0.0, 0.0, 0.0)


class ClassAccuracy(NamedTuple):
    """None stands for a figure that no pixel measures."""

    producers_accuracy: Estimate | None
    users_accuracy: Estimate | None
    f1: Estimate | None


@dataclass(frozen=True, eq=False)
class Accuracy:
    """Every figure is of the classified test pixels. Shares run from 0 to 1."""

    confusion: Confusion
    overall: Estimate
    average: Estimate
    highest_average: float  # that is possible: the share of the tested classes that the map has
    kappa: Estimate | None
    classes: list[ClassAccuracy]
    reliability: Reliability | None
    beside_training: int | None  # test pixels that touch a training pixel
    groups_by_class: list[int]

    @property
    def test_pixels(self) -> int:
        return int(self.confusion.matrix.sum())

    @property
    def unclassified(self) -> int:
        return int(self.confusion.unclassified.sum())

    @property
    def coverage(self) -> float:
        return self.test_pixels / (self.test_pixels + self.unclassified)


def _jackknifed(outcome: Outcome, ids: Array) -> Tally:
    """Of all samples, and then without each group."""
    groups = outcome.samples.group
    reference = np.searchsorted(ids, outcome.samples.target)
    mapped = np.searchsorted(ids, outcome.predicted)
    ones = np.ones(len(groups))
    return Tally(
        right=jackknife_sums(groups, reference, reference == mapped, len(ids)),
        reference=jackknife_sums(groups, reference, ones, len(ids)),
        mapped=jackknife_sums(groups, mapped, ones, len(ids)),
    )


def _average(producers: Array, support: Support) -> Estimate:
    """The mean of the producer's accuracies (1 + groups, classes)."""
    # Without its only group a class has no figure, and counts as an average one.
    is_known = np.isfinite(producers)
    averages = np.nansum(producers, axis=1) / is_known.sum(axis=1).clip(1)
    return of_share(averages, support)


def _kappa(figures: Array, support: Support) -> Estimate | None:
    """It is like a share, unless it may be negative."""
    if np.isnan(figures[0]):
        return None
    plain = symmetric(figures, support).within(-1, 1)
    return plain if plain.low is None or plain.low < 0 else of_share(figures, support)


def measure_accuracy(everything: Outcome, ids: Array, mappable: Collection[int]) -> Accuracy:
    """`ids` ascend, and hold every class that occurs. The map has the `mappable` ones."""
    confusion = Confusion.of(everything.samples.target, everything.predicted, ids)
    outcome = everything.mapped_only()
    truth = outcome.samples.target
    groups = outcome.samples.group
    tally = _jackknifed(outcome, ids)

    def estimate(figures: Array, pixels: Array) -> Estimate | None:
        """`pixels` marks those that the figure rests on."""
        return None if np.isnan(figures[0]) else of_share(figures, outcome.support(pixels))

    classes = []
    for n, id_ in enumerate(ids):
        of_it = truth == id_
        as_it = outcome.predicted == id_
        producers = estimate(tally.producers[:, n], of_it)
        users = estimate(tally.users[:, n], as_it)
        f1 = estimate(tally.f1[:, n], of_it | as_it)
        if of_it.any() and id_ not in mappable:
            producers = f1 = _NEVER_RIGHT
        classes.append(ClassAccuracy(producers, users, f1))
    reliability = None
    if outcome.confidence is not None:
        reliability = Reliability.of(outcome.confidence, outcome.predicted == truth)
    support = outcome.support()
    is_tested = tally.reference[0] > 0
    may_be_right = is_tested & np.isin(ids, list(mappable))
    highest_average = float(may_be_right.sum() / is_tested.sum())
    return Accuracy(
        confusion,
        overall=of_share(tally.overall, support),
        average=_average(tally.producers[:, may_be_right], support).times(highest_average),
        highest_average=highest_average,
        kappa=_kappa(tally.kappa, support),
        classes=classes,
        reliability=reliability,
        beside_training=outcome.beside_training,
        groups_by_class=[len(np.unique(groups[truth == id_])) for id_ in ids],
    )

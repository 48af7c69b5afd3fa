"""The accuracy of predicted classes, with intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.intervals import Estimate, of_share, resampled_sums
from hsi_rvm.assess.metrics import Confusion, Reliability, Tally
from hsi_rvm.assess.outcome import Outcome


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
    kappa: Estimate | None
    classes: list[ClassAccuracy]
    reliability: Reliability | None
    beside_training: int | None  # test pixels that touch a training pixel

    @property
    def test_pixels(self) -> int:
        return int(self.confusion.matrix.sum())

    @property
    def unclassified(self) -> int:
        return int(self.confusion.unclassified.sum())

    @property
    def coverage(self) -> float:
        return self.test_pixels / (self.test_pixels + self.unclassified)


def _resampled(outcome: Outcome, ids: Array) -> Tally:
    groups = outcome.samples.group
    reference = np.searchsorted(ids, outcome.samples.target)
    mapped = np.searchsorted(ids, outcome.predicted)
    ones = np.ones(len(groups))
    return Tally(
        right=resampled_sums(groups, reference, reference == mapped, len(ids)),
        reference=resampled_sums(groups, reference, ones, len(ids)),
        mapped=resampled_sums(groups, mapped, ones, len(ids)),
    )


def measure_accuracy(everything: Outcome, ids: Array) -> Accuracy:
    """`ids` ascend, and hold every class that occurs."""
    confusion = Confusion.of(everything.samples.target, everything.predicted, ids)
    outcome = everything.mapped_only()
    truth = outcome.samples.target
    tally = confusion.tally
    resampled = _resampled(outcome, ids)

    def estimate(value: Array, resamples: Array, pixels: Array) -> Estimate | None:
        """`pixels` marks those that the figure rests on."""
        if np.isnan(value):
            return None
        groups = len(np.unique(outcome.samples.group[pixels]))
        return of_share(float(value), resamples, groups, int(pixels.sum()))

    classes = []
    for n, id_ in enumerate(ids):
        of_it = truth == id_
        as_it = outcome.predicted == id_
        producers = estimate(tally.producers[n], resampled.producers[:, n], of_it)
        users = estimate(tally.users[n], resampled.users[:, n], as_it)
        f1 = estimate(tally.f1[n], resampled.f1[:, n], of_it | as_it)
        classes.append(ClassAccuracy(producers, users, f1))
    everywhere = np.ones(len(truth), bool)
    overall = estimate(tally.overall, resampled.overall, everywhere)
    average = estimate(tally.average, resampled.average, everywhere)
    kappa = estimate(tally.kappa, resampled.kappa, everywhere)
    assert overall and average
    reliability = None
    if outcome.confidence is not None:
        reliability = Reliability.of(outcome.confidence, outcome.predicted == truth)
    return Accuracy(
        confusion, overall, average, kappa, classes, reliability, outcome.beside_training
    )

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
    reference, mapped = (
        np.searchsorted(ids, each) for each in (outcome.samples.target, outcome.predicted)
    )
    ones = np.ones(len(groups))
    counted = (reference, reference == mapped), (reference, ones), (mapped, ones)
    return Tally(
        *(resampled_sums(groups, columns, values, len(ids)) for columns, values in counted)
    )


def measure_accuracy(everything: Outcome, ids: Array) -> Accuracy:
    """`ids` ascend, and hold every class that occurs."""
    confusion = Confusion.of(everything.samples.target, everything.predicted, ids)
    outcome = everything.take(everything.is_mapped)
    tally, resampled = confusion.tally, _resampled(outcome, ids)
    truth, groups = outcome.samples.target, outcome.samples.group

    def estimate(value: Array, resamples: Array, pixels: Array) -> Estimate | None:
        if np.isnan(value):
            return None
        return of_share(float(value), resamples, len(np.unique(groups[pixels])), int(pixels.sum()))

    figures = [
        (getattr(tally, name), getattr(resampled, name)) for name in ("producers", "users", "f1")
    ]
    classes = []
    for number, id_ in enumerate(ids):
        of_it, as_it = truth == id_, outcome.predicted == id_
        bases = zip(figures, (of_it, as_it, of_it | as_it), strict=True)
        classes.append(
            ClassAccuracy(*(estimate(v[number], r[:, number], base) for (v, r), base in bases))
        )
    overall, average, kappa = (
        estimate(getattr(tally, name), getattr(resampled, name), np.ones(len(truth), bool))
        for name in ("overall", "average", "kappa")
    )
    assert overall and average
    sure = outcome.confidence
    return Accuracy(
        confusion,
        overall,
        average,
        kappa,
        classes,
        reliability=None if sure is None else Reliability.of(sure, outcome.predicted == truth),
        beside_training=outcome.beside_training,
    )

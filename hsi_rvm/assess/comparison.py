"""Our figures beside another method's, on the same test pixels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.intervals import Estimate, Support, jackknife_means, symmetric
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.residuals import jackknifed_rmse, measure_residuals
from hsi_rvm.legend import UNCLASSIFIED


class Rival(NamedTuple):
    name: str
    predicted: Array  # as in an `Outcome`


class Rivals(NamedTuple):
    """What other methods make of some test pixels."""

    ours: Outcome
    methods: list[Rival]
    terms: str  # in words: what they learned from, and were tested on


class Comparison(NamedTuple):
    name: str
    figures: dict[str, Estimate | None]  # by their names in the metrics
    difference: Estimate  # ours less its, in the first of the figures
    output: str | None = None  # the quantity that the figures are of, if there are several


def compare_classes(ours: Outcome, rival: Rival, ids: Array) -> Comparison:
    """A pixel that we leave unclassified counts as wrong, since the rival must answer it."""
    groups = ours.samples.group
    truth = ours.samples.target
    gains = (ours.predicted == truth).astype(int) - (rival.predicted == truth)
    difference = symmetric(jackknife_means(groups, gains), Support.of(groups))
    theirs = Outcome(ours.samples, rival.predicted, np.ones(len(truth), bool), fold=ours.fold)
    accuracy = measure_accuracy(theirs, np.append(UNCLASSIFIED, ids), ids.tolist())
    figures = {
        "overall_accuracy": accuracy.overall,
        "average_accuracy": accuracy.average,
        "kappa": accuracy.kappa,
    }
    return Comparison(rival.name, figures, difference.within(-1, 1))


def compare_values(
    ours: Outcome, rival: Rival, names: list[str], fractions: bool
) -> list[Comparison]:
    """One for each quantity, since their units differ, or one for all the fractions.

    A pixel that we give no value has no error to count, and is left out for both.
    """
    rival = rival._replace(predicted=rival.predicted[ours.is_mapped])
    ours = ours.mapped_only()
    groups = ours.samples.group
    observed = ours.samples.values
    residuals = measure_residuals(replace(ours, predicted=rival.predicted), fractions)

    def difference(own: slice) -> Estimate:
        our_rmse = jackknifed_rmse(groups, (ours.predicted - observed)[:, own])
        its_rmse = jackknifed_rmse(groups, (rival.predicted - observed)[:, own])
        return symmetric(our_rmse - its_rmse, Support.of(groups))

    if residuals.overall:
        figures = {"rmse": residuals.overall.rmse, "r2": residuals.overall.r2}
        return [Comparison(rival.name, figures, difference(slice(None)))]
    comparisons = []
    for n, (name, errors) in enumerate(zip(names, residuals.by_value, strict=True)):
        figures = {"rmse": errors.rmse, "r2": errors.r2}
        comparisons.append(Comparison(rival.name, figures, difference(slice(n, n + 1)), name))
    return comparisons

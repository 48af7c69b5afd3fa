"""Recognising labels as the filled-in points of `sample`."""

from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.stratified import Design
from hsi_rvm.io.labels.strata import Strata
from hsi_rvm.samples import Samples

_ROUNDING = 0.002  # of shares, by a spreadsheet


class Sampling(NamedTuple):
    protocol: str
    design: Design | None = None  # absent if the answers support no estimate
    unanswered: int = 0


def sampling_of(samples: Samples, strata: Strata, lost: int) -> Sampling:
    """`samples` are the answered points in their strata. `lost` more are not on the map."""
    own = np.searchsorted(strata.groups, samples.group)
    answered = np.bincount(own, minlength=len(strata.groups))
    fault = _fault(strata, answered, lost)
    if fault:
        return Sampling(
            f"points of a stratified sample, which cannot be weighted by area because {fault}"
        )
    hectares = None if strata.hectares is None else float(strata.hectares.sum())
    design = Design(own, strata.shares / strata.shares.sum(), hectares)
    drawn = strata.points.sum()
    protocol = f"a random sample of {drawn:,.0f} points, stratified by mapped class"
    return Sampling(protocol, design, int(drawn - answered.sum()))


def _fault(strata: Strata, answered: Array, lost: int) -> str | None:
    if lost:
        return f"{lost:,} of its points lie outside this map"
    if abs(strata.shares.sum() - 1) > _ROUNDING or (answered > strata.points).any():
        return "points have been added, or a whole stratum removed"
    too_few = np.flatnonzero(answered < np.minimum(strata.points, 2))
    if len(too_few):
        names = sorted(strata.names[number] for number in too_few)
        return f"these strata need two answers or more: {', '.join(names)}"
    return None

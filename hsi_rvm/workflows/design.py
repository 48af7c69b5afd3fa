"""Recognising labels as the filled-in points of `sample`."""

from typing import NamedTuple

import numpy as np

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
    lacking = [
        name
        for name, count, drawn in zip(strata.names, answered, strata.points, strict=True)
        if count < min(2, drawn)
    ]
    if lost:
        cause = f"{lost:,} of its points lie outside this map"
    elif abs(strata.shares.sum() - 1) > _ROUNDING or (answered > strata.points).any():
        cause = "points have been added, or a whole stratum removed"
    elif lacking:
        cause = f"these strata need two answers or more: {', '.join(sorted(lacking))}"
    else:
        hectares = None if strata.hectares is None else float(strata.hectares.sum())
        design = Design(own, strata.shares / strata.shares.sum(), hectares)
        protocol = (
            f"a random sample of {strata.points.sum():,.0f} points, stratified by mapped class"
        )
        return Sampling(protocol, design, int(strata.points.sum() - answered.sum()))
    return Sampling(
        f"points of a stratified sample, which cannot be weighted by area because {cause}"
    )

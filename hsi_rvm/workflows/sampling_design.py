"""Recognising labels as the filled-in points of `sample`."""

import logging
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.mapped import MappedAreas
from hsi_rvm.assess.stratified import Design
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.labels import Labels
from hsi_rvm.io.labels.strata import Strata
from hsi_rvm.io.text import shortened
from hsi_rvm.keywords import nearest_name
from hsi_rvm.legend import Legend, name_key
from hsi_rvm.samples import Samples

log = logging.getLogger(__name__)

_ROUNDING = 0.002  # of shares, by a spreadsheet
_UNSAMPLED = 0.02  # of a map: two maps of the same ground leave different pixels unclassified


class Sampling(NamedTuple):
    protocol: str
    design: Design | None = None  # absent if the answers support no estimate
    unanswered: int = 0
    fault: str = ""  # why they do not, and what to do


def check_answers(labels: Labels, mapped: Legend, vouched_for: Collection[str]) -> None:
    """An answer that the map lacks is a new class, with an area. So a slip must not pass."""
    known = {name_key(name): name for name in mapped.names.values()}
    meant = {name_key(name) for name in vouched_for}
    new = labels.legend.completed(np.setdiff1d(labels.samples.target, mapped.ids))
    for id_, name in new.names.items():
        if name_key(name) in meant:
            continue
        count = np.sum(labels.samples.target == id_)
        cause = f"{count:,} of the answers are '{name:.60}', which is no class of the map"
        nearest = nearest_name(name_key(name), list(known)) if id_ in labels.legend.names else None
        if nearest:
            raise HsiRvmError(
                f"{cause}. Did you mean '{known[nearest]}'? Correct them, or keep a new class with "
                f"--rename '{name:.60}={name:.60}'."
            )
        if not any(map(str.isalpha, name)):
            raise HsiRvmError(f"{cause}. Leave a point empty where you cannot tell.")
        log.warning("%s. It counts as a new class, so leave a point empty if in doubt.", cause)


def sampling_of(samples: Samples, strata: Strata, lost: int, mapped: MappedAreas) -> Sampling:
    """`samples` are the answered points in their strata. `lost` more are not on the map."""
    own = np.searchsorted(strata.groups, samples.group)
    answered = np.bincount(own, minlength=len(strata.groups))
    fault = _of_another_map(strata, lost, mapped) or _incomplete(strata, answered)
    if fault:
        protocol = f"points of a stratified sample, which cannot be weighted by area: {fault}"
        return Sampling(protocol, fault=fault)
    hectares = None if strata.hectares is None else float(strata.hectares.sum())
    design = Design(own, strata.shares / strata.shares.sum(), hectares)
    drawn = strata.points.sum()
    protocol = f"a random sample of {drawn:,.0f} points, stratified by mapped class"
    return Sampling(protocol, design, int(drawn - answered.sum()))


def _sampled_share(strata: Strata, mapped: MappedAreas) -> float:
    """Of this map's classified ground, as far as its size tells."""
    if strata.hectares is not None and mapped.hectares is not None:
        sampled = strata.hectares.sum() / mapped.hectares.sum()
    elif strata.pixels is not None:
        sampled = strata.pixels.sum() / mapped.pixels.sum()
    else:
        return 1.0
    return float(sampled / strata.shares.sum())  # a stratum that was removed is another fault


def _of_another_map(strata: Strata, lost: int, mapped: MappedAreas) -> str | None:
    remedy = "Draw a sample from this map"
    if lost:
        return f"{lost:,} of its points lie outside this map. {remedy}"
    share = _sampled_share(strata, mapped)
    if share < 1 - _UNSAMPLED:
        return f"it was drawn from only {share:.0%} as much ground as this map has. {remedy}"
    return None


def _incomplete(strata: Strata, answered: Array) -> str | None:
    if abs(strata.shares.sum() - 1) > _ROUNDING or (answered > strata.points).any():
        return "points have been added, or a whole stratum removed. Give one whole sample"
    too_few = np.flatnonzero(answered < np.minimum(strata.points, 2))
    if len(too_few):
        names = shortened(sorted(strata.names[number] for number in too_few), 20)
        return f"each class needs two answers or more. Answer more of the points mapped as {names}"
    return None

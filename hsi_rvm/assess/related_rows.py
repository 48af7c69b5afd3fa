"""Rows of a table that are too alike to test each other: replicates, and series."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, divided_up, frequencies, pair_numbers, ranks_within, renumbered
from hsi_rvm.learn.sampling import members
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.regions import equal_pairs
from hsi_rvm.samples import Samples

Spectra = Callable[[Array], Array]  # of some of the rows, (rows, features)

_MOST_ROWS = 1000  # that are compared with each other
_CHANCE = 3.5  # standard errors, by which independent rows do not look like a series


def _replicates_among(spectra: Array) -> Array:
    """(2, pairs): each row with its nearest few, if all the rest are much further off.

    They must be at most half of the rows, or one outlier would make replicates of all the others.
    """
    count = min(defaults.RELATED_ROWS.replicates, len(spectra) // 2)
    if count < 2:
        return np.zeros((2, 0), int)
    squared = cdist(spectra, spectra, "sqeuclidean")
    np.fill_diagonal(squared, np.inf)
    nearest = np.argsort(squared, axis=1)[:, :count]
    ascending = np.take_along_axis(squared, nearest, axis=1)
    precedes_gap = ascending[:, 1:] > defaults.RELATED_ROWS.gap**2 * ascending[:, :-1]
    within_last_gap = np.logical_or.accumulate(precedes_gap[:, ::-1], axis=1)[:, ::-1]
    rows, ranks = np.nonzero(within_last_gap)
    return np.array([rows, nearest[rows, ranks]])


def replicate_pairs(rows: Samples, spectra: Spectra) -> Array:
    """(2, pairs) of one class. A large class is searched in slices along its first feature."""
    pairs = []
    for own in members(rows.target):
        slices = divided_up(len(own), _MOST_ROWS)
        first = np.concatenate([spectra(part)[:, 0].copy() for part in np.array_split(own, slices)])
        for part in np.array_split(own[np.argsort(first)], slices):
            stop_if_cancelled()
            pairs.append(part[_replicates_among(spectra(part))])
    return np.hstack(pairs)


def _is_series(rows: Samples, spectra: Spectra) -> bool:
    """Whether a row is more like the next one of its class than like another of the same label.

    The other is the next in value, so that a table is no series just for being sorted.
    """
    rng = np.random.default_rng(0)
    by_value = np.lexsort((rng.random(len(rows)), *rows.values.T, rows.target))
    next_in_value = np.arange(len(rows))
    next_in_value[by_value[:-1]] = by_value[1:]
    following, own = equal_pairs(rows.target)
    rival = next_in_value[own]
    comparable = np.flatnonzero((rival != own) & (rows.target[rival] == rows.target[own]))
    some = rng.permutation(comparable)[:_MOST_ROWS]
    if not len(some):
        return False
    here = spectra(own[some])
    to_following = np.linalg.norm(spectra(following[some]) - here, axis=1)
    to_rival = np.linalg.norm(spectra(rival[some]) - here, axis=1)
    by_chance = 0.5 + _CHANCE * 0.5 / np.sqrt(len(some))
    return bool(np.mean(to_following < to_rival) > max(defaults.RELATED_ROWS.series, by_chance))


def runs_of(rows: Samples, spectra: Spectra) -> Array | None:
    """A number for each of a few runs of each class's rows, if the table is a series."""
    if not _is_series(rows, spectra):
        return None
    classes = renumbered(rows.target)
    runs = ranks_within(classes) * defaults.RELATED_ROWS.runs // frequencies(classes)
    return pair_numbers(classes, runs)

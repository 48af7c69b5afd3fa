"""The array types used in annotations, and a few array idioms by name."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A stage's fields use these, so that it loads each array in the type that compiled code expects.
Singles = Annotated[Array, np.float32]
Doubles = Annotated[Array, np.float64]
Integers = Annotated[Array, np.int64]


def divided_up(count: int, by: int) -> int:
    """count / by, rounded up."""
    return (count + by - 1) // by


def renumbered(values: Array) -> Array:
    """Each value's place among the distinct values, from 0."""
    return np.unique(values, return_inverse=True)[1]


def first_of_each(values: Array) -> Array:
    """Where each distinct value first occurs, in ascending order of value."""
    return np.unique(values, return_index=True)[1]


def frequencies(numbers: Array) -> Array:
    """For each of these whole numbers, how many there are of it."""
    return np.asarray(np.bincount(numbers)[numbers])


def between(ascending: Array, low: int, high: int) -> slice:
    """The stretch of ascending values from `low` up to `high`."""
    start, stop = np.searchsorted(ascending, [low, high])
    return slice(start, stop)


def ranks_within(groups: Array) -> Array:
    """For each of these, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    ranks = np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(ordered, ordered)
    return ranks


def pair_numbers(first: Array, second: Array) -> Array:
    """A number from 0 for each distinct pair of these whole numbers, none of which is negative."""
    return renumbered(first.astype(np.int64) * (second.max() + 1) + second)


def scrambled(numbers: Array, start: Array | np.uint64) -> Array:
    """For each whole number, one that looks random and is the same on any machine (SplitMix64)."""
    mixed = start + numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(mixed)

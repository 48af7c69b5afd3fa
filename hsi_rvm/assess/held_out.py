"""The tested labels, and which of them the held-out predictions speak against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array, renumbered
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.io.grid import Grid
from hsi_rvm.learn.sampling import members
from hsi_rvm.regions import connected, same_label, touching_pairs
from hsi_rvm.samples import Samples


class Place(NamedTuple):
    """A scene, as the user knows it."""

    number: int
    name: str
    grid: Grid | None  # a table has none


class Suspect(NamedTuple):
    """A polygon, point or table row whose label is doubted."""

    pixels: Outcome
    doubt: float


def _label_numbers(samples: Samples, places: Sequence[Place]) -> Array:
    """One for each polygon, point or table row: touching pixels of one label and group."""
    is_image = np.array([place.grid is not None for place in places])
    pairs = touching_pairs(samples)
    one, other = pairs
    same_group = samples.group[one] == samples.group[other]
    joined = same_label(samples, pairs) & same_group & is_image[samples.scene[one]]
    return connected(len(samples), pairs[:, joined])


@dataclass(frozen=True, eq=False)
class HeldOut:
    outcome: Outcome
    labels: Array  # a number for each pixel's polygon, point or table row
    places: Sequence[Place]  # by the samples' scene

    @classmethod
    def of(cls, outcome: Outcome, labelled: Samples, places: Sequence[Place]) -> "HeldOut":
        """The tested pixels are some of the `labelled` ones, which are in reading order."""
        tested = np.searchsorted(labelled.keys, outcome.samples.keys)
        return cls(outcome, _label_numbers(labelled, places)[tested], places)

    @property
    def _own_doubts(self) -> Array:
        assert self.outcome.doubt is not None
        return self.outcome.doubt

    @cached_property
    def _label_doubts(self) -> Array:
        """The mean over the pixels that have one, or 0."""
        is_known = np.isfinite(self._own_doubts)
        sums = np.bincount(self.labels, np.where(is_known, self._own_doubts, 0))
        return np.asarray(sums / np.bincount(self.labels, is_known).clip(1))

    @property
    def doubts(self) -> Array:
        """Half of a pixel's is that of its whole label, since polygons are mostly wrong whole."""
        return np.asarray((self._own_doubts + self._label_doubts[self.labels]) / 2)

    def count_over(self, least_doubt: float) -> int:
        """How many labels have more."""
        return int(np.sum(self._label_doubts > least_doubt))

    def suspects(self, least_doubt: float, count: int) -> list[Suspect]:
        """The most doubted first."""
        worst = np.argsort(-self._label_doubts, kind="stable")[:count]
        return [
            Suspect(self.outcome.take(self.labels == label), float(self._label_doubts[label]))
            for label in worst
            if self._label_doubts[label] > least_doubt
        ]

    def positions(self) -> dict[str, Array]:
        """The columns that say where each pixel is, and how it was held out."""
        samples = self.outcome.samples
        assert self.outcome.fold is not None
        columns = {"scene": np.array([place.number for place in self.places])[samples.scene]}
        if len(self.places) > 1:
            columns["cube"] = np.array([place.name for place in self.places], object)[samples.scene]
        columns |= {"row": samples.row.astype(int), "col": samples.col.astype(int)}
        return columns | {"group": renumbered(samples.group), "fold": self.outcome.fold}

    def coordinates(self) -> dict[str, Array]:
        """The columns x and y, each pixel's in its own scene's CRS, if any scene has one."""
        samples = self.outcome.samples
        x, y = np.full((2, len(samples)), np.nan)
        for rows in members(samples.scene):
            grid = self.places[samples.scene[rows[0]]].grid
            if grid and grid.has_coordinates:
                x[rows], y[rows] = grid.to_map(samples.row[rows] + 0.5, samples.col[rows] + 0.5)
        return {"x": x, "y": y} if np.isfinite(x).any() else {}

"""The one table of labelled pixels, whatever they were read from."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsi_rvm.arrays import Array, scrambled

SCENE_GAP = 2**22  # rows between scenes when they are stacked, beyond any cube's or table's
NO_GROUP = 0


@dataclass(frozen=True, eq=False)
class Samples:
    """Each column has one entry a sample. In a table, `row` is the spectrum's and `col` is 0."""

    scene: Array
    row: Array
    col: Array
    target: Array  # a class id, or 0 where the labels are values
    group: Array  # as read: above 0 for a drawn shape, below 0 for a group that the user named
    weight: Array  # the share of the pixel that the label covers
    values: Array  # (samples, values): quantities or fractions. Classes have none
    suggested: Array  # `suggest` chose the pixel for being hard, so it is no fair test

    @classmethod
    def at(
        cls,
        row: Array,
        col: Array,
        target: ArrayLike = 0,
        group: ArrayLike = NO_GROUP,
        weight: ArrayLike = 1.0,
        scene: ArrayLike = 0,
        values: Array | None = None,
    ) -> "Samples":
        """A single value fills its column."""

        def column(values: ArrayLike, dtype: Any) -> Array:
            array = np.asarray(values, dtype)
            return array if array.ndim else np.broadcast_to(array, len(row))

        return cls(
            scene=column(scene, np.int32),
            row=column(row, np.int32),
            col=column(col, np.int32),
            target=column(target, None),
            group=column(group, np.int64),
            weight=column(weight, np.float32),
            values=np.zeros((len(row), 0)) if values is None else values,
            suggested=column(False, bool),
        )

    @classmethod
    def of_rows(cls, rows: Array, target: ArrayLike = 0) -> "Samples":
        """In a table."""
        return cls.at(rows, np.zeros(len(rows)), target)

    @classmethod
    def joined(cls, parts: Iterable["Samples"]) -> "Samples":
        by_column = zip(*(part._columns for part in parts), strict=True)
        return cls(*map(np.concatenate, by_column))

    def __len__(self) -> int:
        return len(self.row)

    def take(self, index: Array | slice) -> "Samples":
        return Samples(*(column[index] for column in self._columns))

    def in_scene(self, scene: int) -> "Samples":
        return self.take(self.scene == scene)

    def moved_to(self, scene: int) -> "Samples":
        return replace(self, scene=np.full(len(self), scene, np.int32))

    @property
    def is_named(self) -> Array:
        """As read: whether the sample's group is one that the user named."""
        return np.asarray(self.group < NO_GROUP)

    @property
    def is_drawn(self) -> Array:
        """As read: whether its group is a shape."""
        return np.asarray(self.group > NO_GROUP)

    @property
    def positions(self) -> Array:
        """(samples, 2), with the scenes stacked far apart."""
        return np.column_stack([self._stacked_rows, self.col])

    @property
    def keys(self) -> Array:
        """One number for each position, ascending in reading order."""
        return np.asarray(self._stacked_rows * SCENE_GAP + self.col)

    def lots(self, seed: int) -> Array:
        """A random whole number for each position, whatever the other samples are."""
        start = np.random.default_rng(seed).integers(2**63, dtype=np.uint64)
        return scrambled(self.keys, start)

    @property
    def _stacked_rows(self) -> Array:
        return np.asarray(self.scene.astype(np.int64) * SCENE_GAP + self.row)

    @property
    def _columns(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]

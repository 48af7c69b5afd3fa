"""The one table of labelled pixels, whatever they were read from."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsi_rvm.arrays import Array

SCENE_GAP = 2**21  # rows between scenes when they are stacked, beyond any cube's size
NO_GROUP = 0


@dataclass(frozen=True, eq=False)
class Samples:
    """Each column has one entry a sample."""

    scene: Array
    row: Array
    col: Array
    target: Array  # a class id, or 0 where the labels are values
    group: Array  # as read: above 0 for a drawn shape, below 0 for a group that the user named
    weight: Array  # the share of the pixel that the label covers
    values: Array  # (samples, outputs): quantities or fractions. Classes have no outputs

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
        )

    @classmethod
    def joined(cls, parts: Iterable["Samples"]) -> "Samples":
        return cls(*map(np.concatenate, zip(*(part._columns for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.row)

    def take(self, index: Array | slice) -> "Samples":
        return Samples(*(column[index] for column in self._columns))

    @property
    def has_values(self) -> bool:
        return bool(self.values.shape[1])

    @property
    def positions(self) -> Array:
        """(samples, 2), with the scenes stacked far apart."""
        return np.column_stack([self.scene.astype(np.int64) * SCENE_GAP + self.row, self.col])

    @property
    def keys(self) -> Array:
        """One number for each position, ascending in reading order."""
        return np.asarray(
            (self.scene.astype(np.int64) * SCENE_GAP + self.row) * SCENE_GAP + self.col
        )

    @property
    def _columns(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]

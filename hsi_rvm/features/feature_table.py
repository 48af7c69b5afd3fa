"""The features of some samples, read once and kept in memory."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm.arrays import Array

NOT_WALKED = -1
_ROWS_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Samples share `store` with the neighbours that walks from some of them ended on."""

    store: Array  # (pixels, features)
    ends: Array  # (walked samples, scales, walks), rows of `store`
    own: Array  # each sample's row of `store`
    walk: Array  # each sample's row of `ends`, or NOT_WALKED
    valid: Array  # whether each sample has data

    @classmethod
    def joined(cls, parts: list["FeatureTable"]) -> "FeatureTable":
        """The list is emptied as it is copied, so that the features are never held twice."""
        if len(parts) == 1:
            return parts.pop()
        rows = sum(len(part.store) for part in parts)
        store = np.empty((rows, parts[0].store.shape[1]), np.float32)
        moved = []
        stored = 0
        walked = 0
        while parts:
            part = parts.pop(0)
            store[stored : stored + len(part.store)] = part.store
            walk = np.where(part.walked, part.walk + walked, NOT_WALKED)
            moved.append(cls(store, part.ends + stored, part.own + stored, walk, part.valid))
            stored += len(part.store)
            walked += len(part.ends)
        return cls(
            store,
            np.concatenate([part.ends for part in moved]),
            np.concatenate([part.own for part in moved]),
            np.concatenate([part.walk for part in moved]),
            np.concatenate([part.valid for part in moved]),
        )

    def __len__(self) -> int:
        return len(self.own)

    def take(self, index: Array | slice) -> "FeatureTable":
        return replace(self, own=self.own[index], walk=self.walk[index], valid=self.valid[index])

    def walked_only(self, wanted: Array) -> "FeatureTable":
        """As if no other samples had been walked."""
        return replace(self, walk=np.where(wanted, self.walk, NOT_WALKED))

    @property
    def features(self) -> Array:
        """(samples, features)"""
        return np.asarray(self.store[self.own])

    def viewed(self, view: Callable[[Array], Array]) -> Array:
        """view(features), without holding all the features twice."""
        parts = np.array_split(self.own, len(self) // _ROWS_AT_ONCE + 1)
        return np.concatenate([view(self.store[part]) for part in parts])

    @property
    def walked(self) -> Array:
        return np.asarray(self.walk != NOT_WALKED)

    @property
    def neighbours(self) -> Array:
        """Rows of `store` as (samples, scales, walks). Every sample must have been walked."""
        return np.asarray(self.ends[self.walk])


def walk_numbers(walked: Array) -> Array:
    """A table's `walk`, when its `ends` are in the order of its samples."""
    return np.where(walked, np.cumsum(walked) - 1, NOT_WALKED)

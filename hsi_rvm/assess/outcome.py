"""What became of each test pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.intervals import CROSS_VALIDATED, Support
from hsi_rvm.samples import Samples


@dataclass(frozen=True, eq=False)
class Outcome:
    samples: Samples  # in independent groups
    predicted: Array  # a class id or UNCLASSIFIED; or values (samples, values) or NaN
    is_mapped: Array
    confidence: Array | None = None
    distance: Array | None = None  # to the nearest training pixel
    novelty: Array | None = None
    deviation: Array | None = None  # of the values
    doubt: Array | None = None  # higher where the label is more likely wrong
    fold: Array | None = None  # from 0

    @classmethod
    def joined(cls, parts: Sequence["Outcome"]) -> "Outcome":
        columns = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in parts[0]._columns
        }
        return cls(Samples.joined(part.samples for part in parts), **columns)

    def take(self, index: Array) -> "Outcome":
        columns = {name: getattr(self, name)[index] for name in self._columns}
        return Outcome(self.samples.take(index), **columns)

    def mapped_only(self) -> "Outcome":
        return self.take(self.is_mapped)

    @property
    def beside_training(self) -> int | None:
        """How many test pixels touch a training pixel."""
        return None if self.distance is None else int((self.distance <= 1).sum())

    @property
    def has_folds(self) -> bool:
        """More than one."""
        return self.fold is not None and bool(self.fold.any())

    def support(self, rows: Array | slice = slice(None)) -> Support:
        """Of a figure that rests on these rows."""
        return Support.of(self.samples.group[rows], CROSS_VALIDATED if self.has_folds else 1.0)

    @property
    def _columns(self) -> list[str]:
        return [name for name, value in vars(self).items() if isinstance(value, np.ndarray)]

"""What a label file holds, and what several come to once their classes are reconciled."""

import hashlib
import zlib
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.table import Table
from hsi_rvm.legend import Colour, Legend, name_key
from hsi_rvm.samples import Samples


@dataclass(frozen=True)
class Request:
    """How to read label files."""

    label_field: str | None = None
    group_field: str | None = None
    named_ids: frozenset[int] = frozenset()  # those that the config makes classes
    field_required: bool = True  # else a file that lacks `label_field` may use its obvious one
    target: tuple[str, ...] = ()  # the fields that hold quantities, or shares
    fractions: bool = False

    @property
    def quantities(self) -> tuple[str, ...]:
        return () if self.fractions else self.target


class StatedClass(NamedTuple):
    """What one file says of a class: its id, its name, or both."""

    id: int | None
    name: str | None = None
    colour: Colour | None = None


@dataclass(frozen=True, eq=False)
class LabelFile:
    """The targets of `samples` are keys of `classes`. A pixel has a row for each class in it."""

    name: str
    samples: Samples
    classes: dict[int, StatedClass]
    by_id: bool = True  # the user chose the ids, and any names merely came with them
    answers: bool = False  # points filled in by someone who had seen the ids of a run
    measured_shares: bool = False  # it states fractions, and does not merely outline classes
    skipped: Counter[str] = field(default_factory=Counter)  # what was left out, and how many
    files: tuple[Path, ...] = ()
    table: Table = field(default_factory=dict)  # of its attributes

    @property
    def fields(self) -> set[str]:
        return set(map(str.lower, self.table))

    @property
    def digest(self) -> str:
        """The same whenever the file gives the same labels. It does not tell where they are."""
        columns = np.array([self.samples.row, self.samples.col, self.samples.target], "<i4")
        return hashlib.sha256(columns.tobytes()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class Labels:
    """Each labelled pixel once, in reading order."""

    samples: Samples
    legend: Legend
    skipped: Counter[str]
    files: tuple[Path, ...]
    outputs: tuple[str, ...] = ()  # the names of the samples' values
    measured_shares: bool = False

    def without(self, unwanted: Array, reason: str) -> "Labels":
        skipped = self.skipped + Counter({reason: int(unwanted.sum())})
        return replace(self, samples=self.samples.take(~unwanted), skipped=skipped)

    def require_some(self, what: str) -> None:
        if not len(self.samples):
            left_out = describe_skipped(self.skipped)
            raise HsiRvmError(f"None of the {what} is left to use: {left_out}. Check them.")


def describe_skipped(skipped: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in skipped.items() if count)


def check_count(count: int, name: object) -> None:
    limits.check(count, limits.LABELLED_PIXELS, f"{name}, labelled pixels", "Label less of it.")


def whole_ids(values: Array, name: object) -> Array:
    if values.dtype.kind == "f" and (fractions := values[values % 1 != 0]).size:
        raise HsiRvmError(
            f"{name} holds values such as {fractions[0]:g}. Class ids must be whole numbers. "
            "For a quantity, give --target."
        )
    limits.check(int(values.max(initial=0)), limits.CLASS_ID, f"{name}, class id", "Renumber it.")
    return values.astype(np.int32)


def shape_groups(source: str, count: int) -> Array:
    """A group for each shape of a file. It is the same on every scene that the file labels."""
    return np.asarray((zlib.crc32(source.encode(errors="replace")) << 30) + np.arange(1, count + 1))


def named_groups(names: list[str], otherwise: Array) -> Array:
    """A group for each name, the same in every file. Rows without one keep theirs."""
    numbers = [-1 - zlib.crc32(name_key(name).encode()) for name in names]
    return np.where([bool(name) for name in names], numbers, otherwise).astype(np.int64)

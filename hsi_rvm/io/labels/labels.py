"""What a label file holds, and what several come to once their classes are reconciled."""

import hashlib
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields
from hsi_rvm.legend import Colour, Legend, name_key
from hsi_rvm.samples import Samples


@dataclass(frozen=True)
class LabelRequest:
    """How to read label files."""

    label_field: str | None = None
    group_field: str | None = None
    named_ids: frozenset[int] = frozenset()  # those that the config makes classes
    field_required: bool = True  # else a file that lacks `label_field` may use its obvious one
    target: tuple[str, ...] = ()  # the fields that hold quantities, or shares
    fractions: bool = False
    groups_required: bool = True  # else a file may lack `group_field`
    zero_may_be_class: bool = False  # in a raster, as it is in the map that this is a test of
    by_strata: bool = False  # the groups of a file from `sample` are its strata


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
    fields: Fields = field(default_factory=dict)

    @property
    def field_names(self) -> set[str]:
        return set(map(str.lower, self.fields))

    @property
    def digest(self) -> str:
        """The same whenever the file gives the same labels. It does not tell where they are."""
        columns = np.array([self.samples.row, self.samples.col, self.samples.target], "<i4")
        return hashlib.sha256(columns.tobytes()).hexdigest()[:16]

    @property
    def identity(self) -> str:
        """As the digest, but also of what the classes are, and of any values."""
        values = zlib.crc32(np.ascontiguousarray(self.samples.values).tobytes())
        return f"{self.digest} {values} {sorted(self.classes.items())}"


@dataclass(frozen=True, eq=False)
class Labels:
    """Each labelled pixel once, in reading order."""

    samples: Samples
    legend: Legend
    skipped: Counter[str]
    files: tuple[Path, ...]
    value_names: tuple[str, ...] = ()  # of the samples' values
    paired_by_id: bool = False  # a named class was taken for an earlier unnamed one, or the reverse
    measured_shares: bool = False
    grounds: Mapping[int, str] = field(default_factory=dict)  # names that scenes share, by scene

    @classmethod
    def of(
        cls, files: Sequence[LabelFile], samples: Samples, legend: Legend, left_out: Counter[str]
    ) -> "Labels":
        """`samples` is what the files come to, less those `left_out` where they disagree."""
        return cls(
            samples,
            legend,
            skipped=sum((file.skipped for file in files), left_out),
            files=tuple(path for file in files for path in file.files),
            measured_shares=any(file.measured_shares for file in files),
        )

    def without(self, unwanted: Array, reason: str) -> "Labels":
        skipped = self.skipped + Counter({reason: int(unwanted.sum())})
        return replace(self, samples=self.samples.take(~unwanted), skipped=skipped)

    def require_some(self, what: str) -> None:
        if not len(self.samples):
            left_out = describe_skipped(self.skipped)
            raise HsiRvmError(f"None of the {what} is left to use: {left_out}. Check them.")


def without_zeros(counts: Mapping[str, int]) -> Counter[str]:
    return Counter({what: count for what, count in counts.items() if count > 0})


def describe_skipped(skipped: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in skipped.items() if count)


def check_count(count: int, name: object) -> None:
    limits.check(count, limits.LABELLED_PIXELS, f"{name}, labelled pixels", "Label less of it.")


def whole_ids(values: Array, name: object) -> Array:
    if values.dtype.kind == "f":
        broken = values[values % 1 != 0]
        if broken.size:
            raise HsiRvmError(
                f"{name} holds values such as {broken[0]:g}. Class ids must be whole numbers. "
                "For a quantity, give --target."
            )
    limits.check(int(values.max(initial=0)), limits.CLASS_ID, f"{name}, class id", "Renumber it.")
    return values.astype(np.int32)


def shape_groups(source: str, count: int) -> Array:
    """A group for each shape of a file. It is the same on every scene that the file labels."""
    first = zlib.crc32(source.encode(errors="replace")) << 30
    return np.asarray(first + np.arange(1, count + 1))


def named_groups(names: list[str], otherwise: Array) -> Array:
    """A group for each name, the same in every file. Rows without one keep theirs."""
    numbers = [-1 - zlib.crc32(name_key(name).encode()) for name in names]
    has_name = [bool(name) for name in names]
    return np.where(has_name, numbers, otherwise).astype(np.int64)

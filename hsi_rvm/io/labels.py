"""Labelled pixels, whatever they were read from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.legend import Legend, name_key


@dataclass(frozen=True, eq=False)
class Labels:
    rows: Array
    cols: Array
    ids: Array
    legend: Legend = field(default_factory=Legend)
    by_name: bool = False  # the file names its classes, and the ids are ours
    skipped: Counter[str] = field(default_factory=Counter)  # what was left out, and how many
    files: tuple[Path, ...] = ()
    class_field: str | None = None  # of one vector file

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, index: Array) -> "Labels":
        return replace(self, rows=self.rows[index], cols=self.cols[index], ids=self.ids[index])

    def without(self, unwanted: Array, reason: str) -> "Labels":
        skipped = self.skipped + Counter({reason: int(unwanted.sum())})
        return replace(self.take(~unwanted), skipped=skipped)

    @property
    def keys(self) -> Array:
        """One number for each position, ascending in reading order."""
        return self.rows.astype(np.int64) * limits.SIDE + self.cols

    @property
    def counts(self) -> dict[int, int]:
        ids, counts = np.unique(self.ids, return_counts=True)
        return dict(zip(ids.tolist(), counts.tolist(), strict=True))

    def numbered_like(self, known: Legend) -> "Labels":
        """Give classes that have only names the ids that those names have in `known`."""
        if not self.by_name:
            return self
        by_key = {name_key(name): id_ for id_, name in known.names.items()}
        by_key = {str(id_): id_ for id_ in known.names} | by_key
        new: dict[int, int] = {}
        for id_, name in self.legend.names.items():
            unused = max([0, *known.names, *new.values()]) + 1
            new[id_] = by_key.get(name_key(name), unused)
        table = np.zeros(max(new, default=0) + 1, np.int64)
        table[list(new)] = list(new.values())
        legend = Legend(
            {new[id_]: known.names.get(new[id_], name) for id_, name in self.legend.names.items()},
            {new[id_]: colour for id_, colour in self.legend.colours.items()},
        )
        return replace(self, ids=table[self.ids], legend=legend)


def joined(parts: Sequence[Labels]) -> Labels:
    """Each pixel once, in reading order. A pixel that two classes claim is left out."""
    legend = Legend()
    for part in parts:
        legend = part.legend | legend
    rows, cols, ids = (
        np.concatenate([getattr(p, n) for p in parts]) for n in ("rows", "cols", "ids")
    )
    skipped = sum((part.skipped for part in parts), Counter[str]())
    files = tuple(file for part in parts for file in part.files)
    labels = Labels(rows, cols, ids, legend, all(p.by_name for p in parts), skipped, files)
    labels = labels.take(np.argsort(labels.keys, kind="stable"))
    first = np.flatnonzero(np.diff(labels.keys, prepend=-1))
    if len(first) == len(labels):
        return labels
    disputed = np.minimum.reduceat(labels.ids, first) < np.maximum.reduceat(labels.ids, first)
    return labels.take(first).without(disputed, "pixels where classes overlap")


def describe_skipped(skipped: Counter[str]) -> str:
    return ", ".join(f"{count:,} {what}" for what, count in skipped.items())


def check_count(count: int, name: object) -> None:
    limits.check(count, limits.LABELLED_PIXELS, f"{name}, labelled pixels", "Label less of it.")


def whole_ids(values: Array, name: object) -> Array:
    if values.dtype.kind == "f" and (fractions := values[values % 1 != 0]).size:
        raise HsiRvmError(
            f"{name} holds values such as {fractions[0]:g}. Class ids must be whole numbers."
        )
    limits.check(int(values.max(initial=0)), limits.CLASS_ID, f"{name}, class id", "Renumber it.")
    return values.astype(np.int64)


def classes_from_text(texts: Sequence[str]) -> tuple[Array, Legend]:
    """Ids from 1 in alphabetical order, with each class's first spelling as its name."""
    spelling = {name_key(text): text for text in reversed(texts)}
    ids = {key: number for number, key in enumerate(sorted(spelling), 1)}
    names = {number: spelling[key] for key, number in ids.items()}
    return np.array([ids[name_key(text)] for text in texts], np.int64), Legend(names)

"""Tables of text, and CSV as people save it: any separator, a title above, a total below."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.styles import Style
from hsi_rvm.io.text import one_line, read_text, spreadsheet_text

_TITLE_LINES = 50
_NO_NUMBER = ("", "na", "n/a", "#n/a", "null", "none", "-")

Table = dict[str, list[str]]  # each field's cells as text; "" where empty


@dataclass(frozen=True, eq=False)
class Records:
    """What a table says of its spectra."""

    count: int
    table: Table
    styles: tuple[Style, ...] = ()


def field_named(table: Table, wanted: str | None) -> str | None:
    return next((field for field in table if wanted and field.lower() == wanted.lower()), None)


def numbers_in(cells: Sequence[str], what: str) -> Array:
    """NaN stands for an empty cell. A decimal comma is read as a point."""
    with suppress(ValueError):
        return np.array(cells, float)
    try:
        return np.array(
            ["nan" if c.strip().lower() in _NO_NUMBER else c.replace(",", ".") for c in cells],
            float,
        )
    except ValueError as error:
        cell = str(error).partition(": ")[2]
        raise HsiRvmError(
            f"{what} holds {cell:.40}. Give a plain number, or leave the cell empty."
        ) from error


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    # Excel needs the byte order mark to read accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        safe = ([spreadsheet_text(c) if isinstance(c, str) else c for c in row] for row in rows)
        csv.writer(file).writerows(safe)


def write_columns(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """NaN leaves its cell empty."""
    rows = (
        [cell if cell == cell else "" for cell in row]
        for row in zip(*columns.values(), strict=True)
    )
    write_csv(path, chain([list(columns)], rows))


def cell_text(value: object) -> str:
    if isinstance(value, bytes):
        return ""
    if isinstance(value, np.ndarray | list):
        return ", ".join(map(cell_text, value))
    if value is None or value != value:
        return ""
    return (
        str(int(value)) if isinstance(value, float) and value.is_integer() else one_line(str(value))
    )


def _body(path: Path, lines: list[str], separator: str, width: int) -> Iterator[list[str]]:
    """Rows of this width, without the empty ones and a last one that is a total."""
    parsed = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row, following in pairwise(chain((r for r in parsed if any(map(str.strip, r))), [[]])):
            if following or row[0].strip().lower() not in ("total", "sum"):
                yield row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        raise HsiRvmError(f"{path} is not a CSV table ({error}). Save it again.") from error


def read_rows(
    path: Path, is_heading: Callable[[list[str]], bool], limit: int = limits.TEXT_BYTES
) -> tuple[list[str], Iterator[list[str]]] | None:
    """The heading in lower case and the rows below it, or None if no line is a heading."""
    lines = read_text(path, limit).splitlines(keepends=True)
    for (number, line), separator in product(enumerate(lines[:_TITLE_LINES]), ",;\t|"):
        with suppress(csv.Error):  # a title may be any text
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            if is_heading(heading := [one_line(cell).lower() for cell in cells]):
                return heading, _body(path, lines[number + 1 :], separator, len(heading))
    return None


def as_columns(heading: list[str], rows: Iterable[list[str]]) -> Table:
    columns = zip(heading, *rows, strict=True)
    return {name: [cell.strip() for cell in cells] for name, *cells in columns if name}


def read_table(path: Path, is_heading: Callable[[list[str]], bool]) -> Table | None:
    found = read_rows(path, is_heading)
    return as_columns(*found) if found else None

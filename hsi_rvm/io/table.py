"""Tables of text, and CSV as people save it: any separator, a title above, a total below."""

import csv
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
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


def numbers_in(cells: list[str], what: str) -> Array:
    """NaN stands for an empty cell. A decimal comma is read as a point."""
    try:
        return np.array(
            ["nan" if c.lower() in _NO_NUMBER else c.replace(",", ".") for c in cells], float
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


def read_table(
    path: Path, is_heading: Callable[[list[str]], bool], limit: int = limits.TEXT_BYTES
) -> Table | None:
    """Columns by their heading in lower case, or None if no line is a heading."""
    lines = read_text(path, limit).splitlines(keepends=True)
    try:
        for number, line in enumerate(lines[:_TITLE_LINES]):
            for separator in ",;\t|":
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                heading = [one_line(cell).lower() for cell in cells]
                if is_heading(heading):
                    return _columns(heading, lines[number + 1 :], separator)
    except csv.Error as error:
        raise HsiRvmError(f"{path} is not a CSV table ({error}). Save it again.") from error
    return None


def _columns(heading: list[str], lines: list[str], separator: str) -> Table:
    parsed = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [row for row in parsed if any(map(str.strip, row))]
    if rows and rows[-1][0].strip().lower() in ("total", "sum"):
        rows.pop()
    columns = zip_longest(heading, *(row[: len(heading)] for row in rows), fillvalue="")
    return {name: [cell.strip() for cell in cells] for name, *cells in columns if name}

"""CSV as people save it: any separator, a title above, a total below."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields, is_empty
from hsi_rvm.io.text import one_line, read_text, spreadsheet_text

_TITLE_LINES = 50
_SEPARATORS = ",;\t|"

Row = list[str]


def _safe(cell: Any) -> Any:
    return spreadsheet_text(cell) if isinstance(cell, str) else cell


def write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    # Excel needs the byte order mark to read accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_safe, row) for row in rows)


def write_columns(path: Path, columns: Mapping[str, Iterable[Any]]) -> None:
    """NaN leaves its cell empty."""
    rows = zip(*columns.values(), strict=True)
    body = (["" if is_empty(cell) else cell for cell in row] for row in rows)
    write_csv(path, chain([list(columns)], body))


def _body(path: Path, lines: list[str], separator: str, width: int) -> Iterator[Row]:
    """Rows of this width, without the empty ones and a last one that is a total."""
    parsed = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    filled = (row for row in parsed if any(map(str.strip, row)))
    try:
        for row, following in pairwise(chain(filled, [[]])):
            is_total = not following and row[0].strip().lower() in ("total", "sum")
            if not is_total:
                yield row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        raise HsiRvmError(f"{path} is not a CSV table ({error}). Save it again.") from error


def read_rows(
    path: Path, is_heading: Callable[[Row], bool], limit: int = limits.TEXT_BYTES
) -> tuple[Row, Iterator[Row]] | None:
    """The heading in lower case and the rows below it, or None if no line is a heading."""
    lines = read_text(path, limit).splitlines(keepends=True)
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            with suppress(csv.Error):  # a title may be any text
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                heading = [one_line(cell).lower() for cell in cells]
                if is_heading(heading):
                    return heading, _body(path, lines[number + 1 :], separator, len(heading))
    return None


def as_fields(heading: Row, rows: Iterable[Row]) -> Fields:
    columns = zip(heading, *rows, strict=True)
    return {name: [cell.strip() for cell in cells] for name, *cells in columns if name}


def read_fields(path: Path, is_heading: Callable[[Row], bool]) -> Fields | None:
    found = read_rows(path, is_heading)
    return as_fields(*found) if found else None

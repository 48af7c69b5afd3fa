"""The fields of a table or a vector file, held as text."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.text import one_line

_NO_NUMBER = ("", "na", "n/a", "#n/a", "null", "none", "-")

Fields = dict[str, list[str]]  # each field's cells, by its name; "" where a cell is empty


def field_named(fields: Fields, wanted: str | None) -> str | None:
    """The field's own spelling of its name."""
    if not wanted:
        return None
    return next((name for name in fields if name.lower() == wanted.lower()), None)


def _as_number(cell: str) -> str:
    return "nan" if cell.strip().lower() in _NO_NUMBER else cell.replace(",", ".")


def numbers_in(cells: Sequence[str], what: str) -> Array:
    """NaN stands for an empty cell. A decimal comma is read as a point."""
    with suppress(ValueError):
        return np.array(cells, float)
    try:
        return np.array([_as_number(cell) for cell in cells], float)
    except ValueError as error:
        _, _, cell = str(error).partition(": ")
        raise HsiRvmError(
            f"{what} holds {cell:.40}. Give a plain number, or leave the cell empty."
        ) from error


def is_empty(value: object) -> bool:
    """None, or NaN, which alone is unequal to itself."""
    return value is None or value != value


def cell_text(value: object) -> str:
    if isinstance(value, np.ndarray | list):
        return ", ".join(map(cell_text, value))
    if isinstance(value, bytes) or is_empty(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return one_line(str(value))


def as_text(columns: Mapping[Any, Array]) -> Fields:
    return {str(name): list(map(cell_text, cells.tolist())) for name, cells in columns.items()}

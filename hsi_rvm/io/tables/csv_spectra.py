"""CSV files with a row for each spectrum, and a column for each band."""

import re
from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from hsi_rvm import limits
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.csv_files import as_fields, read_rows
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.fields import numbers_in
from hsi_rvm.io.tables.table import SpectraTable

_NUMBER = "[0-9]{1,9}(?:[.,][0-9]+)?(?:e[-+]?[0-9]{1,2})?"
_BAND_HEADING = re.compile(f"(?:x|r|b|band|wv?l|nm)?[ _]?({_NUMBER})[ _]?(?:nm|[uµμ]m)?")
_FEWEST_BANDS = 3
_IN_ORDER = 0.8  # the mean direction of the steps between bands. Detectors overlap at a few


def _band_columns(heading: list[str]) -> dict[int, float]:
    """The number that heads each column of a band."""
    numbers = {}
    for column, cell in enumerate(heading):
        found = _BAND_HEADING.fullmatch(cell)
        if found:
            numbers[column] = float(found[1].replace(",", "."))
    return numbers


def _heading_finder() -> Callable[[list[str]], bool]:
    """A line of numbers is data, and no heading, if a line above it has as many cells."""
    widths_above: set[int] = set()

    def is_heading(cells: list[str]) -> bool:
        fits = len(_band_columns(cells)) >= _FEWEST_BANDS and len(cells) not in widths_above
        is_title = sum(map(bool, cells)) < _FEWEST_BANDS
        is_split_wrongly = ";" in "".join(cells)
        if not (is_title or is_split_wrongly):
            widths_above.add(len(cells))
        return fits

    return is_heading


def _check_order(numbers: list[float], path: Path) -> None:
    repeats = len(set(numbers)) < len(numbers)
    direction = np.sign(np.diff(numbers)).mean()
    if repeats or abs(direction) < _IN_ORDER:
        raise HsiRvmError(
            f"{path} needs a row for each spectrum, under a heading line that gives each "
            "band's wavelength once and in order."
        )


def open_csv_spectra(path: Path) -> SpectraTable | None:
    """None unless the file has a column for each band."""
    found = read_rows(path, _heading_finder(), limits.TABLE_BYTES)
    if found is None:
        return None
    heading, rows = found
    band_columns = _band_columns(heading)
    numbers = list(band_columns.values())
    _check_order(numbers, path)
    field_columns = [column for column in range(len(heading)) if column not in band_columns]
    band_cells = itemgetter(*band_columns)
    spectra = []
    field_cells = []
    for number, row in enumerate(rows, 1):
        spectra.append(numbers_in(band_cells(row), f"{path}, spectrum {number},"))
        field_cells.append([row[column] for column in field_columns])
    wavelengths, _ = in_nanometres(None, None, names=[f"{number:f}" for number in numbers])
    return replace(
        SpectraTable.of(np.reshape(spectra, (-1, len(numbers))), str(path)),
        format="CSV table",
        bands=Bands.plain(len(numbers), wavelengths),
        fields=as_fields([heading[column] for column in field_columns], field_cells),
        files=(path,),
    )

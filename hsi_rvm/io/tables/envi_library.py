"""ENVI spectral libraries, with the fields and colours that EnMAP-Box keeps beside them."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.csv_files import read_fields
from hsi_rvm.io.cubes.envi import find_data, find_header, raw_reader
from hsi_rvm.io.cubes.envi_header import header_text, read_header
from hsi_rvm.io.fields import Fields
from hsi_rvm.io.grid import Window
from hsi_rvm.io.qgis.reading import Category, Style, parse_colour
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.io.text import read_text
from hsi_rvm.legend import name_key

_NAME_FIELDS = ("spectra names", "name")


def _header_of(path: Path) -> Path | None:
    if path.suffix.lower() == ".hdr":
        return path
    return find_header(path) if path.is_file() else None


def is_envi_library(path: Path) -> bool:
    header = _header_of(path)
    return bool(header and re.search(r"(?im)^\s*file[ _]+type\s*=.*library", header_text(header)))


def _style(field: str, categories: list[Any]) -> Style:
    """Each category is [id, name, colour]. Only the colours count here."""
    by_name = {}
    for _, name, colour in categories:
        text = ",".join(map(str, colour))
        by_name[name_key(name)] = Category(name, parse_colour(text))
    return Style(field, by_name)


def _styles(path: Path) -> tuple[Style, ...]:
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        stated = json.loads(read_text(path))
        return tuple(_style(field, entry["categories"]) for field, entry in stated.items())
    return ()


def _fields(path: Path, names: list[str], count: int) -> Fields:
    """The CSV beside the library, in the order of the spectra."""
    fields = read_fields(path, lambda heading: any(name in heading for name in _NAME_FIELDS))
    if fields is None:
        raise HsiRvmError(f"{path} needs a heading line with 'spectra names'. Add one.")
    name_field = next(field for field in _NAME_FIELDS if field in fields)
    listed = list(map(name_key, fields[name_field]))
    wanted = list(map(name_key, names))
    row_of = {name: row for row, name in enumerate(listed)}
    if len(row_of) == len(listed) and set(listed) <= set(wanted):
        return {
            field: [cells[row_of[name]] if name in row_of else "" for name in wanted]
            for field, cells in fields.items()
        }
    resorted = listed != wanted and sorted(listed) == sorted(wanted)
    if len(listed) != count or resorted:
        raise HsiRvmError(
            f"The {len(listed)} rows of {path} cannot be paired with the library's {count} "
            "spectra. Give one row for each, in the same order."
        )
    return fields


def open_envi_library(path: Path) -> SpectraTable:
    """`path` is the header or the data. `lines` count the spectra, and `samples` wavelengths."""
    header_file = _header_of(path)
    assert header_file is not None
    data = find_data(path) if path == header_file else path
    header = read_header(header_file)
    reader = raw_reader(header, data)
    count, bands, _ = reader.shape
    (strip,) = reader.strips([Window(0, count, 0, bands)])
    table = replace(
        SpectraTable.of(strip.stored[..., 0], str(data)),
        format="ENVI spectral library",
        bands=header.bands(bands),
        nodata=header.number("data ignore value"),
        files=(header_file, data),
    )
    names = header.words("spectra names")
    if len(names) == count:
        table = replace(table, fields={"name": names})
    beside = {file.suffix.lower(): file for file in data.parent.iterdir() if file.stem == data.stem}
    if ".csv" in beside:
        fields = _fields(beside[".csv"], table.fields.get("name", []), count)
        table = replace(table, fields=fields, files=(*table.files, beside[".csv"]))
    if ".json" in beside:
        styles = _styles(beside[".json"])
        table = replace(table, styles=styles, files=(*table.files, beside[".json"]))
    return table

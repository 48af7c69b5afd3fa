"""Spectral libraries and tables of spectra, as cubes whose pixels are not neighbours."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.cubes.cube import ArrayReader, Cube, check_size
from hsi_rvm.io.cubes.envi import find_header, raw_reader
from hsi_rvm.io.cubes.envi_header import Header, header_text
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.sources import Source, is_from
from hsi_rvm.io.styles import Category, Style, parse_colour
from hsi_rvm.io.table import Records, Table, as_columns, numbers_in, read_rows, read_table
from hsi_rvm.io.text import read_text
from hsi_rvm.legend import name_key

TABLE_SUFFIXES = (".csv", ".tsv")
_PROFILE_SUFFIXES = (".gpkg", ".geojson")

_LINE = 256  # spectra that are streamed together
_NUMBER = "[0-9]{1,9}(?:[.,][0-9]+)?(?:e[-+]?[0-9]{1,2})?"
_BAND_HEADING = re.compile(f"(?:x|r|b|band|wv?l|nm)?[ _]?({_NUMBER})[ _]?(?:nm|[uµμ]m)?")
_FEWEST_BANDS = 3
_NAME_FIELDS = ("spectra names", "name")


def is_samples(source: Source) -> bool:
    """Whether it is a 2-D array, which can be read as (samples, bands)."""
    in_memory = isinstance(source, np.ndarray | list) or is_from("pandas", source)
    return in_memory and np.ndim(source) == 2


def table_cube(
    given: ArrayLike,
    name: str = "the array",
    bands: Bands | None = None,
    records: Records | None = None,
) -> Cube:
    """Spectra (n, bands) in reading order. The last line is filled up with nodata."""
    spectra = np.asanyarray(given)
    count, width = spectra.shape
    if not spectra.size or spectra.dtype.kind not in "uif":
        raise HsiRvmError(f"{name} holds no spectra. Give a row of numbers for each.")
    limits.check(count, limits.SPECTRA, f"{name}, spectra", "Split the table.")
    rows, cols = -(-count // _LINE), min(count, _LINE)
    check_size(name, rows, cols, width)
    lines = np.full((rows * cols, width), np.nan, np.float32)
    with np.errstate(over="ignore"):
        lines[:count] = np.ma.filled(spectra.astype(np.float32, copy=False), np.nan)
    grid = Grid(rows, cols, records=records or Records(count, {}))
    reader = ArrayReader(lines.reshape(rows, cols, width))
    return Cube(name, "table", grid, bands or Bands.plain(width), lines.dtype, reader)


def _styles(path: Path | None) -> tuple[Style, ...]:
    """EnMAP-Box lists each field's categories as [id, name, colour]. They are only colours here."""
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        fields = json.loads(read_text(path)) if path else {}
        return tuple(
            Style(
                field,
                {
                    name_key(name): Category(name, parse_colour(",".join(map(str, colour))))
                    for _, name, colour in stated["categories"]
                },
            )
            for field, stated in fields.items()
        )
    return ()


def _attributes(path: Path, names: list[str], count: int) -> Table:
    """The CSV beside an ENVI library, in the order of the spectra."""
    table = read_table(path, lambda heading: any(name in heading for name in _NAME_FIELDS))
    if table is None:
        raise HsiRvmError(f"{path} needs a heading line with 'spectra names'. Add one.")
    listed = [name_key(n) for n in table[next(field for field in _NAME_FIELDS if field in table)]]
    wanted, row_of = list(map(name_key, names)), {name: n for n, name in enumerate(listed)}
    if len(row_of) == len(listed) and set(listed) <= set(wanted):
        rows = [row_of.get(name) for name in wanted]
        return {key: ["" if n is None else cells[n] for n in rows] for key, cells in table.items()}
    resorted = listed != wanted and sorted(listed) == sorted(wanted)
    if len(listed) != count or resorted:
        raise HsiRvmError(
            f"The {len(listed)} rows of {path} cannot be paired with the library's {count} "
            "spectra. Give one row for each, in the same order."
        )
    return table


def is_envi_library(path: Path) -> bool:
    header = path if path.suffix.lower() == ".hdr" else path.is_file() and find_header(path)
    return bool(header and re.search(r"(?im)^\s*file[ _]+type\s*=.*library", header_text(header)))


def is_library(path: Path) -> bool:
    """Whether the file would open as a table of spectra, if at all."""
    if path.suffix.lower() in _PROFILE_SUFFIXES:
        from hsi_rvm.io.layers import layer_names  # pyogrio is slow to import

        return bool(layer_names(path))
    return path.suffix.lower() in TABLE_SUFFIXES or is_envi_library(path)


def open_envi_library(header: Header, data: Path) -> Cube:
    """Its `lines` count spectra, and its `samples` wavelengths."""
    reader = raw_reader(header, data)
    (strip,) = reader.strips([Grid(*reader.shape[:2]).whole])
    spectra, names = strip.stored[..., 0], header.words("spectra names")
    beside = {f.suffix.lower(): f for f in data.parent.iterdir() if f.stem == data.stem}
    names = names if len(names) == len(spectra) else []
    table = {"name": names} if names else {}
    if ".csv" in beside:
        table = _attributes(beside[".csv"], names, len(spectra))
    records = Records(len(spectra), table, _styles(beside.get(".json")))
    return replace(
        table_cube(spectra, str(data), header.bands(spectra.shape[1]), records),
        format="ENVI spectral library",
        nodata=header.number("data ignore value"),
        files=(Path(header.name), data, *(beside[s] for s in (".csv", ".json") if s in beside)),
    )


def _band_columns(heading: list[str]) -> dict[int, float]:
    """The number that heads each column of a band."""
    found = enumerate(map(_BAND_HEADING.fullmatch, heading))
    return {column: float(each[1].replace(",", ".")) for column, each in found if each}


def _open_table(path: Path) -> Cube | None:
    """None unless the file has a column for each band."""
    widths_above: set[int] = set()

    def is_heading(cells: list[str]) -> bool:
        """A line of numbers is data if a line above it has as many cells."""
        fits = len(_band_columns(cells)) >= _FEWEST_BANDS and len(cells) not in widths_above
        is_title, is_split_wrongly = sum(map(bool, cells)) < _FEWEST_BANDS, ";" in "".join(cells)
        if not (is_title or is_split_wrongly):
            widths_above.add(len(cells))
        return fits

    if (found := read_rows(path, is_heading, limits.TABLE_BYTES)) is None:
        return None
    heading, rows = found
    centres = _band_columns(heading)
    numbers, others = list(centres.values()), [n for n in range(len(heading)) if n not in centres]
    if len(set(numbers)) < len(numbers) or abs(np.sign(np.diff(numbers)).mean()) < 0.8:
        raise HsiRvmError(
            f"{path} needs a row for each spectrum, under a heading line that gives each "
            "band's wavelength once and in order."
        )
    values, attributes, of_bands = [], [], itemgetter(*centres)
    for number, row in enumerate(rows, 1):
        values.append(numbers_in(of_bands(row), f"{path}, spectrum {number},"))
        attributes.append([row[column] for column in others])
    spectra = np.reshape(values, (-1, len(numbers)))
    table = as_columns([heading[column] for column in others], attributes)
    bands = Bands.plain(
        len(numbers), in_nanometres(None, None, names=[f"{n:f}" for n in numbers])[0]
    )
    cube = table_cube(spectra, str(path), bands, Records(len(spectra), table))
    return replace(cube, format="CSV table", files=(path,))


def _profile(cell: Any) -> dict[str, Any] | None:
    with suppress(ValueError, TypeError, RecursionError):
        found = json.loads(cell)
        return found if isinstance(found, dict) and isinstance(found.get("y"), list) else None
    return None


def _stacked(profiles: list[dict[str, Any] | None], name: object) -> tuple[Array, Bands]:
    """A row without a profile has no data, and nor has a band that its `bbl` marks."""
    first = next(filter(None, profiles))
    spectra = np.full((len(profiles), len(first["y"])), np.nan)
    for number, profile in enumerate(profiles):
        if profile and (len(profile["y"]), profile.get("x")) != (len(first["y"]), first.get("x")):
            raise HsiRvmError(
                f"{name}: spectrum {number + 1} has other wavelengths than the first. "
                "Resample them all to one sensor."
            )
        if profile:
            good = np.array(profile.get("bbl") or 1, bool)
            spectra[number] = np.where(good, np.array(profile["y"], float), np.nan)
    centres = np.array(first["x"], float).reshape(spectra.shape[1]) if first.get("x") else None
    wavelengths = in_nanometres(centres, None, first.get("xUnit") or "")[0]
    return spectra, Bands.plain(spectra.shape[1], wavelengths)


def _open_profiles(path: Path, wanted: str | None) -> Cube | None:
    """An EnMAP-Box library, or None if no field holds profiles. `wanted` is a field or a layer."""
    from hsi_rvm.io.layers import layer_names, open_layer  # pyogrio is slow to import

    if not (layers := layer_names(path)):
        return None
    layer = open_layer(f"{path}:{wanted}" if wanted in layers else path)
    parsed = {
        field: list(map(_profile, cells))
        for field, cells in layer.cells.items()
        if cells.dtype == object
    }
    fields = [field for field, profiles in parsed.items() if any(profiles)]
    if not fields:
        return None
    chosen = fields if wanted in (None, *layers) else [f for f in fields if f == wanted]
    if len(chosen) != 1:
        raise HsiRvmError(
            f"{path} has spectra in {', '.join(fields)[:300]}. Name one as {path.name}:FIELD."
        )
    try:
        spectra, bands = _stacked(parsed[chosen[0]], path)
    except HsiRvmError:
        raise
    except (ValueError, TypeError, AttributeError) as error:
        raise HsiRvmError(
            f"{path} has a damaged profile ({error!s:.80}). Save it again."
        ) from error
    table = {field: cells for field, cells in layer.table.items() if field not in fields}
    cube = table_cube(spectra, str(path), bands, Records(len(spectra), table, (layer.style,)))
    return replace(cube, format="EnMAP-Box library", files=(path,))


def open_library(path: Path, variable: str | None) -> Cube | None:
    """A table or vector file as spectra, or None if it holds none."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        return _open_table(path)
    if path.suffix.lower() in _PROFILE_SUFFIXES:
        return _open_profiles(path, variable)
    return None

"""EnMAP-Box libraries: vector files with a field of spectra, each a JSON "profile"."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.bands import Bands, in_nanometres
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.io.vectors.files import part_names
from hsi_rvm.io.vectors.formats import open_shapes
from hsi_rvm.io.vectors.shapes import ShapeTable

Profile = dict[str, Any]


def _profile(cell: Any) -> Profile | None:
    with suppress(ValueError, TypeError, RecursionError):
        found = json.loads(cell)
        if isinstance(found, dict) and isinstance(found.get("y"), list):
            return found
    return None


def _stacked(profiles: list[Profile | None], name: object) -> tuple[Array, Bands]:
    """A row without a profile has no data, and nor has a band that its `bbl` marks."""
    first = next(filter(None, profiles))
    count = len(first["y"])
    spectra = np.full((len(profiles), count), np.nan)
    for number, profile in enumerate(profiles):
        if not profile:
            continue
        if len(profile["y"]) != count or profile.get("x") != first.get("x"):
            raise HsiRvmError(
                f"{name}: spectrum {number + 1} has other wavelengths than the first. "
                "Resample them all to one sensor."
            )
        good = np.array(profile.get("bbl") or 1, bool)
        spectra[number] = np.where(good, np.array(profile["y"], float), np.nan)
    centres = np.array(first["x"], float).reshape(count) if first.get("x") else None
    wavelengths, _ = in_nanometres(centres, None, first.get("xUnit") or "")
    return spectra, Bands.plain(count, wavelengths)


def _profiles_by_field(shapes: ShapeTable) -> dict[str, list[Profile | None]]:
    texts = {field: cells for field, cells in shapes.cells.items() if cells.dtype == object}
    parsed = {field: list(map(_profile, cells)) for field, cells in texts.items()}
    return {field: profiles for field, profiles in parsed.items() if any(profiles)}


def open_profiles(path: Path, wanted: str | None) -> SpectraTable | None:
    """None if no field holds profiles. `wanted` is a field, or a part of the file."""
    parts = part_names(path)
    if not parts:
        return None
    names_part = wanted in parts
    shapes = open_shapes(f"{path}:{wanted}" if names_part else path)
    by_field = _profiles_by_field(shapes)
    if not by_field:
        return None
    chosen = list(by_field)
    if wanted is not None and not names_part:
        chosen = [field for field in chosen if field == wanted]
    if len(chosen) != 1:
        raise HsiRvmError(
            f"{path} has spectra in {', '.join(by_field)[:300]}. Name one as {path.name}:FIELD."
        )
    try:
        spectra, bands = _stacked(by_field[chosen[0]], path)
    except HsiRvmError:
        raise
    except (ValueError, TypeError, AttributeError) as error:
        raise HsiRvmError(
            f"{path} has a damaged profile ({error!s:.80}). Save it again."
        ) from error
    return replace(
        SpectraTable.of(spectra, str(path)),
        format="EnMAP-Box library",
        bands=bands,
        fields={field: cells for field, cells in shapes.fields.items() if field not in by_field},
        styles=(shapes.style,),
        files=(path,),
    )

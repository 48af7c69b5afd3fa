"""The columns in which a stratified sample carries its own design."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields, field_named, numbers_in
from hsi_rvm.io.labels.labels import LabelFile, named_groups
from hsi_rvm.keywords import nearest_name

# Each fits the ten letters of a Shapefile's field.
STRATUM = "stratum"
_POINTS = "stratum_n"
_SHARE = "stratum_w"
_HECTARES = "stratum_ha"
_PIXELS = "stratum_px"  # in place of hectares, for a map that has none
_NEEDED = (STRATUM, _POINTS, _SHARE)
_SIZES = (_HECTARES, _PIXELS)


class Strata(NamedTuple):
    """One entry for each stratum that the files still have a row of."""

    groups: Array  # ascending, as `named_groups` numbers them
    names: list[str]
    points: Array  # as drawn
    shares: Array  # of the mapped area
    hectares: Array | None
    pixels: Array | None


def strata_columns(
    ids: Array, points: Array, shares: Array, pixels: Array, hectares: Array | None
) -> dict[str, Array]:
    columns = {STRATUM: ids, _POINTS: points, _SHARE: shares}
    return columns | ({_PIXELS: pixels} if hectares is None else {_HECTARES: hectares})


def has_strata(fields: Fields) -> bool:
    """Whether the fields came from `sample`."""
    return all(field_named(fields, key) for key in _NEEDED)


def check_headings(fields: Fields, name: str) -> None:
    """Refuse a sample whose design has lost a heading. One field alone may be the user's own."""
    found = [key for key in (*_NEEDED, *_SIZES) if field_named(fields, key)]
    alike = [field for field in fields if field.lower().startswith(STRATUM)]
    if len(found) < 2 and len(alike) < len(_NEEDED):
        return
    others = [field.lower() for field in fields if field.lower() not in found]
    wanted = _NEEDED if set(found) & set(_SIZES) else (*_NEEDED, _HECTARES)
    for key in wanted:
        retyped = nearest_name(key, others)
        if key in found or not (retyped or key in _NEEDED):
            continue
        remedy = f"Rename '{retyped}' to that" if retyped else "Restore it"
        raise HsiRvmError(f"{name} is from `sample`, but has no field '{key}'. {remedy}.")


def _cells(files: Sequence[LabelFile], key: str) -> list[str] | None:
    """Of all the files, if each has this field."""
    cells = []
    for file in files:
        field = field_named(file.fields, key)
        if field is None:
            return None
        cells += file.fields[field]
    return cells


def read_strata(all_files: Sequence[LabelFile]) -> Strata | None:
    """Of those that are from `sample`. They must be parts of one sample."""
    files = [file for file in all_files if has_strata(file.fields)]
    stratum = _cells(files, STRATUM)
    if not stratum:
        return None
    name = " or ".join(file.name for file in files)
    drawn = np.flatnonzero([bool(cell) for cell in stratum])
    drawn_groups = named_groups(stratum, np.zeros(len(stratum)))[drawn]
    groups, first, own = np.unique(drawn_groups, return_index=True, return_inverse=True)
    by_stratum = {}
    for key in (_POINTS, _SHARE, *_SIZES):
        cells = _cells(files, key)
        if cells is None:
            continue
        values = numbers_in(cells, f"{name}, field '{key}',")[drawn]
        by_stratum[key] = values[first]
        if not ((values > 0) & np.isclose(values, by_stratum[key][own])).all():
            raise HsiRvmError(
                f"{name}: '{key}' is not as `sample` wrote it. Give one sample alone, and change "
                "only its 'class'."
            )
    classes = _cells(files, "predicted") or stratum
    names = [classes[row] or stratum[row] for row in drawn[first]]
    hectares, pixels = map(by_stratum.get, _SIZES)
    return Strata(groups, names, by_stratum[_POINTS], by_stratum[_SHARE], hectares, pixels)

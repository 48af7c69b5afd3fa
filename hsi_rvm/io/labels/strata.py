"""The columns in which a stratified sample carries its own design."""

from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields, field_named, numbers_in
from hsi_rvm.io.labels.labels import named_groups

# Each fits the ten letters of a Shapefile's field.
STRATUM = "stratum"
_POINTS = "stratum_n"
_SHARE = "stratum_w"
_HECTARES = "stratum_ha"


class Strata(NamedTuple):
    """One entry for each stratum that the file still has a row of."""

    groups: Array  # ascending, as `named_groups` numbers them
    names: list[str]
    points: Array  # as drawn
    shares: Array  # of the mapped area
    hectares: Array | None


def strata_columns(
    ids: Array, points: Array, shares: Array, hectares: Array | None
) -> dict[str, Array]:
    columns = {STRATUM: ids, _POINTS: points, _SHARE: shares}
    return columns if hectares is None else columns | {_HECTARES: hectares}


def has_strata(fields: Fields) -> bool:
    """Whether the fields came from `sample`."""
    return all(field_named(fields, key) for key in (STRATUM, _POINTS, _SHARE))


def read_strata(fields: Fields, name: str) -> Strata | None:
    if not has_strata(fields):
        return None
    spellings = {key: field_named(fields, key) for key in (STRATUM, _POINTS, _SHARE, _HECTARES)}
    found = {key: fields[spelling] for key, spelling in spellings.items() if spelling}

    stratum = found.pop(STRATUM)
    drawn = np.flatnonzero([bool(cell) for cell in stratum])
    drawn_groups = named_groups(stratum, np.zeros(len(stratum)))[drawn]
    groups, first, own = np.unique(drawn_groups, return_index=True, return_inverse=True)
    by_stratum = {}
    for key, cells in found.items():
        values = numbers_in(cells, f"{name}, field '{key}',")[drawn]
        by_stratum[key] = values[first]
        if not ((values > 0) & np.isclose(values, by_stratum[key][own])).all():
            raise HsiRvmError(
                f"{name}: '{key}' is not as `sample` wrote it. Restore it, and change only 'class'."
            )
    names = [stratum[row] for row in drawn[first]]
    return Strata(groups, names, by_stratum[_POINTS], by_stratum[_SHARE], by_stratum.get(_HECTARES))

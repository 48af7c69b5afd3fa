"""The columns in which a stratified sample carries its own design."""

from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.labels import named_groups
from hsi_rvm.io.table import Table, field_named, numbers_in

# Each fits the ten letters of a Shapefile's field.
STRATUM, _POINTS, _SHARE, _HECTARES = "stratum", "stratum_n", "stratum_w", "stratum_ha"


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


def read_strata(table: Table, name: str) -> Strata | None:
    """None unless the table came from `sample`."""
    found = {
        key: table[field]
        for key in (STRATUM, _POINTS, _SHARE, _HECTARES)
        if (field := field_named(table, key))
    }
    if not {STRATUM, _POINTS, _SHARE} <= set(found):
        return None
    stratum = found.pop(STRATUM)
    drawn = np.flatnonzero([bool(cell) for cell in stratum])
    groups, first, own = np.unique(
        named_groups(stratum, np.zeros(len(stratum)))[drawn], return_index=True, return_inverse=True
    )
    columns = {
        key: numbers_in(cells, f"{name}, field '{key}',")[drawn] for key, cells in found.items()
    }
    for key, values in columns.items():
        if not ((values > 0) & np.isclose(values, values[first][own])).all():
            raise HsiRvmError(
                f"{name}: '{key}' is not as `sample` wrote it. Restore it, and change only 'class'."
            )
    hectares = columns[_HECTARES][first] if _HECTARES in columns else None
    names = [stratum[row] for row in drawn[first]]
    return Strata(groups, names, columns[_POINTS][first], columns[_SHARE][first], hectares)

"""Classes from an attribute table: which field holds them, and their ids and names."""

import re
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels import classes_from_text, whole_ids
from hsi_rvm.io.text import one_line
from hsi_rvm.legend import Legend

UNLABELLED = -1
_USUAL = ("class", "classid", "classname", "classvalue", "label", "labelid", "labelname")
_NEVER = re.compile(r"(ogc_)?fid|objectid|shape_.*|area|perimeter")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?")

Table = dict[str, list[str]]  # each field's cells as text; "" where empty


class Classes(NamedTuple):
    ids: Array  # one a row
    legend: Legend
    by_name: bool


def cell_text(value: object) -> str:
    if value is None or value != value:
        return ""
    return (
        str(int(value)) if isinstance(value, float) and value.is_integer() else one_line(str(value))
    )


def _numeric(cells: list[str]) -> bool:
    return all(_NUMBER.fullmatch(cell) for cell in cells if cell)


def _stem(field: str) -> str:
    return re.sub(r"[\s_]*(id|code|name|value|num)?$", "", field.lower())


def _partner(table: Table, field: str) -> str | None:
    """The field that says the same in the other form: names for ids, or ids for names."""
    own = table[field]
    twins = [
        other
        for other, cells in table.items()
        if _numeric(cells) != _numeric(own)
        and len(set(zip(own, cells, strict=True))) == len(set(own)) == len(set(cells))
        and all(bool(a) == bool(b) for a, b in zip(own, cells, strict=True))
    ]
    alike = [other for other in twins if _stem(other) == _stem(field)]
    # With one row a class, every field pairs up by chance, and only its name can tell.
    telling = len(set(own)) < len(own) or len(table) == 2
    found = alike or (twins if telling else [])
    return found[0] if len(found) == 1 else None


def choose_field(table: Table, wanted: str | None, strict: bool, name: object) -> str:
    """Unless `strict`, a file without the field `wanted` may use its obvious one."""
    for field in table:
        if wanted is not None and field.lower() == wanted.lower():
            return field
    filled = [f for f, cells in table.items() if any(cells) and not _NEVER.fullmatch(f.lower())]
    usual = [field for field in table if re.sub(r"[\s_]", "", field.lower()) in _USUAL]
    fitting = usual or filled
    obvious = len(fitting) == 1 or (len(fitting) == 2 and _partner(table, fitting[0]) == fitting[1])
    if obvious and (wanted is None or not strict):
        return fitting[0]
    listing = "; ".join(
        f"{field} ({', '.join(list(dict.fromkeys(filter(None, cells)))[:3])[:60]})"
        for field, cells in table.items()
    )
    cause = "the class field is not obvious" if wanted is None else f"there is no field '{wanted}'"
    raise HsiRvmError(f"{name}: {cause}. Choose with --label-field from: {listing or 'none'}.")


def classes_of(table: Table, field: str, name: object) -> Classes:
    """Empty cells and negative ids are unlabelled."""
    partner = _partner(table, field)
    numbers, names = (field, partner) if _numeric(table[field]) else (partner, field)
    if numbers is None:
        ids = np.full(len(table[field]), UNLABELLED)
        filled = np.array([bool(cell) for cell in table[field]])
        ids[filled], legend = classes_from_text([cell for cell in table[field] if cell])
        return Classes(ids, legend, by_name=True)
    values = np.array([cell or UNLABELLED for cell in table[numbers]], float)
    ids = whole_ids(values.clip(UNLABELLED), f"{name}, field '{numbers}',")
    named = zip(ids.tolist(), table[names], strict=True) if names else ()
    return Classes(ids, Legend({id_: text for id_, text in named if id_ >= 0}), by_name=False)

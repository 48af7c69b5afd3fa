"""Classes from an attribute table: which field holds them, and their ids and names."""

import re
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.labels import Request, StatedClass, named_groups, whole_ids
from hsi_rvm.io.table import Table, field_named
from hsi_rvm.legend import name_key

UNLABELLED = -1
_USUAL = ("class", "classid", "classname", "classvalue", "label", "labelid", "labelname")
_NEVER = re.compile(r"(ogc_)?fid|objectid|shape_.*|area|perimeter")
_WRITTEN_BY_US = re.compile(r"predicted|confidence|row|col|x|y|stratum(_.*)?")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]*)?")


@dataclass(frozen=True, eq=False)
class ClassColumn:
    keys: Array  # one a row: a key of `classes`, or UNLABELLED
    classes: dict[int, StatedClass]
    by_id: bool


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
        if not _WRITTEN_BY_US.fullmatch(other.lower())
        and _numeric(cells) != _numeric(own)
        and len(set(zip(own, cells, strict=True))) == len(set(own)) == len(set(cells))
        and all(bool(a) == bool(b) for a, b in zip(own, cells, strict=True))
        and (_numeric(own) or all(re.fullmatch("[0-9]{0,9}", cell) for cell in cells))
    ]
    alike = [other for other in twins if _stem(other) == _stem(field)]
    # With one row a class, every field pairs up by chance, and only its name can tell.
    telling = len(set(own)) < len(own) or len(table) == 2
    found = alike or (twins if telling else [])
    return found[0] if len(found) == 1 else None


def choose_field(table: Table, request: Request, name: object) -> str:
    wanted = request.label_field
    if found := field_named(table, wanted):
        return found
    filled = [
        field
        for field, cells in table.items()
        if any(cells)
        and not _NEVER.fullmatch(field.lower())
        and field != field_named(table, request.group_field)
    ]
    usual = [field for field in table if re.sub(r"[\s_]", "", field.lower()) in _USUAL]
    fitting = usual or filled
    obvious = len(fitting) == 1 or (len(fitting) == 2 and _partner(table, fitting[0]) == fitting[1])
    if obvious and (wanted is None or not request.field_required):
        return fitting[0]
    listing = "; ".join(
        f"{field} ({', '.join(list(dict.fromkeys(filter(None, cells)))[:3])[:60]})"
        for field, cells in table.items()
    )
    cause = "the class field is not obvious" if wanted is None else f"there is no field '{wanted}'"
    raise HsiRvmError(
        f"{name}: {cause}. Choose with --label-field from: {listing[:600] or 'none'}."
    )


def class_column(table: Table, field: str, name: object) -> ClassColumn:
    """Empty cells and negative ids are unlabelled. Names are listed alphabetically."""
    cells, partner = table[field], _partner(table, field)
    paired = dict(zip(cells, table[partner], strict=True)) if partner else {}
    if _numeric(cells):
        values = np.array([cell or UNLABELLED for cell in cells], float)
        ids = whole_ids(values.clip(UNLABELLED), f"{name}, field '{field}',")
        named = zip(ids.tolist(), cells, strict=True)
        classes = {id_: StatedClass(id_, paired.get(cell)) for id_, cell in named if id_ >= 0}
        return ClassColumn(ids, dict(sorted(classes.items())), by_id=True)
    first_spelling = {name_key(cell): cell for cell in reversed(cells) if cell}
    number_of = {key: number for number, key in enumerate(sorted(first_spelling))}
    classes = {}
    for key, number in number_of.items():
        text = first_spelling[key]
        classes[number] = StatedClass(int(paired[text]) if paired else None, text)
    keys = np.array([number_of.get(name_key(cell), UNLABELLED) for cell in cells], np.int32)
    return ClassColumn(keys, classes, by_id=False)


def group_column(table: Table, request: Request, otherwise: Array) -> Array:
    field = field_named(table, request.group_field)
    return otherwise if field is None else named_groups(table[field], otherwise)

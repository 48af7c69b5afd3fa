"""Which field holds the classes or the groups, and their ids and names."""

import re
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields, field_named
from hsi_rvm.io.labels.labels import LabelRequest, StatedClass, named_groups, whole_ids
from hsi_rvm.io.labels.strata import STRATUM, has_strata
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


def _says_the_same(own: list[str], other: list[str]) -> bool:
    """Whether one holds ids and the other names, and each id has just one name."""
    if _numeric(own) == _numeric(other):
        return False
    pairs = set(zip(own, other, strict=True))
    one_to_one = len(pairs) == len(set(own)) == len(set(other))
    empty_together = all(bool(ours) == bool(theirs) for ours, theirs in pairs)
    has_ids = _numeric(own) or all(re.fullmatch("[0-9]{0,9}", cell) for cell in other)
    return one_to_one and empty_together and has_ids


def _partner(fields: Fields, field: str) -> str | None:
    """The field that says the same in the other form: names for ids, or ids for names."""
    own = fields[field]
    others = [other for other in fields if not _WRITTEN_BY_US.fullmatch(other.lower())]
    twins = [other for other in others if _says_the_same(own, fields[other])]
    found = [other for other in twins if _stem(other) == _stem(field)]
    # With one row a class, every field pairs up by chance, and only its name can tell.
    telling = len(set(own)) < len(own) or len(fields) == 2
    if not found and telling:
        found = twins
    return found[0] if len(found) == 1 else None


def _obvious_field(fields: Fields, group_field: str | None) -> str | None:
    usual = [field for field in fields if re.sub(r"[\s_]", "", field.lower()) in _USUAL]
    filled = [field for field, cells in fields.items() if any(cells) and field != group_field]
    fitting = usual or [field for field in filled if not _NEVER.fullmatch(field.lower())]
    are_partners = len(fitting) == 2 and _partner(fields, fitting[0]) == fitting[1]
    return fitting[0] if len(fitting) == 1 or are_partners else None


def _examples(cells: list[str]) -> str:
    distinct = list(dict.fromkeys(filter(None, cells)))
    return ", ".join(distinct[:3])[:60]


def choose_field(fields: Fields, request: LabelRequest, name: object) -> str:
    wanted = request.label_field
    found = field_named(fields, wanted)
    if found is None and (wanted is None or not request.field_required):
        found = _obvious_field(fields, field_named(fields, request.group_field))
    if found is not None:
        return found
    listing = "; ".join(f"{field} ({_examples(cells)})" for field, cells in fields.items())
    cause = "the class field is not obvious" if wanted is None else f"there is no field '{wanted}'"
    raise HsiRvmError(
        f"{name}: {cause}. Choose with --label-field from: {listing[:600] or 'none'}."
    )


def _column_of_ids(cells: list[str], names: dict[str, str], what: str) -> ClassColumn:
    values = np.array([cell or UNLABELLED for cell in cells], float)
    ids = whole_ids(values.clip(UNLABELLED), what)
    spellings = dict(zip(ids.tolist(), cells, strict=True))
    labelled = [id_ for id_ in sorted(spellings) if id_ >= 0]
    classes = {id_: StatedClass(id_, names.get(spellings[id_])) for id_ in labelled}
    return ClassColumn(ids, classes, by_id=True)


def _column_of_names(cells: list[str], ids: dict[str, str]) -> ClassColumn:
    first_spelling = {name_key(cell): cell for cell in reversed(cells) if cell}
    number_of = {key: number for number, key in enumerate(sorted(first_spelling))}
    classes = {}
    for key, number in number_of.items():
        text = first_spelling[key]
        classes[number] = StatedClass(int(ids[text]) if ids else None, text)
    keys = np.array([number_of.get(name_key(cell), UNLABELLED) for cell in cells], np.int32)
    return ClassColumn(keys, classes, by_id=False)


def class_column(fields: Fields, field: str, name: object) -> ClassColumn:
    """Empty cells and negative ids are unlabelled. Names are listed alphabetically."""
    cells = fields[field]
    partner = _partner(fields, field)
    paired = dict(zip(cells, fields[partner], strict=True)) if partner else {}
    if _numeric(cells):
        return _column_of_ids(cells, paired, f"{name}, field '{field}',")
    return _column_of_names(cells, paired)


def group_column(fields: Fields, request: LabelRequest, otherwise: Array) -> Array:
    wanted = STRATUM if request.by_strata and has_strata(fields) else request.group_field
    field = field_named(fields, wanted)
    return otherwise if field is None else named_groups(fields[field], otherwise)

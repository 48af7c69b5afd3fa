"""Labels from the fields of a table's rows, wherever each row lies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import Fields, as_text, field_named, numbers_in
from hsi_rvm.io.labels.columns import (
    UNLABELLED,
    ClassColumn,
    choose_field,
    class_column,
    group_column,
)
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, StatedClass, without_zeros
from hsi_rvm.io.labels.strata import check_headings, has_strata
from hsi_rvm.io.labels.values import value_labels
from hsi_rvm.io.qgis.reading import Category, Style
from hsi_rvm.io.sources import Source, is_path
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.legend import name_key
from hsi_rvm.samples import NO_GROUP, Samples

_NO_VALUE = (-9999, -32768)  # what field sheets and programs put for a missing measurement


def _own_categories(column: ClassColumn, fields: Fields, style: Style) -> dict[int, Category]:
    """By the key of a class, each of the style's categories that is that class's alone."""
    cells = fields.get(field_named(fields, style.field) or "", [])
    categories = [style.categories.get(name_key(cell)) for cell in cells]
    pairs = set(zip(column.keys.tolist(), categories, strict=False))
    per_class = Counter(key for key, _ in pairs)
    per_category = Counter(category for _, category in pairs)
    return {
        key: category
        for key, category in pairs
        if category and key in column.classes and per_class[key] == per_category[category] == 1
    }


def _styled(
    column: ClassColumn, field: str, fields: Fields, styles: Sequence[Style]
) -> ClassColumn:
    """With colours from the styles, and any missing names from that of the class field."""
    classes = dict(column.classes)
    own_style_last = sorted(styles, key=lambda style: style.field == field)
    for style in own_style_last:
        for key, category in _own_categories(column, fields, style).items():
            label = category.label if style.field == field else None
            classes[key] = StatedClass(classes[key].id, classes[key].name or label, category.colour)
    return replace(column, classes=classes)


def _values(fields: Fields, wanted: Sequence[str], name: str) -> Array:
    columns = []
    for each in wanted:
        field = field_named(fields, each)
        if field is None:
            raise HsiRvmError(
                f"{name}: there is no field '{each}'. "
                f"Choose --target from: {', '.join(fields)[:500] or 'none'}."
            )
        columns.append(numbers_in(fields[field], f"{name}, field '{field}',"))
    values = np.column_stack(columns)
    missing = np.isin(values, _NO_VALUE) | (np.abs(values) > 1e30)
    return np.where(missing, np.nan, values)


def _are_suggested(fields: Fields, count: int) -> Array:
    """The rows that `suggest` wrote, even if they have been merged with other labels since."""
    confidence = field_named(fields, "confidence")
    if not (confidence and field_named(fields, "predicted") and field_named(fields, "class")):
        return np.zeros(count, bool)
    return np.array([bool(cell) for cell in fields[confidence]], bool)


@dataclass(frozen=True, eq=False)
class RowLabels:
    """What each row of a table says: a class, or values."""

    name: str
    fields: Fields
    request: LabelRequest
    field: str
    column: ClassColumn
    values: Array | None = None

    @classmethod
    def read(
        cls, fields: Fields, styles: Sequence[Style], request: LabelRequest, name: str
    ) -> "RowLabels":
        if request.by_strata:
            check_headings(fields, name)
        if has_strata(fields):  # the answers are in a field of their own
            request = replace(request, field_required=False)
        if request.target:
            values = _values(fields, request.target, name)
            keys = np.where(np.isfinite(values).all(axis=1), 0, UNLABELLED)
            return cls(name, fields, request, "", ClassColumn(keys, {}, by_id=False), values)
        field = choose_field(fields, request, name)
        column = _styled(class_column(fields, field, name), field, fields, styles)
        return cls(name, fields, request, field, column)

    @property
    def filled(self) -> Array:
        return np.asarray(self.column.keys != UNLABELLED)

    @property
    def kind(self) -> str:
        return "class" if self.values is None else "value"

    def placed(self, places: Samples, groups: Array, skipped: Counter[str]) -> LabelFile:
        """Each place's target is the row that labels it. `groups` has one for each row."""
        rows = places.target
        groups = group_column(self.fields, self.request, groups)
        suggested = _are_suggested(self.fields, len(groups))
        samples = replace(
            places, target=self.column.keys[rows], group=groups[rows], suggested=suggested[rows]
        )
        if self.values is None:
            file = LabelFile(self.name, samples, self.column.classes, self.column.by_id)
        else:
            samples = replace(samples, values=self.values[rows])
            file = value_labels(self.name, samples, self.request.target, self.request)
        return replace(file, skipped=without_zeros(skipped), fields=self.fields)


def _array_fields(labels: Source, count: int, request: LabelRequest) -> tuple[Fields, LabelRequest]:
    """The `y` of `train(X, y)` as fields, and the request that reads them."""
    array = np.asarray(labels)
    if array.ndim not in (1, 2) or len(array) != count:
        raise HsiRvmError(
            f"The labels have shape {array.shape}. Give one for each of the {count} spectra."
        )
    columns = array.reshape(count, -1).T
    if request.fractions and not request.target and len(columns) > 1:
        numbers = range(1, len(columns) + 1)
        request = replace(request, target=tuple(map(str, numbers)))
    names = request.target or ("class",)
    if len(names) != len(columns):
        raise HsiRvmError(
            f"The labels have {len(columns)} columns. Name each with `target`, or give `fractions`."
        )
    return as_text(dict(zip(names, columns, strict=True))), replace(request, label_field="class")


def table_labels(source: Source, table: SpectraTable, request: LabelRequest) -> LabelFile:
    """From the table's own fields if `source` is the table itself, or else from an array."""
    if is_path(source):
        raise HsiRvmError(f"{table.name} is a table, and holds its own labels. Leave out {source}.")
    fields = table.fields
    if source is not table:
        given, request = _array_fields(source, len(table), request)
        fields = fields | given
    labels = RowLabels.read(fields, table.styles, request, table.name)
    rows = np.flatnonzero(labels.filled)
    skipped = Counter({f"spectra without a {labels.kind}": len(table) - len(rows)})
    return labels.placed(Samples.of_rows(rows, target=rows), np.full(len(table), NO_GROUP), skipped)

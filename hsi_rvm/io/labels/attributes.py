"""Labels from the rows of an attribute table, wherever each row lies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.fields import (
    UNLABELLED,
    ClassColumn,
    choose_field,
    class_column,
    group_column,
)
from hsi_rvm.io.labels.labels import LabelFile, Request, StatedClass
from hsi_rvm.io.labels.values import value_labels
from hsi_rvm.io.sources import Source
from hsi_rvm.io.styles import Style
from hsi_rvm.io.table import Table, cell_text, field_named, numbers_in
from hsi_rvm.legend import name_key
from hsi_rvm.samples import Samples

_NO_VALUE = (-9999, -32768)  # what field sheets and programs put for a missing measurement


def _styled(column: ClassColumn, field: str, table: Table, styles: Sequence[Style]) -> ClassColumn:
    """With the colour, and any name, of each category that is one class's own."""
    classes = dict(column.classes)
    for style in sorted(styles, key=lambda style: style.field == field):
        cells = table.get(field_named(table, style.field) or "", [])
        drawn = {
            (key, style.categories.get(name_key(cell)))
            for key, cell in zip(column.keys.tolist(), cells, strict=False)
        }
        per_class, per_category = Counter(k for k, _ in drawn), Counter(c for _, c in drawn)
        for key, each in drawn:
            if each and key in classes and per_class[key] == per_category[each] == 1:
                name = classes[key].name or (each.label if field == style.field else None)
                classes[key] = StatedClass(classes[key].id, name, each.colour)
    return replace(column, classes=classes)


def _values(table: Table, wanted: Sequence[str], name: str) -> Array:
    columns = []
    for each in wanted:
        if (field := field_named(table, each)) is None:
            raise HsiRvmError(
                f"{name}: there is no field '{each}'. "
                f"Choose --target from: {', '.join(table)[:500] or 'none'}."
            )
        columns.append(numbers_in(table[field], f"{name}, field '{field}',"))
    values = np.column_stack(columns)
    return np.where(np.isin(values, _NO_VALUE) | (np.abs(values) > 1e30), np.nan, values)


@dataclass(frozen=True, eq=False)
class RowLabels:
    """What each row of a table says: a class, or values."""

    name: str
    table: Table
    request: Request
    field: str
    column: ClassColumn
    values: Array | None = None

    @classmethod
    def read(
        cls, table: Table, styles: Sequence[Style], request: Request, name: str
    ) -> "RowLabels":
        if request.target:
            values = _values(table, request.target, name)
            keys = np.where(np.isfinite(values).all(axis=1), 0, UNLABELLED)
            return cls(name, table, request, "", ClassColumn(keys, {}, by_id=False), values)
        field = choose_field(table, request, name)
        column = _styled(class_column(table, field, name), field, table, styles)
        return cls(name, table, request, field, column)

    @property
    def filled(self) -> Array:
        return np.asarray(self.column.keys != UNLABELLED)

    @property
    def kind(self) -> str:
        return "class" if self.values is None else "value"

    def placed(self, pixels: Samples, groups: Array, skipped: Counter[str]) -> LabelFile:
        """Each pixel's target is the row that labels it. `groups` has one for each row."""
        rows, groups = pixels.target, group_column(self.table, self.request, groups)
        samples = replace(pixels, target=self.column.keys[rows], group=groups[rows])
        if self.values is None:
            file = LabelFile(self.name, samples, self.column.classes, self.column.by_id)
        else:
            samples = replace(samples, values=self.values[rows])
            file = value_labels(self.name, samples, self.request.target, self.request)
        return replace(file, skipped=+skipped, table=self.table)


def _array_table(labels: Source, count: int, request: Request) -> tuple[Table, Request]:
    """The `y` of `train(X, y)`, as a table."""
    array = np.asarray(labels)
    if array.ndim not in (1, 2) or len(array) != count:
        raise HsiRvmError(
            f"The labels have shape {array.shape}. Give one for each of the {count} spectra."
        )
    columns = array.reshape(count, -1).T
    names = request.target or ("class",)
    if request.fractions and not request.target and len(columns) > 1:
        request = replace(request, target=(names := tuple(map(str, range(1, len(columns) + 1)))))
    if len(names) != len(columns):
        raise HsiRvmError(
            f"The labels have {len(columns)} columns. Name each with `target`, or give `fractions`."
        )
    table = {
        name: list(map(cell_text, column.tolist()))
        for name, column in zip(names, columns, strict=True)
    }
    return table, replace(request, label_field="class")


def table_labels(source: Source, cube: Cube, request: Request) -> LabelFile:
    """Of a table of spectra: from its own fields if `source` is the table itself, or an array."""
    records = cube.grid.records
    assert records is not None
    table = records.table
    if source is not cube:
        given, request = _array_table(source, records.count, request)
        table = table | given
    labels = RowLabels.read(table, records.styles, request, cube.name)
    rows = np.flatnonzero(labels.filled)
    skipped = Counter({f"spectra without a {labels.kind}": records.count - len(rows)})
    pixels = Samples.at(*np.divmod(rows, cube.grid.cols), rows)
    return labels.placed(pixels, np.zeros(records.count, np.int64), skipped)

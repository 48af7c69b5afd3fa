"""Points to label: written as a GeoPackage or CSV, and read back from CSV."""

import csv
import re
import warnings
from pathlib import Path

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.fields import cell_text, classes_of
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.labels import Labels
from hsi_rvm.io.text import read_text, spreadsheet_text

SUFFIXES = (".gpkg", ".csv")
_COLUMNS = ("row", "col", "class")


def write_points(path: Path, grid: Grid, table: dict[str, Array]) -> None:
    """`table` has "row" and "col". An empty "class" field comes first, for the analyst to fill."""
    x, y = grid.to_map(table["row"] + 0.5, table["col"] + 0.5)
    table = {"class": np.full(len(x), None), **table}
    if path.suffix.lower() == ".csv":
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow([*table, "x", "y"])
            for row in zip(*(column.tolist() for column in (*table.values(), x, y)), strict=True):
                writer.writerow(spreadsheet_text(c) if isinstance(c, str) else c for c in row)
        return
    import shapely
    from pyogrio import raw

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        raw.write(
            str(path),
            shapely.to_wkb(shapely.points(x, y)),
            list(table.values()),
            list(table),
            layer="suggestions",
            driver="GPKG",
            geometry_type="Point",
            crs=grid.crs.to_wkt() if grid.crs and grid.is_placed else None,
        )


def _records(path: Path) -> list[dict[str, str]]:
    """The rows below the heading line, which also shows the separator."""
    lines = read_text(path).splitlines(keepends=True)
    for number, line in enumerate(lines[:50]):
        for separator in ",;\t|":
            heading = [
                cell.strip().lower() for cell in next(csv.reader([line], delimiter=separator))
            ]
            if set(_COLUMNS) <= set(heading):
                rows = csv.reader(lines[number + 1 :], delimiter=separator, skipinitialspace=True)
                return [dict(zip(heading, map(cell_text, row), strict=False)) for row in rows]
    raise HsiRvmError(f"{path} needs a heading line with the columns row, col and class.")


def csv_labels(path: Path) -> Labels:
    """Rows and columns count from 0."""
    try:
        records = [record for record in _records(path) if record.get("class")]
    except csv.Error as error:
        raise HsiRvmError(f"{path} is not a CSV table ({error}). Save it again.") from error
    if records and records[-1]["class"].lower() in ("total", "sum"):  # a spreadsheet's last row
        records.pop()
    cells = [record.get(axis, "") for record in records for axis in ("row", "col")]
    for cell in cells:
        if not re.fullmatch(r"-?[0-9]{1,9}([.,]0{1,2})?", cell):
            raise HsiRvmError(f"{path}: '{cell}' is not a row or col. They must be whole numbers.")
    rows, cols = np.array([re.split("[.,]", cell)[0] for cell in cells], np.int64).reshape(-1, 2).T
    names = [record["class"].removeprefix("'") for record in records]
    ids, legend, by_name = classes_of({"class": names}, "class", path)
    return Labels(rows, cols, ids, legend, by_name, files=(path,)).take(ids >= 0)

"""Points for an analyst to label, as a GeoPackage or CSV."""

from pathlib import Path

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.csv_files import write_columns
from hsi_rvm.io.grid import Grid

SUFFIXES = (".gpkg", ".csv")


def point_columns(grid: Grid, table: dict[str, Array]) -> dict[str, Array]:
    """`table` has "row" and "col". An empty "class" field comes first, for the analyst to fill."""
    x, y = grid.to_map(table["row"] + 0.5, table["col"] + 0.5)
    return {"class": np.full(len(x), None), **table, "x": x, "y": y}


def write_points(path: Path, grid: Grid, table: dict[str, Array], part: str) -> None:
    columns = point_columns(grid, table)
    if path.suffix.lower() == ".csv":
        return write_columns(path, columns)
    import shapely

    from hsi_rvm.io.outputs.vectors import write_features

    points = shapely.points(columns.pop("x"), columns.pop("y"))
    write_features(path, part, grid, points, columns, "Point")

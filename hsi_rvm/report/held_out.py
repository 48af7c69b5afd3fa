"""The tested labels as files, and the doubted ones in words."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array, divided_up
from hsi_rvm.assess.held_out import Place
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.io.csv_files import write_columns
from hsi_rvm.io.grid import is_on_earth, reprojected
from hsi_rvm.samples import Samples

HELD_OUT_FILES = ("held_out.csv", "held_out.gpkg")
_LISTED_SUSPECTS = 10
_USUAL_COLUMNS = 20  # a wider table gets fewer rows


def _write_points(path: Path, table: dict[str, Array], places: Sequence[Place]) -> None:
    """In the CRS of the first scene that has points. Any that cannot be put there are left out."""
    import shapely

    from hsi_rvm.io.outputs.vectors import write_features

    columns = dict(table)
    x = columns.pop("x").copy()
    y = columns.pop("y").copy()
    with_points = table["scene"][np.isfinite(x)]
    grids = {each.number: each.grid for each in places if each.grid and each.number in with_points}
    first = next(iter(grids.values()))
    for number, grid in grids.items():
        own = table["scene"] == number
        if grid.crs == first.crs:
            continue
        if is_on_earth(grid.crs) and is_on_earth(first.crs):
            x[own], y[own] = reprojected(x[own], y[own], grid.crs, first.crs)
        else:
            x[own] = np.nan
    is_placed = np.isfinite(x)
    points = shapely.points(x[is_placed], y[is_placed])
    fields = {name: cells[is_placed] for name, cells in columns.items()}
    write_features(path, "held_out", first, points, fields, "Point")


def write_held_out(folder: Path, table: dict[str, Array], places: Sequence[Place]) -> None:
    """The table's first rows, which are the most doubted."""
    table_name, points_name = HELD_OUT_FILES
    rows = limits.HELD_OUT_ROWS // divided_up(len(table), _USUAL_COLUMNS)
    written = {name: cells[:rows] for name, cells in table.items()}
    write_columns(folder / table_name, {name: cells.tolist() for name, cells in written.items()})
    if "x" in written and np.isfinite(written["x"]).any():
        _write_points(folder / points_name, written, places)


def _whereabouts(pixels: Samples, places: Sequence[Place]) -> str:
    """Of the pixel nearest to their middle."""
    _, name, grid = places[pixels.scene[0]]
    offsets = np.hypot(pixels.row - pixels.row.mean(), pixels.col - pixels.col.mean())
    middle = pixels.take(offsets.argsort()[:1])
    words = f"row {middle.row[0]}"
    if grid:
        words += f", col {middle.col[0]}"
    if grid and grid.has_coordinates:
        (x,), (y,) = grid.to_map(middle.row + 0.5, middle.col + 0.5)
        words += f" (x {x:.9g}, y {y:.9g})"
    return f"{name}: {words}" if len(places) > 1 else words


class HeldOutPart(ABC):
    """The part of a report that is about single labels."""

    results: Results
    least_doubt: ClassVar[float]  # of a label that is worth checking

    def held_out_table(self) -> dict[str, Array] | None:
        """As in held_out.csv."""
        held_out = self.results.held_out
        if held_out is None:
            return None
        table = held_out.positions() | self._predictions(held_out.outcome)
        table["doubt"] = held_out.doubts.round(4)
        table |= held_out.coordinates()
        most_doubted_first = np.argsort(-table["doubt"], kind="stable")
        return {name: cells[most_doubted_first] for name, cells in table.items()}

    def suspect_rows(self) -> list[dict[str, str]]:
        """For each of the most doubted labels, its cells by heading."""
        held_out = self.results.held_out
        if held_out is None:
            return []
        return [
            {
                "Where": _whereabouts(pixels.samples, held_out.places),
                **self._describe_suspect(pixels),
                "Tested pixels": f"{len(pixels.samples):,}",
                "Doubt": f"{doubt:.2f}",
            }
            for pixels, doubt in held_out.suspects(self.least_doubt, _LISTED_SUSPECTS)
        ]

    @abstractmethod
    def _predictions(self, outcome: Outcome) -> dict[str, Array]:
        """The columns of held_out.csv that hold the labels and the predictions."""

    @abstractmethod
    def _describe_suspect(self, pixels: Outcome) -> dict[str, str]:
        """What their label says, and what they look like."""

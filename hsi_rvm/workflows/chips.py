"""Points to label, as a file for a GIS and as a page of image chips and spectra."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube, Strip
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.outputs.points import SUFFIXES, point_columns, write_points
from hsi_rvm.io.outputs.staging import check_outputs, staged
from hsi_rvm.workflows.preview import FALSE_COLOUR, TRUE_COLOUR, colour_bands

PathLike = str | os.PathLike[str]

_MARGIN = 12  # pixels about each point
_CHIPS_AT_ONCE = 16
_CURVE_POINTS = 250


class _Chip(NamedTuple):
    row: int
    col: int
    pictures: list[Array]
    curve: str  # an SVG path


def _curve(x: Array, heights: Array) -> str:
    """`x` ascends, and heights run from 0 to 1. The line breaks where bands are missing."""
    breaks = np.diff(x, prepend=-np.inf) > 3 * np.median(np.diff(x, prepend=x[0]))
    across, down = 1000 * (x - x[0]) / (np.ptp(x) or 1), 98 - 96 * np.nan_to_num(heights).clip(0, 1)
    return "".join(
        f"{'LM'[int(b)]}{a:.0f} {d:.1f}" for b, a, d in zip(breaks, across, down, strict=True)
    )


def _page(cube: Cube, columns: dict[str, Array], names: Sequence[str]) -> str:
    from hsi_rvm.report.html import render  # Matplotlib is slow to import
    from hsi_rvm.report.pictures import stretched, usual_range

    sample = sample_patches(cube, 6)
    if not (len(bands := sample.usable()) and (valid := sample.valid(bands)).any()):
        raise HsiRvmError(f"{cube.name} has no pixel with data to show. Give the map's cube.")
    scene = cube.values(Strip(sample.stored[valid][None]))[0]
    kinds = (FALSE_COLOUR,) if cube.wavelengths is None else (TRUE_COLOUR, FALSE_COLOUR)
    triples = [colour_bands(cube, bands, kind) for kind in kinds]
    ranges = [usual_range(scene[:, each]) for each in triples]
    x = np.arange(1.0, cube.bands.count + 1) if cube.wavelengths is None else cube.wavelengths
    drawn = np.array([b for b in bands[np.argsort(x[bands])] if x[b] > 0])[
        :: len(bands) // _CURVE_POINTS + 1
    ]
    low, high = (
        min(float(scene[:, drawn].min()), 0),
        float(np.quantile(scene[:, drawn].max(axis=1), 0.98)),
    )

    def curve(spectrum: Array) -> str:
        return _curve(x[drawn], (spectrum[drawn] - low) / (high - low or 1))

    def chips() -> Iterator[_Chip]:
        for start in range(0, len(columns["row"]), _CHIPS_AT_ONCE):
            rows, cols = (columns[axis][start : start + _CHIPS_AT_ONCE] for axis in ("row", "col"))
            for row, col, square in zip(rows, cols, cube.around(rows, cols, _MARGIN), strict=True):
                pictures = list(map(stretched, (square[..., each] for each in triples), ranges))
                yield _Chip(row, col, pictures, curve(square[_MARGIN, _MARGIN]))

    cells = ([None if c != c else c for c in column.tolist()] for column in columns.values())
    span = "band {:g} to {:g}" if cube.wavelengths is None else "{:.0f} to {:.0f} nm"
    return render(
        "chips.html.j2",
        cube=Path(cube.name).name,
        names=names,
        side=2 * _MARGIN + 1,
        span=span.format(*x[drawn[[0, -1]]]),
        median=curve(np.median(scene, axis=0)),
        chips=chips(),
        table=[list(columns), *zip(*cells, strict=True)],
    )


@dataclass(frozen=True)
class PointFiles:
    points: Path | None
    page: Path | None

    @classmethod
    def checked(
        cls,
        output: PathLike | None,
        page: PathLike | None,
        count: int,
        inputs: Sequence[Path],
        overwrite: bool,
    ) -> "PointFiles":
        files = cls(Path(output) if output else None, Path(page) if page else None)
        for path, endings in ((files.points, SUFFIXES), (files.page, (".html", ".htm"))):
            if path and path.suffix.lower() not in endings:
                raise HsiRvmError(f"{path}: the ending must be {' or '.join(endings)}.")
        if page:
            limits.check(
                count, limits.CHIPS, "Points on a page", "Ask for fewer, or leave out --page."
            )
        check_outputs(files.paths, inputs, overwrite)
        return files

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.page, self.points) if path]

    def write(
        self,
        table: dict[str, Array],
        layer: str,
        grid: Grid,
        cube: Cube | None,
        names: Sequence[str],
    ) -> None:
        """`names` are the classes that the page offers."""
        with staged(self.paths) as drafts:
            if self.page and cube:
                drafts[0].write_text(
                    _page(cube, point_columns(grid, table), names), encoding="utf-8"
                )
            if self.points:
                write_points(drafts[-1], grid, table, layer)

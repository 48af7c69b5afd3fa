"""A page of image chips and spectra, on which to label points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.fields import is_empty
from hsi_rvm.workflows.preview import FALSE_COLOUR, TRUE_COLOUR, colour_bands

_MARGIN = 12  # pixels about each point
_CHIPS_AT_ONCE = 16
_CURVE_POINTS = 250


class _Chip(NamedTuple):
    row: int
    col: int
    pictures: list[Array]
    curve: str  # an SVG path


@dataclass(frozen=True, eq=False)
class _Plot:
    """The axes on which every spectrum of a page is drawn."""

    bands: Array  # in ascending order of `x`
    x: Array
    low: float
    high: float

    @classmethod
    def of(cls, cube: Cube, usable: Array, spectra: Array) -> "_Plot":
        x = np.arange(1.0, cube.bands.count + 1) if cube.wavelengths is None else cube.wavelengths
        ordered = usable[np.argsort(x[usable])]
        placed = ordered[x[ordered] > 0]
        bands = placed[:: len(usable) // _CURVE_POINTS + 1]
        low = min(float(spectra[:, bands].min()), 0)
        high = float(np.quantile(spectra[:, bands].max(axis=1), 0.98))
        return cls(bands, x[bands], low, high)

    def curve(self, spectrum: Array) -> str:
        """An SVG path in a box of 1000 by 100. It breaks where bands are missing."""
        x = self.x
        heights = (spectrum[self.bands] - self.low) / (self.high - self.low or 1)
        across = 1000 * (x - x[0]) / (np.ptp(x) or 1)
        down = 98 - 96 * np.nan_to_num(heights).clip(0, 1)
        usual_step = np.median(np.diff(x, prepend=x[0]))
        commands = np.where(np.diff(x, prepend=-np.inf) > 3 * usual_step, "M", "L")
        points = zip(commands, across, down, strict=True)
        return "".join(f"{command}{right:.0f} {below:.1f}" for command, right, below in points)


def render_chips(cube: Cube, columns: dict[str, Array], names: Sequence[str]) -> str:
    """`columns` describe the points, and `names` are the classes that the page offers."""
    from hsi_rvm.report.html import render  # Matplotlib is slow to import
    from hsi_rvm.report.pictures import stretched, usual_range

    sample = sample_patches(cube, 6)
    bands = sample.usable()
    if not len(bands) or not sample.valid(bands).any():
        raise HsiRvmError(f"{cube.name} has no pixel with data to show. Give the map's cube.")
    spectra = cube.values(Strip(sample.stored[sample.valid(bands)]))
    kinds = [FALSE_COLOUR] if cube.wavelengths is None else [TRUE_COLOUR, FALSE_COLOUR]
    triples = [colour_bands(cube, bands, kind) for kind in kinds]
    ranges = [usual_range(spectra[:, triple]) for triple in triples]
    plot = _Plot.of(cube, bands, spectra)

    def chips() -> Iterator[_Chip]:
        for start in range(0, len(columns["row"]), _CHIPS_AT_ONCE):
            rows = columns["row"][start : start + _CHIPS_AT_ONCE]
            cols = columns["col"][start : start + _CHIPS_AT_ONCE]
            for row, col, square in zip(rows, cols, cube.around(rows, cols, _MARGIN), strict=True):
                pictures = [
                    stretched(square[..., triple], ends)
                    for triple, ends in zip(triples, ranges, strict=True)
                ]
                yield _Chip(row, col, pictures, plot.curve(square[_MARGIN, _MARGIN]))

    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    body = [[None if is_empty(cell) else cell for cell in row] for row in rows]
    span = "band {:g} to {:g}" if cube.wavelengths is None else "{:.0f} to {:.0f} nm"
    return render(
        "chips.html.j2",
        cube=Path(cube.name).name,
        names=names,
        side=2 * _MARGIN + 1,
        span=span.format(plot.x[0], plot.x[-1]),
        median=plot.curve(np.median(spectra, axis=0)),
        chips=chips(),
        table=[list(columns), *body],
    )

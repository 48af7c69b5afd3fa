"""Pictures and summaries of a scene, gathered block by block at a size that a page can show."""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.assessment import Outcome
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.legend import Legend
from hsi_rvm.model.blocks import longest_line, tile

_SIDE = 900  # the most pixels on a side of a picture
_FALSE_COLOUR = (850, 650, 550)  # nm: vegetation is red
RIGHT, WRONG = (200, 205, 210), (200, 30, 30)


class Overview:
    """`pictures` are RGBA arrays by title, transparent where there is nothing to show."""

    def __init__(self, grid: Grid, legend: Legend, nodata: float) -> None:
        self.grid, self.legend, self._nodata = grid, legend, nodata
        self.step = -(-max(grid.shape) // _SIDE)
        self.pictures: dict[str, Array] = {}
        self.areas = np.zeros(len(legend.ids), int)  # pixels of each class in the map
        self.spectra: Array | None = None  # (classes, bands), NaN for a bad band
        self.wavelengths: Array | None = None
        self._shape = -(-grid.rows // self.step), -(-grid.cols // self.step)
        self._colours = np.array(list(legend.colours.values()), np.uint8)

    def _thinned(self, window: Window) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        """The pixels of a block that the pictures show, and their place in the pictures."""
        shown = (
            slice(-window.top % self.step, None, self.step),
            slice(-window.left % self.step, None, self.step),
        )
        return shown, Window(*(-(-end // self.step) for end in window)).slices

    def _picture(self, title: str) -> Array:
        return self.pictures.setdefault(title, np.zeros((*self._shape, 4), np.uint8))

    def _paint(self, title: str, place: tuple[slice, slice], colours: Array, shown: Array) -> None:
        self._picture(title)[place] = np.dstack([colours, shown * 255])

    def add_classes(self, window: Window, block: Array) -> None:
        classified = block[0] != self._nodata
        numbers = np.searchsorted(self.legend.ids, block[0]) * classified
        self.areas += np.bincount(numbers[classified], minlength=len(self.areas))
        shown, place = self._thinned(window)
        self._paint("Map", place, self._colours[numbers[shown]], classified[shown])

    def add_confidence(self, window: Window, block: Array) -> None:
        from matplotlib import colormaps

        shown, place = self._thinned(window)
        colours = colormaps["viridis"](block[0][shown], bytes=True)[..., :3]
        self._paint("Confidence", place, colours, np.isfinite(block[0][shown]))

    def _mark(self, title: str, pixels: Pixels, colours: Array) -> None:
        own = pixels.scenes == 0
        place = pixels.rows[own] // self.step, pixels.cols[own] // self.step
        self._picture(title)[place] = np.column_stack([colours[own], np.full(own.sum(), 255)])

    def add_reference(self, labelled: Pixels, outcome: Outcome | None) -> None:
        self._mark(
            "Reference", labelled, self._colours[np.searchsorted(self.legend.ids, labelled.ids)]
        )
        if outcome is not None:
            right = outcome.predicted == outcome.pixels.ids
            self._mark("Errors", outcome.pixels, np.where(right[:, None], RIGHT, WRONG))

    def add_cube(self, cube: Cube, bands: Array, labelled: Pixels) -> None:
        """One pass over the cube gives the false-colour picture and each class's mean spectrum."""
        chosen, pixels = _false_colour_bands(cube, bands), labelled.take(labelled.scenes == 0)
        values = np.full((*self._shape, 3), np.nan, np.float32)
        sums, counts = np.zeros((len(self.areas), len(bands))), np.zeros(len(self.areas))
        pixels = pixels.take(np.arange(0, len(pixels.ids), len(pixels.ids) // 50_000 + 1))
        blocks = tile(cube, max(cube.grid.shape), longest_line(cube))
        windows = [part for block in blocks for part in cube.split(cube.scanned(block))]
        for window, strip in zip(windows, cube.strips(windows), strict=True):
            (shown, place), valid = self._thinned(window), cube.valid(strip, bands)
            values[place] = np.where(
                valid[shown][..., None], strip.stored[shown][..., chosen], np.nan
            )
            own = pixels.take(window.holds(pixels.rows, pixels.cols))
            at = own.rows - window.top, own.cols - window.left
            numbers = np.searchsorted(self.legend.ids, own.ids)[valid[at]]
            np.add.at(sums, numbers, strip.stored[at][valid[at]][:, bands].astype(float))
            np.add.at(counts, numbers, 1)
        self.spectra = np.full((len(counts), cube.bands.count), np.nan)
        self.spectra[:, bands] = sums / np.where(counts, counts, np.nan)[:, None]
        self.spectra = self.spectra * cube.bands.gains + cube.bands.offsets
        self.wavelengths = cube.wavelengths
        valid = np.isfinite(values[..., 0])
        if valid.any():
            low, high = np.percentile(values[valid], [2, 98], axis=0)
            stretched = np.nan_to_num((values - low) / (high - low).clip(1e-30)).clip(0, 1)
            self._paint("False colour", (slice(None), slice(None)), stretched * 255, valid)


def _false_colour_bands(cube: Cube, bands: Array) -> Array:
    if cube.wavelengths is not None:
        gaps = np.abs(cube.wavelengths[bands] - np.array(_FALSE_COLOUR)[:, None])
        if len(set(gaps.argmin(axis=1))) == 3:
            return np.asarray(bands[gaps.argmin(axis=1)])
    # Where these colours fall in a sensor that spans 400 to 2500 nm, or else well apart.
    shares = (0.24, 0.13, 0.08) if len(bands) > 150 else (0.85, 0.5, 0.25)
    return np.asarray(bands[(np.array(shares) * len(bands)).astype(int)])

"""The stages that need no labels: from a window of a cube to features, line by line."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.tiles import affine
from hsi_rvm.features.context import Context, Links
from hsi_rvm.features.spectra import to_planes
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.grid import Window
from hsi_rvm.io.matching import BandMatch


class Source(NamedTuple):
    """A cube, and how its bands become the model's."""

    cube: Cube
    match: BandMatch


class Lines(NamedTuple):
    """Features (features, pixels) of each line of `window`, in scan order.

    `valid` and `links` cover the same window, and fill as the lines are drawn.
    """

    window: Window
    features: Iterator[Array]
    valid: Array
    links: Links


@dataclass(frozen=True, eq=False)
class Extractor:
    mean: Array
    deviation: Array
    whitening: Array | None = None  # (components, bands), on standardised bands
    context: Context | None = None

    @property
    def reach(self) -> int:
        """How far away a pixel can be and still affect another."""
        return 0 if self.context is None else self.context.reach

    @property
    def channels(self) -> int:
        return len(self.mean if self.whitening is None else self.whitening)

    @property
    def size(self) -> int:
        return self.channels * (int(np.count_nonzero(self.context.mix)) if self.context else 1)

    def validity_probe(self) -> "Extractor":
        """The cheapest extractor with the same pixels valid."""
        return Extractor(self.mean, self.deviation, np.eye(1, len(self.mean)))

    def lines(self, source: Source, window: Window) -> Lines:
        """The features of a window given in scan order. Its lines include the side margins."""
        outer = window.grown(self.reach).clipped(source.cube.scanned(source.cube.grid.whole))
        first, stop = window.top - outer.top, window.bottom - outer.top
        valid = np.zeros(outer.shape, bool)
        spectra = self._spectra(source, outer, valid)
        if self.context is None:
            return Lines(window, (line for line, _ in spectra), valid, Links.empty((0, 0)))
        links = Links.empty(outer.shape)
        features = map(self.context.stack, islice(self.context.stream(spectra, links), first, stop))
        covered = outer._replace(top=window.top, bottom=window.bottom)
        return Lines(covered, features, valid[first:stop], links.lines(first, stop))

    def _spectra(self, source: Source, area: Window, valid: Array) -> Iterator[tuple[Array, Array]]:
        cube, match = source
        gains, offsets, matrix, bias = self._coefficients(match)
        empty = np.zeros((self.channels, area.shape[1]), np.float32)
        at = 0
        for strip in cube.strips(cube.split(cube.scanned(area))):
            stored, usable = strip.stored, cube.valid(strip, match.bands)
            if cube.column_major:
                stored, usable = stored.swapaxes(0, 1), usable.T
            valid[at : at + len(stored)] = usable
            for line in stored:
                planes = empty
                if valid[at].any():
                    planes = to_planes(line, valid[at], match.bands, gains, offsets)
                    planes = planes if matrix is None else affine(matrix, bias, planes)
                yield planes, valid[at]
                at += 1
            del strip, stored, line  # or two strips are in memory while the next is read

    def _coefficients(self, match: BandMatch) -> tuple[Array, Array, Array | None, Array]:
        """Units, resampling, standardising and whitening as one scaling and one product."""
        gains, offsets, matrix = match.gains, match.offsets, self.whitening
        if match.resampling is None:
            gains, offsets = gains / self.deviation, (offsets - self.mean) / self.deviation
            bias = np.zeros(self.channels)
        else:
            level = np.abs(self.mean).max() + self.deviation.max()  # keeps values near 1
            gains, offsets = gains / level, offsets / level
            after = (np.eye(len(self.mean)) if matrix is None else matrix) / self.deviation
            matrix, bias = after @ match.resampling * level, -after @ self.mean
        single = None if matrix is None else np.ascontiguousarray(matrix, np.float32)
        return gains.astype(np.float32), offsets.astype(np.float32), single, bias.astype(np.float32)

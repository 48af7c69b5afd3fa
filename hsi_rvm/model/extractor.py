"""The stages that need no labels: from a window of a cube to features, line by line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array, Doubles
from hsi_rvm.compute.tiles import affine
from hsi_rvm.features.context import Context, Links, halo_of
from hsi_rvm.features.layers import ExtraLayer
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.features.spectra import UnitLength, to_planes
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Window
from hsi_rvm.stage import Stage, expect, expect_shape


class MatchedCube(NamedTuple):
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
class Extractor(Stage):
    """A pixel's features are its channels, and then the context's smoothed copies of some."""

    mean: Doubles
    deviation: Doubles
    whitening: Doubles | None = None  # (channels, bands), on (band - mean) / deviation
    unit_length: UnitLength | None = None
    context: Context | None = None
    layers: tuple[ExtraLayer, ...] = ()  # their channels follow the spectrum's

    def check(self) -> None:
        expect_shape(self.mean, (None,), "mean")
        expect_shape(self.deviation, self.mean.shape, "deviation")
        expect_shape(self.whitening, (None, len(self.mean)), "whitening")
        expect(self.deviation.min() > 0 and self.spectral_channels > 0, "whitening")
        if self.unit_length:
            expect(self.whitening is not None, "unit length")
            expect_shape(self.unit_length.bias, (self.spectral_channels,), "unit length")
        if self.context:
            expect(max(len(self.context.guide), self.context.channels) <= self.channels, "context")

    @property
    def halo(self) -> int:
        """How far away a pixel can be and still affect another's features."""
        return halo_of(self.context.scales) if self.context else 0

    @property
    def spectral_channels(self) -> int:
        return len(self.mean if self.whitening is None else self.whitening)

    @property
    def channels(self) -> int:
        return self.spectral_channels + sum(len(layer.matrix) for layer in self.layers)

    @property
    def size(self) -> int:
        smoothed = self.context.channels * len(self.context.scales) if self.context else 0
        return self.channels + smoothed

    def without_context(self) -> "Extractor":
        return replace(self, context=None)

    def on_rows(self, spectra: Array) -> Array:
        """Spectra (samples, the model's bands) to their channels (samples, channels)."""
        standard = ((spectra - self.mean) / self.deviation).T
        return self._whitener()(np.ascontiguousarray(standard, np.float32)).T

    def lines(self, source: MatchedCube, window: Window, margin: int) -> Lines:
        """The features of a window given in scan order, from the pixels within `margin` of it.

        The lines include the side margins.
        """
        outer = window.grown(margin).clipped(source.cube.scanned(source.cube.grid.whole))
        covered = outer._replace(top=window.top, bottom=window.bottom)
        first, stop = window.top - outer.top, window.bottom - outer.top
        valid = np.zeros(outer.shape, bool)
        channels = self._channels(source, outer, valid)
        if self.layers:
            channels = self._with_layers(channels, source.cube, outer)
        if source.cube.grid.records:  # no spectrum of a table is linked to another
            channels = ((line, np.zeros_like(usable)) for line, usable in channels)
        if self.context is None:
            no_links = Links(np.zeros((0, 0)), np.zeros((0, 0)), 1.0)
            features = islice((line for line, _ in channels), first, stop)
            return Lines(covered, features, valid[first:stop], no_links)
        links = self.context.empty_links(outer.shape)
        stacked = map(np.concatenate, islice(self.context.stream(channels, links), first, stop))
        return Lines(covered, stacked, valid[first:stop], links.lines(first, stop))

    def _channels(
        self, source: MatchedCube, area: Window, valid: Array
    ) -> Iterator[tuple[Array, Array]]:
        cube, match = source
        standardise, whiten = self._standardiser(match), self._whitener()
        empty = np.zeros((self.spectral_channels, area.shape[1]), np.float32)
        at = 0
        for strip in cube.strips(cube.split(cube.scanned(area))):
            stored, usable = strip.stored, cube.valid(strip, match.bands)
            if cube.column_major:
                stored, usable = stored.swapaxes(0, 1), usable.T
            valid[at : at + len(stored)] = usable
            for line in stored:
                yield whiten(standardise(line, valid[at])) if valid[at].any() else empty, valid[at]
                at += 1
            del strip, stored, line  # or two strips are in memory while the next is read

    def _with_layers(
        self, channels: Iterator[tuple[Array, Array]], cube: Cube, area: Window
    ) -> Iterator[tuple[Array, Array]]:
        """A pixel that a layer lacks is marked, in place, as having no data."""

        def lines_of(stage: ExtraLayer, layer: Cube) -> Iterator[Array]:
            as_cube = replace(layer, column_major=cube.column_major, dtype=np.dtype(float))
            for strip in layer.strips(as_cube.split(cube.scanned(area))):
                yield from map(stage, layer.values(strip).swapaxes(0, int(cube.column_major)))

        for (line, valid), *extra in zip(
            channels, *map(lines_of, self.layers, cube.layers), strict=True
        ):
            planes = np.concatenate([line, *extra])
            valid &= np.isfinite(planes[len(line) :]).all(axis=0)
            planes[len(line) :, ~valid] = 0
            yield planes, valid

    def _standardiser(self, match: BandMatch) -> Callable[[Array, Array], Array]:
        """From a line of stored values and its validity to planes of standardised bands."""
        if match.mixing is None:
            gains = (match.gains / self.deviation).astype(np.float32)
            offsets = ((match.offsets - self.mean) / self.deviation).astype(np.float32)
            return lambda line, valid: to_planes(line, valid, match.bands, gains, offsets)
        from scipy.sparse import csr_array  # slow to import, and most cubes need no mixing

        level = np.abs(self.mean).max() + self.deviation.max()  # keeps values near 1
        gains, offsets = (
            (each / level).astype(np.float32) for each in (match.gains, match.offsets)
        )
        mixing = csr_array(match.mixing * level / self.deviation[:, None], dtype=np.float32)
        shift = ((match.shift - self.mean) / self.deviation).astype(np.float32)[:, None]

        def standardise(line: Array, valid: Array) -> Array:
            planes: Array = mixing @ to_planes(line, valid, match.bands, gains, offsets)
            return np.add(planes, shift, out=planes) if shift.any() else planes

        return standardise

    def _whitener(self) -> Callable[[Array], Array]:
        if self.whitening is None:
            return lambda planes: planes
        matrix = np.ascontiguousarray(self.whitening, np.float32)
        no_bias, unit_length = np.zeros(len(matrix), np.float32), self.unit_length

        def whiten(planes: Array) -> Array:
            channels = affine(matrix, no_bias, planes)
            return unit_length(channels, planes) if unit_length else channels

        return whiten

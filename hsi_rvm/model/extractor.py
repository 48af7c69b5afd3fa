"""The stages that need no labels: from a window of a cube to features, line by line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array, Doubles
from hsi_rvm.compute.tiles import affine, planar
from hsi_rvm.features.context import Context, Links, halo_of
from hsi_rvm.features.layers import ExtraLayer
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.features.spectra import UnitLength, to_planes
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Window
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.stage import Stage, expect, expect_shape


class Lines(NamedTuple):
    """Features (features, pixels) of each line of `window`, in scan order.

    `valid`, `gaps` and `links` cover the same window, and fill as the lines are drawn.
    """

    window: Window
    features: Iterator[Array]
    valid: Array
    gaps: Array  # (lines, layers, pixels): where the cube has data, and a layer has none
    links: Links
    size: int  # how many features there are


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

    def halo_of(self, features: int) -> int:
        """The halo of this many of the first features."""
        return self.halo if features > self.channels else 0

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
        standard = planar((spectra - self.mean) / self.deviation, np.float32)
        return self._whitener()(standard).T

    def alone(self, stored: Array, valid: Array, match: BandMatch) -> Array:
        """The features (features, spectra) of stored spectra that have no neighbours."""
        standard = self._standardiser(match)(stored, valid)
        channels = self._whitener()(standard)
        if self.context is None:
            return channels
        unchanged = [channels[: self.context.channels]] * len(self.context.scales)
        return np.concatenate([channels, *unchanged])

    def lines(self, cube: Cube, match: BandMatch, window: Window, margin: int) -> Lines:
        """The features of a window given in scan order, from the pixels within `margin` of it.

        The lines include the side margins.
        """
        outer = window.grown(margin).clipped(cube.all_lines)
        covered = outer._replace(top=window.top, bottom=window.bottom)
        rows, _ = window.within(outer)
        valid = np.zeros(outer.shape, bool)
        gaps = np.zeros((len(valid), len(self.layers), valid.shape[1]), bool)
        channels = self._channels(cube, match, outer, valid)
        if self.layers:
            channels = self._with_layers(channels, cube, outer, gaps)
        if self.context is None:
            links = Links(np.zeros((0, 0)), np.zeros((0, 0)), 1.0)
            features: Iterator[Array] = islice(
                (line for line, _ in channels), rows.start, rows.stop
            )
        else:
            links = self.context.empty_links(outer.shape)
            parts = islice(self.context.stream(channels, links), rows.start, rows.stop)
            features = map(np.concatenate, parts)
        own_links = links.lines(rows.start, rows.stop)
        return Lines(covered, features, valid[rows], gaps[rows], own_links, self.size)

    def _channels(
        self, cube: Cube, match: BandMatch, area: Window, valid: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Each line's channels, and its row of `valid`, which is filled on the way."""
        standardise = self._standardiser(match)
        whiten = self._whitener()
        empty = np.zeros((self.spectral_channels, area.shape[1]), np.float32)
        at = 0
        for strip in cube.strips(cube.split(cube.scanned(area))):
            stored = strip.stored
            usable = cube.valid(strip, match.bands)
            if cube.column_major:
                stored = stored.swapaxes(0, 1)
                usable = usable.T
            valid[at : at + len(stored)] = usable
            for line in stored:
                stop_if_cancelled()
                channels = whiten(standardise(line, valid[at])) if valid[at].any() else empty
                yield channels, valid[at]
                at += 1
            del strip, stored, line  # or two strips are in memory while the next is read

    def _with_layers(
        self, channels: Iterator[tuple[Array, Array]], cube: Cube, area: Window, gaps: Array
    ) -> Iterator[tuple[Array, Array]]:
        """A pixel that a layer lacks is marked, in place, in `gaps` and as having no data."""

        def lines_of(stage: ExtraLayer, layer: Cube) -> Iterator[Array]:
            # It is cut as the cube is scanned, and for the size that its values have as floats.
            as_read = replace(layer, column_major=cube.column_major, dtype=np.dtype(float))
            for strip in layer.strips(as_read.split(cube.scanned(area))):
                values = layer.values(strip)
                yield from map(stage, values.swapaxes(0, 1) if cube.column_major else values)

        of_layers = map(lines_of, self.layers, cube.layers)
        for (line, valid), own_gaps, *extra in zip(channels, gaps, *of_layers, strict=True):
            own_gaps[:] = [valid & ~np.isfinite(each).all(axis=0) for each in extra]
            valid &= ~own_gaps.any(axis=0)
            planes = np.concatenate([line, *extra])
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
        gains = (match.gains / level).astype(np.float32)
        offsets = (match.offsets / level).astype(np.float32)
        mixing = csr_array(match.mixing * level / self.deviation[:, None], dtype=np.float32)
        shift = ((match.shift - self.mean) / self.deviation).astype(np.float32)

        def standardise(line: Array, valid: Array) -> Array:
            planes: Array = mixing @ to_planes(line, valid, match.bands, gains, offsets)
            if shift.any():
                planes += shift[:, None]
            return planes

        return standardise

    def _whitener(self) -> Callable[[Array], Array]:
        if self.whitening is None:
            return lambda planes: planes
        matrix = np.ascontiguousarray(self.whitening, np.float32)
        no_bias = np.zeros(len(matrix), np.float32)
        unit_length = self.unit_length

        def whiten(planes: Array) -> Array:
            channels = affine(matrix, no_bias, planes)
            return unit_length(channels, planes) if unit_length else channels

        return whiten

    def with_layer_spans(self, features: Array) -> "Extractor":
        """Each layer keeps the span that it has in these features (pixels, features)."""
        layers = []
        start = self.spectral_channels
        for layer in self.layers:
            channels = features[:, start : start + len(layer.matrix)]
            span = np.array([channels.min(axis=0), channels.max(axis=0)])
            layers.append(replace(layer, span=span))
            start += len(layer.matrix)
        return replace(self, layers=tuple(layers))

"""The compiled steps from a line of stored values to planes of spectra."""

from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array, Singles
from hsi_rvm.compute.jit import compiled
from hsi_rvm.stage import Stage, expect, expect_shape

_PIXELS_PER_PASS = 128  # their spectra stay in cache while they are transposed
_OUTLIER = 1e6  # typical values; beyond it, squares could overflow float32


def _scale_in_numpy(
    values: Array,
    by_band: bool,
    valid: Array,
    bands: Array,
    gains: Array,
    offsets: Array,
    out: Array,
) -> None:
    with np.errstate(all="ignore"):
        planes = values if by_band else values.T
        scaled = planes[bands] * gains[:, None] + offsets[:, None]
    out[:] = np.where(valid, scaled.clip(-_OUTLIER, _OUTLIER), 0)


@compiled(_scale_in_numpy, exactly=True)
def _scale(
    values: Array,
    by_band: bool,
    valid: Array,
    bands: Array,
    gains: Array,
    offsets: Array,
    out: Array,
) -> None:
    limit = np.float32(_OUTLIER)
    zero = np.float32(0)
    pixels = len(valid)
    if not by_band:  # transpose into `out`. Unsigned indices spare a test for negative ones
        for start in range(0, pixels, _PIXELS_PER_PASS):
            for i in range(len(bands)):
                for n in range(start, min(start + _PIXELS_PER_PASS, pixels)):
                    out[i, np.uint64(n)] = values[np.uint64(n), np.uint64(bands[i])]
    for i in range(len(bands)):
        source = values[bands[i]] if by_band else out[i]
        target = out[i]
        gain = gains[i]
        offset = offsets[i]
        for n in range(pixels):
            value = source[n] * gain + offset
            value = limit if value > limit else value
            value = -limit if value < -limit else value
            target[n] = value if valid[n] else zero


def to_planes(stored: Array, valid: Array, bands: Array, gains: Array, offsets: Array) -> Array:
    """A line (pixels, all bands) to float32 (bands, pixels), with 0 where it is not valid."""
    by_band = abs(stored.strides[0]) < abs(stored.strides[1])
    out = np.empty((len(bands), len(stored)), np.float32)
    with np.errstate(over="ignore"):  # NumPy converts, so that one compiled loop serves every type
        values = np.require(stored.T if by_band else stored, np.float32, ["C", "A", "W"])
    _scale(values, by_band, valid, bands, gains, offsets, out)
    return out


def _add_squares_in_numpy(planes: Array, total: Array) -> None:
    total += (planes * planes).sum(axis=0)


@compiled(_add_squares_in_numpy, exactly=True)
def _add_squares(planes: Array, total: Array) -> None:
    for band in range(len(planes)):
        for n in range(len(total)):
            total[n] += planes[band, n] * planes[band, n]


@dataclass(frozen=True, eq=False)
class UnitLength(Stage):
    """Parts a spectrum's shape from its brightness, which shade and slope change the most.

    Channel 0 becomes the log of the spectrum's length. The next `shapes` channels become what they
    would be had the spectrum been of length 1. `bias` is then added to all.
    """

    shapes: int
    floor: float  # the least length, which keeps the noise of black pixels in bounds
    brightness_scale: float
    bias: Singles

    def check(self) -> None:
        expect_shape(self.bias, (None,), "bias")
        expect(0 < self.shapes < len(self.bias) and self.floor > 1e-12, "unit length")

    def __call__(self, channels: Array, spectra: Array) -> Array:
        """`channels` are linear in `spectra`, and are changed in place. Both are planes."""
        squares = np.zeros(spectra.shape[1], np.float32)
        _add_squares(spectra, squares)
        lengths = np.sqrt(squares + np.float32(self.floor**2))
        channels[0] = np.log(lengths) * np.float32(self.brightness_scale)
        channels[1 : 1 + self.shapes] *= 1 / lengths
        channels += self.bias[:, None]
        return channels

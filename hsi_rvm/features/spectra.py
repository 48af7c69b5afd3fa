"""Standardising and noise-whitening single spectra."""

from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled_exactly

_PIXELS_PER_PASS = 128  # their spectra stay in cache while they are transposed
_OUTLIER = 1e6  # standard deviations; beyond it, squares could overflow float32
_NOISE_FLOOR = 1e-6  # of a band's variance, for bands that were interpolated from others


@compiled_exactly
def _scale(source: Array, valid: Array, gain: float, offset: float, target: Array) -> None:
    limit, zero = np.float32(_OUTLIER), np.float32(0)
    for n in range(len(source)):
        value = np.float32(source[n]) * gain + offset
        value = limit if value > limit else -limit if value < -limit else value
        target[n] = value if valid[n] else zero


@compiled_exactly
def to_planes(stored: Array, valid: Array, bands: Array, gains: Array, offsets: Array) -> Array:
    """A line (pixels, all bands) to float32 (bands, pixels), with 0 where it is not valid."""
    out = np.empty((len(bands), len(stored)), np.float32)
    if stored.strides[0] == stored.itemsize:  # each band is one run, and needs no copy
        for i in range(len(bands)):
            _scale(np.ascontiguousarray(stored[:, bands[i]]), valid, gains[i], offsets[i], out[i])
        return out
    run = np.empty(_PIXELS_PER_PASS, stored.dtype)
    for start in range(0, len(stored), _PIXELS_PER_PASS):
        stop = min(start + _PIXELS_PER_PASS, len(stored))
        for i in range(len(bands)):
            source = stored[start:stop, bands[i]]
            for n in range(len(source)):
                run[n] = source[n]
            _scale(run[: len(source)], valid[start:stop], gains[i], offsets[i], out[i, start:stop])
    return out


def neighbour_differences(patches: Array, valid: Array) -> Array:
    """Differences between valid neighbours in patches (n, rows, cols, bands), one a row."""
    down = (patches[:, 1:] - patches[:, :-1])[valid[:, 1:] & valid[:, :-1]]
    across = (patches[:, :, 1:] - patches[:, :, :-1])[valid[:, :, 1:] & valid[:, :, :-1]]
    return np.concatenate([down, across])


def _scatter(rows: Array) -> Array:
    total = np.zeros((rows.shape[1], rows.shape[1]))
    for start in range(0, len(rows), 8192):
        part = rows[start : start + 8192].astype(np.float64)
        total += part.T @ part
    return total / max(len(rows), 1)


@dataclass(frozen=True, eq=False)
class SceneStatistics:
    """Covariances are of the standardised bands."""

    mean: Array
    deviation: Array
    covariance: Array
    noise: Array

    @classmethod
    def of(cls, patches: Array, valid: Array) -> "SceneStatistics":
        spectra = patches[valid]
        mean = spectra.mean(axis=0, dtype=np.float64)
        covariance = _scatter(spectra - mean.astype(np.float32))
        deviation = np.sqrt(np.diag(covariance))
        deviation[deviation == 0] = 1
        scale = np.outer(deviation, deviation)
        differences = neighbour_differences(patches, valid)
        noise = _scatter(differences) / scale / 2
        # Too few neighbours leave the estimate singular, so it leans on equal noise in all bands.
        doubt = min(len(mean) / max(len(differences), 1), 1) ** 4
        noise += np.eye(len(mean)) * (_NOISE_FLOOR + doubt * (np.trace(noise) / len(mean) or 1))
        return cls(mean, deviation, covariance / scale, noise)

    def whitening(self, method: str, components: int) -> tuple[Array, Array]:
        """Components (components, bands) that have unit noise, and their variances.

        "neighbours" takes all that differs between neighbours as noise: the minimum noise
        fraction transform. "bands" takes only what the other bands cannot predict of that, which
        suits scenes whose neighbouring pixels really differ.
        """
        noise = self.noise
        if method == "bands":
            noise = np.diag(1 / np.diag(np.linalg.inv(noise)))
        unmix = np.linalg.inv(np.linalg.cholesky(noise))
        variances, vectors = np.linalg.eigh(unmix @ self.covariance @ unmix.T)
        matrix = (vectors.T @ unmix)[::-1][:components]
        signs = np.sign(matrix[range(len(matrix)), np.abs(matrix).argmax(axis=1)])
        return matrix * signs[:, None], variances[::-1][:components].clip(0.5)

"""A scene's statistics, and the components in which its noise is white."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from hsi_rvm.arrays import Array
from hsi_rvm.progress import stop_if_cancelled

_NOISE_FLOOR = 1e-6  # of a band's variance, for bands that were interpolated from others
_PATCHES_AT_ONCE = 32
_ROWS_AT_ONCE = 8192
_PREDICTING_BANDS = 3


class Components(NamedTuple):
    matrix: Array  # (components, bands), on standardised bands
    variances: Array


def neighbour_differences(patches: Array, valid: Array) -> Array:
    """Differences between valid neighbours in patches (n, rows, cols, bands), one a row."""
    down = (patches[:, 1:] - patches[:, :-1])[valid[:, 1:] & valid[:, :-1]]
    across = (patches[:, :, 1:] - patches[:, :, :-1])[valid[:, :, 1:] & valid[:, :, :-1]]
    return np.concatenate([down, across])


def _scatter(rows: Array) -> Array:
    stop_if_cancelled()
    exact = rows.astype(np.float64)
    return np.asarray(exact.T @ exact)


def _noise_between_bands(correlation: Array, count: int) -> Array:
    """What the few bands on each side cannot predict of a band, among `count` spectra.

    All the other bands together would predict it perfectly in a small library.
    """
    side = int(np.clip(count // 10, 1, _PREDICTING_BANDS))
    steadied = correlation + _NOISE_FLOOR * np.eye(len(correlation))
    residuals = np.empty(len(steadied))
    for band in range(len(steadied)):
        near = slice(max(band - side, 0), band + side + 1)
        precisions = np.diag(np.linalg.inv(steadied[near, near]))
        residuals[band] = 1 / precisions[band - near.start]
    return np.diag(residuals)


def _moments(spectra: Array, valid: Array, step: int) -> tuple[Array, Array, Array]:
    """The mean, deviation and correlation of valid spectra (n, ..., bands), `step` at a time."""
    mean = spectra.mean(axis=tuple(range(valid.ndim)), where=valid[..., None], dtype=np.float64)
    covariance = np.zeros((len(mean), len(mean)))
    for start in range(0, len(spectra), step):
        part = slice(start, start + step)
        covariance += _scatter(spectra[part][valid[part]] - mean) / valid.sum()
    deviation = np.sqrt(np.diag(covariance))
    deviation[deviation <= 1e-7 * np.abs(mean)] = 1
    return mean, deviation, covariance / np.outer(deviation, deviation)


def leading_components(covariance: Array, noise: Array | None, count: int) -> Components:
    """The directions of most variance, each scaled to unit noise, or else to unit length."""
    stop_if_cancelled()
    bands = len(covariance)
    wanted = max(bands - count, 0), bands - 1
    variances, vectors = linalg.eigh(covariance, noise, subset_by_index=wanted)
    matrix = vectors.T[::-1]
    largest_entries = matrix[range(len(matrix)), np.abs(matrix).argmax(axis=1)]
    return Components(matrix * np.sign(largest_entries)[:, None], variances[::-1])


@dataclass(frozen=True, eq=False)
class SceneStatistics:
    """Covariances are of the standardised bands."""

    mean: Array
    deviation: Array
    covariance: Array
    noise: Array  # half the covariance of the differences between neighbours

    @classmethod
    def of_rows(cls, spectra: Array, valid: Array) -> "SceneStatistics":
        """Of a table's spectra (n, bands), which have no neighbours."""
        mean, deviation, correlation = _moments(spectra, valid, _ROWS_AT_ONCE)
        return cls(mean, deviation, correlation, _noise_between_bands(correlation, valid.sum()))

    @classmethod
    def of_patches(cls, patches: Array, valid: Array) -> "SceneStatistics":
        """`patches` is (n, rows, cols, bands), and `valid` is (n, rows, cols)."""
        mean, deviation, correlation = _moments(patches, valid, _PATCHES_AT_ONCE)
        bands = len(mean)
        noise = np.zeros((bands, bands))
        pairs = 0
        for start in range(0, len(patches), _PATCHES_AT_ONCE):
            part = slice(start, start + _PATCHES_AT_ONCE)
            differences = neighbour_differences(patches[part], valid[part])
            noise += _scatter(differences)
            pairs += len(differences)
        pairs = max(pairs, 1)
        noise /= 2 * pairs * np.outer(deviation, deviation)
        # Too few neighbours leave the estimate singular, so it leans on equal noise in all bands.
        doubt = min(bands / pairs, 1) ** 4
        mean_noise = np.trace(noise) / bands or 1
        noise += np.eye(bands) * (_NOISE_FLOOR + doubt * mean_noise)
        return cls(mean, deviation, correlation, noise)

    def whitening(self, method: str, count: int, one_length: bool = False) -> Components:
        """Components that have unit noise.

        "neighbours" takes all that differs between neighbours as noise: the minimum noise
        fraction transform. "bands" takes only what the other bands cannot predict of that, which
        suits scenes whose neighbouring pixels really differ.
        """
        noise = self.noise
        if method == "bands":
            if one_length:  # such spectra's bands would seem to predict each other's noise
                along = self.mean / self.deviation
                noise = noise + np.outer(along, along) * np.trace(noise) / (along @ along or 1)
            noise = np.diag(1 / np.diag(np.linalg.inv(noise)))
        matrix, variances = leading_components(self.covariance, noise, count)
        return Components(matrix, variances.clip(0.5))

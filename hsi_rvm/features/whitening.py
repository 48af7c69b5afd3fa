"""A scene's statistics, and the components in which its noise is white."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from hsi_rvm.arrays import Array

_NOISE_FLOOR = 1e-6  # of a band's variance, for bands that were interpolated from others
_PATCHES_AT_ONCE = 32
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
        residuals[band] = 1 / np.diag(np.linalg.inv(steadied[near, near]))[band - near.start]
    return np.diag(residuals)


def leading_components(covariance: Array, noise: Array | None, count: int) -> Components:
    """The directions of most variance, each scaled to unit noise, or else to unit length."""
    bands = len(covariance)
    wanted = max(bands - count, 0), bands - 1
    variances, vectors = linalg.eigh(covariance, noise, subset_by_index=wanted)
    matrix = vectors.T[::-1]
    signs = np.sign(matrix[range(len(matrix)), np.abs(matrix).argmax(axis=1)])
    return Components(matrix * signs[:, None], variances[::-1])


@dataclass(frozen=True, eq=False)
class SceneStatistics:
    """Covariances are of the standardised bands."""

    mean: Array
    deviation: Array
    covariance: Array
    noise: Array  # half the covariance of the differences between neighbours

    @classmethod
    def of(cls, patches: Array, valid: Array, is_image: bool = True) -> "SceneStatistics":
        """`patches` is (n, rows, cols, bands), and `valid` is (n, rows, cols)."""
        mean = patches.mean(axis=(0, 1, 2), where=valid[..., None], dtype=np.float64)
        covariance, noise = np.zeros((2, len(mean), len(mean)))
        pairs, step = 0, max(_PATCHES_AT_ONCE, 8192 // valid[0].size)
        for start in range(0, len(patches), step):
            part, usable = patches[start : start + step], valid[start : start + step]
            differences = neighbour_differences(part, usable & is_image)
            covariance += _scatter(part[usable] - mean) / valid.sum()
            noise += _scatter(differences)
            pairs += len(differences)
        deviation = np.sqrt(np.diag(covariance))
        deviation[deviation <= 1e-7 * np.abs(mean)] = 1
        scale = np.outer(deviation, deviation)
        if not is_image:
            return cls(
                mean,
                deviation,
                covariance / scale,
                _noise_between_bands(covariance / scale, valid.sum()),
            )
        noise /= 2 * max(pairs, 1) * scale
        # Too few neighbours leave the estimate singular, so it leans on equal noise in all bands.
        doubt = min(len(mean) / max(pairs, 1), 1) ** 4
        noise += np.eye(len(mean)) * (_NOISE_FLOOR + doubt * (np.trace(noise) / len(mean) or 1))
        return cls(mean, deviation, covariance / scale, noise)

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

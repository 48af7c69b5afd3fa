"""What the training scene's spectra were like, and how far another cube's lie from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array, Doubles
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.stage import Stage, expect, expect_shape

_LLOYD_STEPS = 6
_NOISE_FLOOR = 2e-7  # a variance: no sensor is trusted beyond a signal-to-noise ratio of 2,000


def nearest(X: Array, centres: Array) -> Array:
    """For each row of X, the number of the nearest centre."""
    gaps = (centres**2).sum(axis=1) - 2 * X @ centres.T  # |x - c|^2, less |x|^2
    return np.asarray(gaps.argmin(axis=1))


def cluster_sums(clusters: Array, values: Array, count: int) -> Array:
    """The rows of `values` summed by cluster, as (count, columns)."""
    membership = clusters == np.arange(count)[:, None]
    return np.asarray(membership.astype(values.dtype) @ values)


def inverse_root(covariance: Array) -> Array:
    """W with W covariance W^T = I."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)))


def _clusters(X: Array, count: int) -> Array:
    """k-means, from the first rows."""
    centres = X[:count]
    for _ in range(_LLOYD_STEPS):
        _, clusters, sizes = np.unique(nearest(X, centres), return_inverse=True, return_counts=True)
        centres = cluster_sums(clusters, X, len(sizes)) / sizes[:, None].astype(X.dtype)
    return np.asarray(clusters)


@dataclass(frozen=True, eq=False)
class Misfit:
    """Spectra beside their nearest prototypes. In the training scene, a typical distance is 1."""

    clusters: Array
    residuals: Array  # (spectra, bands), whitened
    distances: Array  # squared

    @cached_property
    def distance(self) -> float:
        """That of the better part of the spectra, so that cloud over the rest does not count."""
        return float(np.quantile(self.distances, 0.25)) + 1e-9

    @cached_property
    def weights(self) -> Array:
        """They sum to 1, and leave out the spectra that match nothing."""
        weights = np.minimum(2 * self.distance / self.distances.clip(1e-9), 1) ** 2
        return np.asarray(weights / weights.sum())

    @property
    def bias(self) -> float:
        """The part of the distance that all spectra share. Radiometry shows here."""
        return float(((self.weights @ self.residuals) ** 2).sum())

    @property
    def scatter(self) -> float:
        """The distance that is left without that part."""
        centred = self.residuals - self.weights @ self.residuals
        return float(np.quantile((centred**2).sum(axis=1), 0.25))

    @property
    def variety(self) -> float:
        """The effective number of prototypes that the spectra are like."""
        return float(1 / (np.bincount(self.clusters, self.weights) ** 2).sum())


@dataclass(frozen=True, eq=False)
class Radiometry(Stage):
    """Prototype spectra, in units of `level`, and the covariance of pixels about them."""

    level: Doubles  # each band's root mean square
    prototypes: Doubles  # (prototypes, bands)
    shares: Doubles  # of the scene, for each prototype
    spreads: Doubles  # the scale of the covariance about each
    covariance: Doubles  # (bands, bands), scaled so that a typical squared distance is 1

    @classmethod
    def of(cls, spectra: Array, features: Array, count: int) -> "Radiometry":
        """Spectra (n, bands) in random order are clustered by their features (n, components)."""
        level = np.sqrt(np.mean(spectra.astype(np.float64) ** 2, axis=0))
        level[level == 0] = 1
        X = spectra / level
        count = max(min(count, len(spectra) // 8), 1)
        clusters = _clusters(features, count)
        sizes = np.bincount(clusters)
        prototypes = cluster_sums(clusters, X, len(sizes)) / sizes[:, None]
        residuals = X - prototypes[clusters]
        freedom = max(len(X) - len(sizes), 1)
        stop_if_cancelled()
        whitened = residuals @ inverse_root(_steadied(residuals, freedom)).T
        squares = (whitened**2).mean(axis=1)
        # Each prototype's mean square, drawn towards the typical one where it has few pixels.
        spreads = (np.bincount(clusters, squares) + 2 * np.median(squares) + 1e-3) / (sizes + 1)
        stop_if_cancelled()
        covariance = _steadied(residuals / np.sqrt(spreads[clusters])[:, None], freedom)
        unscaled = cls(level, prototypes, sizes / len(X), spreads, covariance)
        # The prototypes' own pixels lie nearer than new ones would.
        typical = max(unscaled.misfit(X[:2000]).distance, 0.25 * len(level))
        return replace(unscaled, covariance=covariance * typical)

    def check(self) -> None:
        expect_shape(self.prototypes, (None, None), "prototypes")
        count, bands = self.prototypes.shape
        expect_shape(self.covariance, (bands, bands), "covariance")
        for values, size in ((self.level, bands), (self.shares, count), (self.spreads, count)):
            expect(values.shape == (size,) and values.min() > 1e-30, "radiometry")
        expect(np.isfinite(self.whitening).all(), "covariance")

    @cached_property
    def whitening(self) -> Array:
        return inverse_root(self.covariance)

    @property
    def mean(self) -> Array:
        return np.asarray(self.shares @ self.prototypes)

    def misfit(self, X: Array, metric: Array | None = None) -> Misfit:
        """X (n, bands) is in units of `level`. Another whitening `metric` may do the pairing."""
        centred = X - self.mean
        centred_prototypes = self.prototypes - self.mean
        white = centred @ self.whitening.T
        centres = centred_prototypes @ self.whitening.T
        if metric is None:
            clusters = nearest(white, centres)
        else:
            clusters = nearest(centred @ metric.T, centred_prototypes @ metric.T)
        residuals = (white - centres[clusters]) / np.sqrt(self.spreads[clusters])[:, None]
        return Misfit(clusters, residuals, (residuals**2).sum(axis=1))

    def angle(self, X: Array) -> float:
        """In degrees, from the better part of the spectra to their nearest prototypes."""
        cosines = (_unit_rows(X) @ _unit_rows(self.prototypes).T).max(axis=1)
        cosine = np.quantile(cosines, 0.75).clip(-1, 1)
        return float(np.degrees(np.arccos(cosine)))


def _steadied(residuals: Array, freedom: int) -> Array:
    """Their covariance, leaning on its diagonal when they are few for the bands."""
    covariance: Array = residuals.T @ residuals / freedom
    doubt = 1e-3 + min(len(covariance) / freedom, 1) ** 2
    return np.asarray(covariance + np.diag(doubt * np.diag(covariance) + _NOISE_FLOOR))


def _unit_rows(X: Array) -> Array:
    return np.asarray(X / np.linalg.norm(X, axis=1, keepdims=True).clip(1e-30))

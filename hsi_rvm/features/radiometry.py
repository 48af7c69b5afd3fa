"""What the training scene's spectra were like, and how far another cube's lie from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array, Doubles
from hsi_rvm.learn.clustering import cluster_means, k_means, nearest
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.stage import Stage, expect, expect_shape

_NOISE_FLOOR = 2e-7  # a variance: no sensor is trusted beyond a signal-to-noise ratio of 2,000


def inverse_root(covariance: Array) -> Array:
    """W with W covariance W^T = I."""
    return np.asarray(np.linalg.inv(np.linalg.cholesky(covariance)))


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
        clusters = k_means(features, count)
        sizes = np.bincount(clusters)
        prototypes = cluster_means(clusters, X)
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

    def whitened(self, X: Array) -> Array:
        """X (n, bands) is in units of `level`, here and below."""
        return np.asarray((X - self.mean) @ self.whitening.T)

    def misfit(self, X: Array) -> Misfit:
        white = self.whitened(X)
        centres = self.whitened(self.prototypes)
        clusters = nearest(white, centres)
        residuals = (white - centres[clusters]) / np.sqrt(self.spreads[clusters])[:, None]
        return Misfit(clusters, residuals, (residuals**2).sum(axis=1))

    def angle(self, X: Array) -> float:
        """In degrees, from the better part of the spectra to their nearest prototypes."""
        cosines = (unit_rows(X) @ unit_rows(self.prototypes).T).max(axis=1)
        cosine = np.quantile(cosines, 0.75).clip(-1, 1)
        return float(np.degrees(np.arccos(cosine)))

    def brightness(self, spectra: Array, shares: Array | None = None) -> float:
        """That of spectra (n, bands) in the scene's own units, against the scene's."""
        ours = self.shares @ np.linalg.norm(self.prototypes, axis=1)
        theirs = np.average(np.linalg.norm(spectra / self.level, axis=1), weights=shares)
        return float(theirs / ours) or 1.0


def _steadied(residuals: Array, freedom: int) -> Array:
    """Their covariance, leaning on its diagonal when they are few for the bands."""
    covariance: Array = residuals.T @ residuals / freedom
    doubt = 1e-3 + min(len(covariance) / freedom, 1) ** 2
    return np.asarray(covariance + np.diag(doubt * np.diag(covariance) + _NOISE_FLOOR))


def unit_rows(X: Array) -> Array:
    return np.asarray(X / np.linalg.norm(X, axis=1, keepdims=True).clip(1e-30))

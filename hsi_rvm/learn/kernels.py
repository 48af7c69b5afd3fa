"""Kernel functions, and weighted sums of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hsi_rvm.arrays import Array, Singles
from hsi_rvm.compute.threads import thread_map
from hsi_rvm.compute.tiles import affine, planar
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.learn.kernel_loops import pairwise
from hsi_rvm.stage import Stage, expect, expect_shape

FREQUENCY = 1.75  # of the Morlet wavelet h(u) = cos(1.75 u) exp(-u^2 / 2)
_GAMMA_SCALE_SQUARED = (1 + FREQUENCY**2) / 2  # near 0, h(d / scale) is exp(-gamma d^2)
NAMES = ("wavelet", "rbf", "linear", "poly")
_COLUMNS = 128  # of a kernel matrix, that a thread takes at once
_HELD_VALUES = 2**21  # of a kernel, at most, while they are summed


@dataclass(frozen=True)
class Kernel(Stage):
    """A kernel with its parameters settled.

    `name` is one of NAMES, a function of (X, Y), or "exponential" for the powered exponential
    exp(-(sqrt(gamma) |x - y|)^power), which is Laplacian at 1 and Gaussian at 2.
    """

    name: str | Callable[[Array, Array], Array]
    gamma: float = 1.0
    scale: float = 1.0
    degree: int = 3
    coef0: float = 1.0
    power: float = 1.0

    def check(self) -> None:
        widths_fit = all(1e-30 < width < 1e30 for width in (self.gamma, self.scale))
        expect(self.name in NAMES and widths_fit and 0 < self.degree <= 10, "kernel")

    @classmethod
    def of_scale(cls, name: str, scale: float) -> "Kernel":
        """A wavelet kernel of this scale, or another kernel of the same width."""
        return cls(name, gamma=_GAMMA_SCALE_SQUARED / scale**2, scale=scale)

    @classmethod
    def of_gamma(cls, name: str, gamma: float) -> "Kernel":
        return cls.of_scale(name, float(np.sqrt(_GAMMA_SCALE_SQUARED / gamma)))

    def __call__(self, X: Array, Y: Array) -> Array:
        """K[i, j] = k(X[i], Y[j]), in the float type of X."""
        if callable(self.name):
            matrix = np.array(self.name(X, Y), dtype=X.dtype, order="C")
            if matrix.shape != (len(X), len(Y)):
                raise HsiRvmError(
                    f"The kernel function returned shape {matrix.shape} for {len(X)} and "
                    f"{len(Y)} rows. It must take two 2-D arrays and return their kernel matrix."
                )
            return matrix
        return self.against(X)(planar(Y, X.dtype))

    def against(
        self, vectors: Array, sums: tuple[Array, Array] | None = None
    ) -> Callable[[Array], Array]:
        """The function from planes (bands, pixels) to k(pixel, vector) as (vectors, pixels).

        With `sums`, which is weights and a bias, it gives weights @ k + bias.
        """
        vectors = np.array(vectors, order="C")
        if self.name == "wavelet":
            gamma = np.clip(0.5 / self.scale / self.scale, 1e-300, np.finfo(vectors.dtype).max)
            return pairwise(vectors, float(gamma), FREQUENCY / self.scale, sums=sums)
        if self.name == "rbf":
            return pairwise(vectors, float(self.gamma), sums=sums)
        if sums:
            basis = self.against(vectors)
            return lambda planes: affine(*sums, basis(planes))
        if callable(self.name):
            return lambda planes: planar(self(planes.T, vectors))
        if self.name == "exponential":
            return partial(_exponential, pairwise(vectors), float(self.gamma), float(self.power))
        dot = partial(affine, vectors, np.zeros(len(vectors), vectors.dtype))
        if self.name == "linear":
            return dot
        return lambda planes: (self.gamma * dot(planes) + self.coef0) ** self.degree


def _exponential(
    distances: Callable[[Array], Array], gamma: float, power: float, planes: Array
) -> Array:
    values = distances(planes)
    np.log(np.maximum(values, 1e-30, out=values), out=values)  # two steps are quicker than a power
    values *= power / 2
    np.exp(values, out=values)
    values *= -(gamma ** (power / 2))
    return np.asarray(np.exp(values, out=values))


@dataclass(frozen=True, eq=False)
class Expansion(Stage):
    """f(x) = bias + sum_i weights[:, i] k(x, vectors[i]): both a KPCA projection and an RVM."""

    kernel: Kernel
    vectors: Singles  # (vectors, features); the estimators keep float64
    weights: Singles  # (scores, vectors)
    bias: Singles  # (scores,)

    def check(self) -> None:
        expect_shape(self.vectors, (None, None), "vectors")
        expect_shape(self.bias, (None,), "bias")
        expect_shape(self.weights, (len(self.bias), len(self.vectors)), "weights")

    def __call__(self, planes: Array) -> Array:
        """(features, pixels) to (scores, pixels), in the float type of the vectors."""
        dtype = self.vectors.dtype
        pixels = planes.shape[1]
        if not (len(self.vectors) and pixels):
            return np.repeat(self.bias[:, None], pixels, axis=1)
        step = max(_HELD_VALUES // len(self.vectors), _COLUMNS)
        parts = [
            self._function(np.ascontiguousarray(planes[:, at : at + step], dtype))
            for at in range(0, pixels, step)
        ]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def on_rows(self, X: Array) -> Array:
        """(samples, features) to (samples, scores)."""
        return planar(self(X.T))

    def astype(self, dtype: Any) -> "Expansion":
        arrays = (np.array(a, dtype, order="C") for a in (self.vectors, self.weights, self.bias))
        return Expansion(self.kernel, *arrays)

    @cached_property
    def _function(self) -> Callable[[Array], Array]:
        return self.kernel.against(self.vectors, (np.ascontiguousarray(self.weights), self.bias))


def typical_distance(X: Array, weights: Array | None = None) -> float:
    """The root-mean-square distance between two rows, or 1 if all rows are the same."""
    centred = X - np.average(X, axis=0, weights=weights)
    spread = np.average(np.einsum("ij,ij->i", centred, centred, dtype=float), weights=weights)
    return float(np.sqrt(2 * spread)) or 1.0


def _checked(X: ArrayLike, Y: ArrayLike | None, scale: float | None) -> tuple[Array, Array, float]:
    first = np.asarray(X)
    second = first if Y is None else np.asarray(Y)
    if first.ndim != 2 or second.shape[1:] != first.shape[1:] or not (first.size and second.size):
        raise HsiRvmError(
            f"X and Y have shapes {first.shape} and {second.shape}. "
            "Give two (samples, bands) arrays with the same number of bands."
        )
    dtype = np.float32 if first.dtype == second.dtype == np.float32 else np.float64
    first = first.astype(dtype, copy=False)
    second = second.astype(dtype, copy=False)
    if not (np.isfinite(first).all() and np.isfinite(second).all()):
        raise HsiRvmError("X or Y holds NaN or infinity. Remove those rows first.")
    if scale is None:
        scale = 2 * typical_distance(second)
    if not 0 < scale < np.inf:
        raise HsiRvmError(f"scale is {scale}. It must be a positive number.")
    return first, second, float(scale)


@checks_keywords
def wavelet_kernel(X: ArrayLike, Y: ArrayLike | None = None, scale: float | None = None) -> Array:
    """The translation-invariant wavelet kernel, K(x, y) = prod_i h((x_i - y_i) / scale).

    Parameters
    ----------
    X : array (n, bands)
        The first samples.
    Y : array (m, bands), optional
        The second samples. The default is X again.
    scale : float, optional
        The wavelet's dilation. The default is twice the root-mean-square distance within Y.

    Returns
    -------
    array (n, m)
        float32 if both X and Y are, else float64.
    """
    first, second, scale = _checked(X, Y, scale)
    basis = Kernel("wavelet", scale=scale).against(first)
    out = np.empty((len(first), len(second)), first.dtype)

    def fill(start: int) -> None:
        out[:, start : start + _COLUMNS] = basis(planar(second[start : start + _COLUMNS]))

    thread_map(fill, range(0, len(second), _COLUMNS))
    return out


@checks_keywords
def wavelet_dot_kernel(
    X: ArrayLike, Y: ArrayLike | None = None, scale: float | None = None, translation: float = 0.0
) -> Array:
    """The dot-product form, K(x, y) = prod_i h((x_i - c) / scale) h((y_i - c) / scale).

    It has rank one, so KPCA can draw only a single component from it.

    Parameters
    ----------
    X : array (n, bands)
        The first samples.
    Y : array (m, bands), optional
        The second samples. The default is X again.
    scale : float, optional
        The wavelet's dilation. The default is twice the root-mean-square distance within Y.
    translation : float
        The wavelet's centre, c.

    Returns
    -------
    array (n, m)
        float32 if both X and Y are, else float64.
    """
    first, second, scale = _checked(X, Y, scale)
    origin = np.full((1, first.shape[1]), translation, first.dtype)
    kernel = Kernel("wavelet", scale=scale)
    return np.outer(kernel(origin, first), kernel(origin, second))

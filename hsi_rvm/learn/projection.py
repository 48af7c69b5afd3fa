"""Kernel PCA on a set of landmarks."""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.learn.kernels import Expansion, Kernel


def fit_projection(
    kernel: Kernel, landmarks: Array, components: int | None, null: float
) -> tuple[Expansion, Array]:
    """The projection onto the leading kernel principal components, and their eigenvalues.

    Eigenvalues below `null` times the kernel's total size are rounding noise, and are dropped.
    """
    landmarks = np.array(landmarks, np.float64, order="C")
    gram = kernel(landmarks, landmarks)
    gram = (gram + gram.T) / 2
    means = gram.mean(axis=0)
    values, vectors = np.linalg.eigh(gram - means - means[:, None] + means.mean())
    kept = np.flatnonzero(values > null * np.linalg.norm(gram))[::-1][:components]
    values = values[kept]
    vectors = vectors[:, kept]
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(kept))])
    # Weights that sum to zero cancel a new pixel's own mean; the bias removes the landmarks'.
    weights = np.ascontiguousarray(((vectors - vectors.mean(axis=0)) / np.sqrt(values)).T)
    return Expansion(kernel, landmarks, weights, -weights @ means), values

"""How much each stretch of the spectrum, alone, tells of the labels."""

import numpy as np

from hsi_rvm.arrays import Array

_STRETCHES = 20
_RIDGES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)


def _explained(bands: Array, targets: Array) -> float:
    """The R^2 of the best ridge regression, with each sample left out in turn."""
    standard = (bands - bands.mean(axis=0)) / bands.std(axis=0).clip(1e-30)
    axes, sizes, _ = np.linalg.svd(standard, full_matrices=False)
    errors = []
    for ridge in _RIDGES:
        kept = sizes**2 / (sizes**2 + ridge * len(bands))
        leverage = axes**2 @ kept + 1 / len(bands)
        residuals = targets - (axes * kept) @ (axes.T @ targets)
        errors.append(np.mean((residuals / (1 - leverage).clip(1e-9)[:, None]) ** 2))
    return max(1 - float(min(errors) / np.mean(targets**2).clip(1e-30)), 0)


def explained_by_stretch(spectra: Array, targets: Array, order: Array) -> Array:
    """For each band, the figure of its stretch. `order` sorts the bands by wavelength."""
    standard = (targets - targets.mean(axis=0)) / targets.std(axis=0).clip(1e-30)
    explained = np.zeros(len(order))
    for stretch in np.array_split(order, min(_STRETCHES, len(order))):
        explained[stretch] = _explained(spectra[:, stretch].astype(float), standard)
    return explained

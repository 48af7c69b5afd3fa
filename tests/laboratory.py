"""Scans of items on a belt, with little noise."""

import numpy as np

POSITION = np.linspace(0, 1, 60)
BELT = 0.25 + 0.1 * POSITION
ITEM = 0.5 + 0.2 * np.sin(5 * POSITION)


def scan_of(spectra, seed):
    """With shading and noise. `spectra` is (rows, cols, bands)."""
    rng = np.random.default_rng(seed)
    shading = rng.normal(1, 0.04, (*spectra.shape[:2], 1))
    return (spectra * shading + rng.normal(0, 0.003, spectra.shape)).astype(np.float32)


def tray(seed):
    """A cube of nine items, and its labels: 1 for the belt and 2 for an item."""
    rows, cols = np.indices((48, 48)) % 16
    is_item = (rows > 2) & (cols > 2)
    return scan_of(np.where(is_item[..., None], ITEM, BELT), seed), 1 + is_item


def absorbed(spectra, dose):
    return spectra * np.exp(-0.02 * dose * np.exp(-(((POSITION - 0.6) / 0.1) ** 2)))

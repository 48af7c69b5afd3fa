"""A scene of mixed pixels, with the share of each class and a quantity."""

import numpy as np
from scenes import centre, write_vectors
from scipy import ndimage

RNG = np.random.default_rng(0)
FINE = ndimage.gaussian_filter(RNG.normal(size=(3, 240, 280)), (0, 5, 5)).argmax(axis=0) + 1
SHARES = np.eye(3)[FINE - 1].reshape(60, 4, 70, 4, 3).mean(axis=(1, 3))
PURE = 3000 + 900 * np.sin(np.arange(1, 4)[:, None] * np.linspace(1, 6, 24))
CUBE = (SHARES @ PURE + RNG.normal(0, 40, (60, 70, 24))).astype(np.int16)
BIOMASS = 50 + 200 * SHARES[..., 0] ** 2 + 30 * SHARES[..., 1] + RNG.normal(0, 8, (60, 70))
SEEN = RNG.random((60, 70)) < 0.04


def write_plots(path="plots.gpkg", **fields):
    return write_vectors(path, [centre(*place) for place in np.argwhere(SEEN)], **fields)

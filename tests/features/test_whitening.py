"""Whitening against Spectral Python's minimum noise fraction transform."""

import numpy as np
import spectral

from hsi_rvm.features.whitening import SceneStatistics


def test_whitening_is_the_minimum_noise_fraction_transform():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(60, 60, 3)).cumsum(axis=0).cumsum(axis=1) @ rng.normal(size=(3, 8))
    cube = (signal + rng.normal(size=(60, 60, 8)) * np.arange(5, 13)).astype(np.float32)
    statistics = SceneStatistics.of_patches(cube[None], np.ones((1, 60, 60), bool))
    _, variances = statistics.whitening("neighbours", 8)
    noise = sum(spectral.noise_from_diffs(cube, way).cov for way in ("right", "lower")) / 2
    theirs = spectral.mnf(spectral.calc_stats(cube), spectral.GaussianStats(np.zeros(8), noise))
    np.testing.assert_allclose(variances, theirs.napc.eigenvalues, rtol=0.02)

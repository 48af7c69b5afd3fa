"""Scaling spectra to unit length."""

import numpy as np

from hsi_rvm.features.spectra import UnitLength


def test_unit_length_is_the_formula():
    rng = np.random.default_rng(0)
    spectra, matrix = rng.random((9, 50), np.float32), rng.normal(size=(4, 9)).astype(np.float32)
    bias = np.arange(4, dtype=np.float32)
    found = UnitLength(2, 0.1, 3.0, bias)(matrix @ spectra, spectra)
    length = np.hypot(np.linalg.norm(spectra, axis=0), 0.1)
    expected = np.vstack(
        [3 * np.log(length), matrix[1:3] @ (spectra / length), matrix[3:] @ spectra]
    )
    np.testing.assert_allclose(found, expected + bias[:, None], atol=1e-5)

"""Matching a cube's bands to a model's, by wavelength and by name."""

import numpy as np
import pytest
import rasterio

from hsi_rvm import HsiRvmError, classify, open_cube, train
from scripts.common.sample_files import write_tiff


def test_bands_are_matched_by_wavelength(model, scene):
    expected = classify(scene.cube, model).classes
    order = np.random.default_rng(0).permutation(25)
    more = np.dstack([scene.cube, scene.cube[..., 0]])[..., order]
    shuffled = open_cube(more, wavelengths=np.append(scene.wavelengths, 2000)[order] / 1000)
    np.testing.assert_array_equal(classify(shuffled, model).classes, expected)
    finer = open_cube(scene.cube.repeat(2, axis=2), wavelengths=395 + 10 * np.arange(48))
    assert (classify(finer, model).classes == expected).mean() > 0.99
    with pytest.raises(HsiRvmError, match="between 800 and 860 nm"):
        classify(open_cube(scene.cube[..., :20], wavelengths=scene.wavelengths[:20]), model)


def test_named_bands_are_matched_by_name(scene):
    order, names = (
        np.random.default_rng(0).permutation(24),
        [f"index {c}" for c in "abcdefghijklmnopqrstuvwx"],
    )
    for path, bands in (("a.tif", np.arange(24)), ("b.tif", order)):
        with rasterio.open(write_tiff(path, scene.cube[..., bands]), "r+") as dataset:
            dataset.descriptions = [names[band] for band in bands]
    model = train("a.tif", scene.sparse, validate=False).model
    assert np.array_equal(classify("b.tif", model).classes, classify("a.tif", model).classes)

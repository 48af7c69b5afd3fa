"""After small patches are merged, confidence is that of the mapped class."""

import numpy as np
import pytest
from scenes import read_raster

from hsi_rvm import classify, train


@pytest.fixture(scope="module")
def speckled(scene):
    cube = scene.cube.astype("f4")
    cube[:4, :9] = np.nan
    return cube, train(cube, scene.sparse, preset="spectral", validate=False).model


@pytest.mark.parametrize("least", [0, 0.3])
def test_confidence_follows_the_class(speckled, least):
    settings = {"confidence": True, "probabilities": True, "min_confidence": least}
    before = classify(*speckled, **settings)
    after = classify(*speckled, min_area=12, **settings)
    has_class = after.classes > 0
    places = np.searchsorted(after.legend.ids, after.classes[has_class])
    of_class = after.probabilities[has_class][np.arange(len(places)), places]
    np.testing.assert_allclose(after.confidence[has_class], of_class)
    assert (after.classes != before.classes)[has_class].sum() > 20 and of_class.min() >= least
    same = after.classes == before.classes
    np.testing.assert_allclose(after.confidence[same], before.confidence[same])


def test_files_get_the_same(speckled):
    settings = {"min_area": 12, "min_confidence": 0.3}
    expected = classify(*speckled, confidence=True, **settings)
    classify(*speckled, "map.tif", confidence="sure.tif", **settings)
    np.testing.assert_array_equal(read_raster("map.tif"), expected.classes)
    np.testing.assert_array_equal(read_raster("sure.tif"), expected.confidence)
    np.testing.assert_array_equal(classify(*speckled, **settings).classes, expected.classes)

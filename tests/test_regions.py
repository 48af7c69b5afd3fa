"""Connected regions against SciPy's."""

import numpy as np
from hypothesis import given
from random_samples import pixels_of, seeds
from scipy import ndimage

from hsi_rvm.regions import regions


@given(seeds)
def test_regions_are_connected_components(seed):
    image = np.random.default_rng(seed).integers(0, 3, (12, 12))
    expected = sum(ndimage.label(image == id_, np.ones((3, 3)))[1] for id_ in (1, 2))
    assert len(np.unique(regions(pixels_of(image)))) == expected

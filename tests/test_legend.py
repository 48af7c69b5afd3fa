"""The default colours of classes."""

import numpy as np

from hsi_rvm.legend import Legend


def test_default_colours_suit_the_names_and_stay_apart():
    names = ["Open water", "Trees", "Grass-trees", "forest", "bare soil", "Waterloo", "x"]
    colours = list(Legend(dict(enumerate(names))).completed(range(60)).colours.values())
    assert np.argmax(colours[:5], axis=1).tolist() == [2, 1, 1, 1, 0]
    assert len(set(colours)) == 60

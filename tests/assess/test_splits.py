"""Random splits, and folds of whole groups."""

from dataclasses import replace

import numpy as np
from random_samples import pixels_of
from scenes import make_scene

from hsi_rvm.assess.groups import grouped
from hsi_rvm.assess.splits import distances, group_folds, random_split
from hsi_rvm.regions import regions, squares


def test_random_splits():
    pixels = pixels_of(np.repeat([1, 2, 3], [200, 12, 2])[None])
    for how, sizes in (({"fraction": 0.1}, [20, 3, 2]), ({"count": 10}, [10, 6, 1])):
        train, test = random_split(pixels, 0, **how)
        assert np.bincount(pixels.target[train])[1:].tolist() == sizes
        assert sorted([*train, *test]) == list(range(len(pixels)))
        assert (random_split(pixels, 0, **how).train == train).all()
        assert (random_split(pixels, 1, **how).train != train).any()
    usable = np.arange(len(pixels)) % 2 == 0
    train = random_split(pixels, 0, count=10, usable=usable).train
    assert usable[train].all() and (pixels.target[train] == 1).sum() == 10


def test_folds_hold_out_whole_regions_and_keep_their_distance():
    pixels = grouped(pixels_of(make_scene().truth * (np.indices((70, 90)) % 15 > 1).all(axis=0)))
    region, folds = regions(pixels), group_folds(pixels, 3, 0, buffer=1)
    assert sum(len(fold.test) for fold in folds) == len(pixels)
    for train, test in folds:
        assert not set(region[train]) & set(region[test])
        assert set(pixels.target[train]) == set(pixels.target)
    blocks = replace(pixels, group=squares(pixels, 16))
    for train, test in group_folds(blocks, 3, 0, buffer=3):
        assert distances(pixels.take(test), pixels.take(train)).min() == 4


def test_the_buffer_is_kept_from_training_pixels_of_every_class():
    pixels = grouped(pixels_of(make_scene(45, 60).truth))
    folds = group_folds(pixels, 3, 0, buffer=1)
    assert len(folds) == 3
    for train, test in folds:
        assert distances(pixels.take(test), pixels.take(train)).min() == 2


def test_a_suggested_point_is_no_second_group_of_its_class():
    pixels = grouped(pixels_of(np.array([[1, 0, 0, 1, 0, 0, 2, 0, 0, 2, 0, 0, 3, 0, 0, 3]])))
    folds = group_folds(replace(pixels, suggested=pixels.col == 15), 2, 0, buffer=1)
    assert sorted(np.concatenate([fold.test for fold in folds])) == [0, 1, 2, 3]

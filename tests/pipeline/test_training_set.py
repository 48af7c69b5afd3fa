"""The groups and weights by which labels are held out."""

from dataclasses import replace

import numpy as np
from fits import training_set

from hsi_rvm.model.expert import View
from hsi_rvm.samples import Samples


def of(classes, groups):
    return training_set(np.zeros((len(classes), 1)), np.array(classes), np.array(groups))


def test_a_group_is_worth_its_root_and_a_class_of_one_group_nothing():
    training = of([3, 3, 3, 3, 3, 7, 7], [0, 0, 0, 0, 1, 2, 2])
    worth = training.evidence_weights(np.arange(7), training.samples.group)
    assert worth.tolist() == [0.5, 0.5, 0.5, 0.5, 1, 0, 0]


def test_only_a_group_of_one_class_stays_whole():
    pure = of([1, 1, 1, 2], [0, 0, 1, 1]).pure_groups
    assert pure[0] == pure[1]
    assert len(set(pure)) == 3


def test_only_large_groups_are_cut_into_tiles():
    rows, cols = np.indices((16, 20)).reshape(2, -1)
    groups = (cols >= 16).astype(int)  # of 16 x 16 and 16 x 4
    training = replace(of(groups, groups), samples=Samples.at(rows, cols, groups, groups))
    assert np.bincount(training.tiles).tolist() == [64] * 5


def test_validation_rows_keep_a_rare_class_and_only_walked_samples():
    classes = np.repeat([1, 2], [2000, 4])
    training = of(classes, np.arange(2004))
    training = replace(training, table=training.table.walked_only(np.arange(2004) % 2 == 0))
    rows = training.validation_rows(50, np.random.default_rng(0))
    assert len(rows) == 50
    assert set(classes[rows]) == {1, 2}
    assert not (rows % 2).any()


def test_a_table_gets_made_up_spectra_like_its_own():
    features = np.random.default_rng(0).normal([5, -5], [1, 3], (300, 2))
    training = training_set(features, np.arange(300) % 2)
    made_up = training.unlabelled_inputs(View(0, 2), np.random.default_rng(0))
    assert len(np.unique(made_up, axis=0)) > 5 * len(features)
    np.testing.assert_allclose(made_up.mean(axis=0), features.mean(axis=0), atol=0.3)
    np.testing.assert_allclose(made_up.std(axis=0), features.std(axis=0), rtol=0.2)

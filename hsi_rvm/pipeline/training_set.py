"""What a fit is given, and the sample of it on which held-out predictions are scored."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, first_of_each, frequencies, pair_numbers
from hsi_rvm.features.feature_table import FeatureTable
from hsi_rvm.learn.sampling import drawn_about, spread_over
from hsi_rvm.model.expert import View
from hsi_rvm.regions import squares
from hsi_rvm.samples import Samples


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The groups of `samples` are independent of each other, and are numbered from 0."""

    samples: Samples
    table: FeatureTable  # of the samples
    unlabelled: Array  # features (pixels, features) from all over the images, in random order

    def take(self, index: Array) -> "TrainingSet":
        return replace(self, samples=self.samples.take(index), table=self.table.take(index))

    @cached_property
    def ids(self) -> Array:
        return np.unique(self.samples.target)

    @cached_property
    def classes(self) -> Array:
        """Each sample's position in `ids`."""
        return np.searchsorted(self.ids, self.samples.target)

    def membership(self, rows: Array | slice = slice(None)) -> Array:
        """One-hot (samples, classes)."""
        return np.asarray(np.eye(len(self.ids), dtype=np.float32)[self.classes[rows]])

    def inputs(self, view: View, rows: Array) -> Array:
        """(rows, inputs)"""
        return view.on_rows(self.table.take(rows).features)

    @cached_property
    def tiles(self) -> Array:
        """The groups, with the large ones cut into squares."""
        groups = self.samples.group
        is_large = frequencies(groups) > defaults.TILE_SIDE**2
        square = np.where(is_large, squares(self.samples, defaults.TILE_SIDE) + 1, 0)
        return pair_numbers(groups, square)

    @cached_property
    def pure_groups(self) -> Array:
        """The groups that are of one class. A sample of any other is a group of its own."""
        groups = self.samples.group
        one_of_each_pair = first_of_each(pair_numbers(groups, self.classes))
        classes_in_group = np.bincount(groups[one_of_each_pair])
        alone = groups.max() + 1 + np.arange(len(groups))
        return np.where(classes_in_group[groups] > 1, alone, groups)

    def validation_rows(self, count: int, rng: np.random.Generator) -> Array:
        walked = np.flatnonzero(self.table.walked)
        return np.asarray(walked[spread_over(self.classes[walked], count, rng)])

    def unlabelled_inputs(self, view: View, rng: np.random.Generator) -> Array:
        """For a teacher to label. A table has no unlabelled pixels, so some are made up."""
        if len(self.unlabelled):
            return view.on_rows(self.unlabelled)
        known = self.inputs(view, self.validation_rows(defaults.LABELLED_ROWS, rng))
        return drawn_about(known, defaults.UNLABELLED_PIXELS, rng, **defaults.MADE_UP)

    def evidence_weights(self, rows: Array, groups: Array) -> Array:
        """What each of these rows is worth when its group is held out.

        A group counts as the square root of its size, since its pixels err together. A class with
        one group is always wrong when held out, which says nothing of the model.
        """
        own = groups[rows]
        classes = self.classes[rows]
        pairs = np.unique(np.column_stack([classes, own]), axis=0)
        testable = np.bincount(pairs[:, 0], minlength=len(self.ids)) > 1
        return np.where(testable[classes], 1 / np.sqrt(frequencies(own)), 0)

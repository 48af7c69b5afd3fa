"""What a fit is given, and the sample of it on which held-out predictions are scored."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.table import FeatureTable
from hsi_rvm.learn.sampling import drawn_about, spread_over
from hsi_rvm.model.expert import View
from hsi_rvm.pipeline import defaults
from hsi_rvm.regions import squares
from hsi_rvm.samples import Samples


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The groups of `samples` are independent of each other, and are numbered from 0."""

    samples: Samples
    table: FeatureTable  # of the samples
    unlabelled: Array  # features (pixels, features) from all over the images, in random order
    outputs: tuple[str, ...] = ()  # the names of the samples' values
    borrowed: bool = False  # all labels are a library's, and the map is of a cube
    resampled: bool = False  # and they come from another sensor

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

    @cached_property
    def tiles(self) -> Array:
        """The groups, with the large ones cut into squares."""
        groups, side = self.samples.group, defaults.TILE_SIDE
        large = np.bincount(groups)[groups] > side**2
        pairs = groups * (len(groups) + 1) + (squares(self.samples, side) + 1) * large
        return np.unique(pairs, return_inverse=True)[1]

    @cached_property
    def fields(self) -> Array:
        """The groups that are of one class. A sample of any other is a field of its own."""
        groups = self.samples.group
        pairs = np.unique(groups * len(self.ids) + self.classes) // len(self.ids)
        mixed = np.bincount(pairs)[groups] > 1
        return np.where(mixed, groups.max() + 1 + np.arange(len(groups)), groups)

    def validation_rows(self, count: int, rng: np.random.Generator) -> Array:
        walked = np.flatnonzero(self.table.walked)
        return np.asarray(walked[spread_over(self.classes[walked], count, rng)])

    def unlabelled_inputs(self, view: View, rng: np.random.Generator) -> Array:
        """For a teacher to label. A table has no unlabelled pixels, so some are made up."""
        if len(self.unlabelled):
            return view.on_rows(self.unlabelled)
        known = view.on_rows(
            self.table.take(self.validation_rows(defaults.LABELLED_ROWS, rng)).features
        )
        return drawn_about(known, defaults.UNLABELLED_PIXELS, *defaults.MADE_UP, rng)

    def evidence_weights(self, rows: Array, groups: Array) -> Array:
        """What each of these rows is worth when its group is held out.

        A group counts as the square root of its size, since its pixels err together. A class with
        one group is always wrong when held out, which says nothing of the model.
        """
        own, classes = groups[rows], self.classes[rows]
        pairs = np.unique(np.column_stack([classes, own]), axis=0)
        testable = np.bincount(pairs[:, 0], minlength=len(self.ids)) > 1
        return np.asarray(testable[classes] / np.sqrt(np.bincount(own)[own]))

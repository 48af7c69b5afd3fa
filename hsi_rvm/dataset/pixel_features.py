"""The features of the images' pixels. Each is read once, and then kept."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.features.feature_table import FeatureTable
from hsi_rvm.features.walks import Walks
from hsi_rvm.learn.sampling import members
from hsi_rvm.model.scenes import ImageScene, Scene
from hsi_rvm.pipeline.space import FeatureSpace
from hsi_rvm.progress import Progress, part_of
from hsi_rvm.samples import Samples

_MOST_DRAWS = 20  # for each unlabelled pixel wanted, in cubes that are mostly empty


class PixelFeatures:
    """The first reading also takes some unlabelled pixels, so that one pass serves for both."""

    def __init__(
        self, scenes: Sequence[Scene], space: FeatureSpace, seed: int, valid_share: float
    ) -> None:
        """`valid_share` is of the images' pixels, as far as a sample shows."""
        numbered = enumerate(scenes)
        self._images = {number: each for number, each in numbered if isinstance(each, ImageScene)}
        self._extractor = space.extractor
        self.walks = Walks(space.smoothing, defaults.WALKS, seed)
        self._seed = seed
        self._valid_share = valid_share
        self._keys = np.zeros(0, np.int64)  # of the pixels that have been read, ascending
        self._table: FeatureTable | None = None  # in the order of the keys

    def read(
        self, samples: Samples, walked: Array, jobs: int | None, progress: Progress
    ) -> tuple[FeatureTable, Array]:
        """The samples' table, and the unlabelled features (pixels, features) in random order."""
        labelled = Samples.at(samples.row, samples.col, scene=samples.scene)
        places = Samples.joined([labelled, self._anywhere])
        walked = np.append(walked, np.zeros(len(self._anywhere), bool))
        unread = ~self._has(places, walked)
        if unread.any():
            self._add(places.take(unread), walked[unread], jobs, progress)
        assert self._table is not None
        table = self._table.take(np.searchsorted(self._keys, places.keys)).walked_only(walked)
        unlabelled = len(samples) + np.flatnonzero(table.valid[len(samples) :])
        return table.take(slice(len(samples))), table.take(unlabelled).features

    def _has(self, places: Samples, walked: Array) -> Array:
        if self._table is None:
            return np.zeros(len(places), bool)
        at = np.searchsorted(self._keys, places.keys).clip(max=len(self._keys) - 1)
        was_read = self._keys[at] == places.keys
        return np.asarray(was_read & (self._table.walked[at] | ~walked))

    def _add(self, places: Samples, walked: Array, jobs: int | None, progress: Progress) -> None:
        """What is kept changes only at the end, so a reading that is cancelled leaves it whole."""
        parts = []
        keys = []
        by_scene = members(places.scene)
        for done, rows in enumerate(by_scene):
            own = places.take(rows)
            scene = self._images[int(own.scene[0])]
            step = part_of(progress, "Reading", done / len(by_scene), (done + 1) / len(by_scene))
            parts.append(
                scene.features_at(self._extractor, own, walked[rows], self.walks, jobs, step)
            )
            keys.append(own.keys)
        if self._table is not None:
            parts.append(self._table)
            keys.append(self._keys)
        # Of a pixel that is there twice, the first is kept. That is the one with any walks.
        distinct, first = np.unique(np.concatenate(keys), return_index=True)
        self._table = FeatureTable.joined(parts).take(first)
        self._keys = distinct

    @cached_property
    def _anywhere(self) -> Samples:
        """Random pixels of all the images, of which about defaults.UNLABELLED_PIXELS have data."""
        numbers = np.array(list(self._images))
        rows, cols = np.array([scene.grid.shape for scene in self._images.values()]).T
        areas = rows * cols
        wanted = defaults.UNLABELLED_PIXELS / max(self._valid_share, 1 / _MOST_DRAWS)
        count = int(min(wanted, areas.sum()))
        flat = np.random.default_rng(self._seed).choice(areas.sum(), count, replace=False)
        image = np.searchsorted(areas.cumsum(), flat, side="right")
        image_starts = areas.cumsum() - areas
        row, col = np.divmod(flat - image_starts[image], cols[image])
        return Samples.at(row, col, scene=numbers[image])

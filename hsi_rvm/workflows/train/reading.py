"""The one pass over the cubes that reads the features of a run's samples."""

from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.table import FeatureTable
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.model.gather import Walks, features_at
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.space import FeatureSpace
from hsi_rvm.regions import squares
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.train.scenes import Scenes

_MOST_DRAWS = 20  # for each unlabelled pixel wanted, in cubes that are mostly empty


@dataclass(frozen=True, eq=False)
class Reading:
    table: FeatureTable  # of the labelled samples
    testable: Array  # those that cross-validation may test: all, or a uniform sample of very many
    unlabelled: Array  # features (pixels, features), in random order


def _anywhere(scenes: Scenes, rng: np.random.Generator) -> Samples:
    grids = [source.cube.grid for source in scenes.sources]
    shapes = np.array([grid.shape for grid in grids])
    areas = shapes.prod(axis=1) * [not grid.records for grid in grids]
    wanted = defaults.UNLABELLED_PIXELS * min(1 / scenes.valid_share, _MOST_DRAWS)
    flat = rng.choice(areas.sum(), int(min(wanted, areas.sum())), replace=False)
    scene = np.searchsorted(areas.cumsum(), flat, side="right")
    row, col = np.divmod(flat - (areas.cumsum() - areas)[scene], shapes[scene, 1])
    return Samples.at(row, col, scene=scene)


def read_features(
    scenes: Scenes, space: FeatureSpace, labelled: Samples, seed: int, jobs: int | None
) -> Reading:
    """Where the labels are affects the result, but not what they say."""
    rng, count = np.random.default_rng(seed), len(labelled)
    places = Samples.joined(
        [Samples.at(labelled.row, labelled.col, scene=labelled.scene), _anywhere(scenes, rng)]
    )
    testable = np.ones(count, bool)
    walked = np.arange(len(places)) < count
    if space.smoothing and count > defaults.TESTED_PIXELS:
        testable[rng.permutation(count)[defaults.TESTED_PIXELS :]] = False
        walked[:count] = testable
        walked[spread_over(squares(labelled, 16), defaults.VALIDATION_ROWS, rng)] = True
    parts, numbers = [], []
    for scene, source in enumerate(scenes.sources):
        if len(own := np.flatnonzero(places.scene == scene)):
            walks = Walks(walked[own], space.smoothing, defaults.WALKS, seed)
            parts.append(features_at(space.extractor, source, places.take(own), walks, jobs))
            numbers.append(own)
    table = FeatureTable.joined(parts).take(np.argsort(np.concatenate(numbers)))
    drawn = count + np.flatnonzero(table.valid[count:])
    return Reading(table.take(slice(count)), testable, table.take(drawn).features)

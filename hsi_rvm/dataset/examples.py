"""The labels that train a model, with their features and their independent groups."""

import logging
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array, ranks_within
from hsi_rvm.assess.splits import random_split
from hsi_rvm.config import Config
from hsi_rvm.dataset.ground import Grounds
from hsi_rvm.dataset.grouping import Grouping, in_groups
from hsi_rvm.dataset.scene_set import SceneSet
from hsi_rvm.io.labels.labels import Labels, describe_skipped
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.pipeline.views import Metric, channel_weights
from hsi_rvm.progress import Progress, stop_if_cancelled
from hsi_rvm.regions import squares
from hsi_rvm.samples import Samples

log = logging.getLogger(__name__)

ON_NODATA = "pixels on nodata"
_WALKED_SQUARE = 16  # pixels on a side


class SampleKind(Enum):
    PIXEL = auto()  # at least some of the labels lie in an image
    TABLE_ROW = auto()
    MIXTURE = auto()


@dataclass(frozen=True, eq=False)
class Examples:
    scenes: SceneSet
    kind: SampleKind
    labels: Labels  # less those found to lie on nodata
    training: TrainingSet
    grouping: Grouping  # of the training samples
    testable: Array  # those that cross-validation may test: all, or a uniform sample of very many
    spare: Samples  # the labels that a random split left out of training

    @property
    def are_borrowed(self) -> bool:
        """All labels are a table's, and the map is of a cube."""
        return self.kind != SampleKind.PIXEL and not self.scenes.sensor.is_table

    @property
    def need_plain_model(self) -> bool:
        numbers = np.unique(self.training.samples.scene)
        matches = [self.scenes[number].match for number in numbers]
        return any(match.crosses_sensors(self.are_borrowed) for match in matches)


def candidate_rows(labelled: Samples, config: Config) -> Array:
    """The samples that may train, ascending. A count is doubled, as some may lie on nodata."""
    split = config.split
    if not split.is_random:
        return np.arange(len(labelled))
    count = 2 * (split.per_class or 0)
    return random_split(labelled, config.seed, split.fraction or 0, count).train


def _training_rows(labelled: Samples, config: Config, usable: Array) -> Array:
    """Those that do train, among the candidates that are `usable`."""
    split = config.split
    if not split.is_random:
        return np.flatnonzero(usable)
    count = split.per_class or 0
    return random_split(labelled, config.seed, split.fraction or 0, count, usable).train


def _testable_and_walked(scenes: SceneSet, samples: Samples, seed: int) -> tuple[Array, Array]:
    """Walks take memory, so of very many samples only some are walked from, and can be tested.

    They are drawn by lot, so more labels never call for walks from an earlier one.
    """
    testable = np.ones(len(samples), bool)
    if not scenes.space.smoothing or len(samples) <= defaults.LARGE_SAMPLE:
        return testable, testable
    by_lot = np.argsort(samples.lots(seed))
    testable[by_lot[defaults.LARGE_SAMPLE :]] = False
    # Each square also gives its first few, so that small polygons are not missed.
    ranks = ranks_within(squares(samples, _WALKED_SQUARE)[by_lot])
    by_rank = by_lot[np.argsort(ranks, kind="stable")]
    walked = testable.copy()
    walked[by_rank[: defaults.LABELLED_ROWS]] = True
    return testable, walked


def read_examples(
    scenes: SceneSet,
    kind: SampleKind,
    labels: Labels,
    config: Config,
    jobs: int | None,
    progress: Progress,
) -> Examples:
    labelled = labels.samples
    wanted = candidate_rows(labelled, config)
    testable, walked = _testable_and_walked(scenes, labelled.take(wanted), config.seed)
    table, unlabelled = scenes.features(labelled.take(wanted), walked, jobs, progress)

    stop_if_cancelled()
    usable = np.zeros(len(labelled), bool)
    usable[wanted] = table.valid
    on_nodata = np.zeros(len(labelled), bool)
    on_nodata[wanted] = ~table.valid
    labels = labels.without(on_nodata, ON_NODATA)
    labels.require_some("labels")
    if labels.skipped:
        log.warning("Left out of the labels: %s.", describe_skipped(labels.skipped))

    rows = _training_rows(labelled, config, usable)
    spare = ~on_nodata
    spare[rows] = False
    read = np.searchsorted(wanted, rows)  # their places among the candidates, and so in the table
    table = table.take(read)
    weights = channel_weights(scenes.space, Metric(*defaults.VALUE_METRIC), defaults.COARSE_POWER)

    def spectra(some: Array) -> Array:
        return np.asarray(table.take(some).features[:, : len(weights)] * weights)

    grouping = in_groups(labelled.take(rows), Grounds(scenes.grids, labels.grounds), spectra)
    stop_if_cancelled()
    training = TrainingSet(grouping.samples, table, unlabelled)
    return Examples(scenes, kind, labels, training, grouping, testable[read], labelled.take(spare))

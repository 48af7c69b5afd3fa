"""What the stages of one fit share, and what a fit gives."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.config import Config, ReducerSettings
from hsi_rvm.learn.machine import Machine
from hsi_rvm.model.class_head import ClassHead
from hsi_rvm.model.value_head import ValueHead
from hsi_rvm.pipeline.space import FeatureSpace
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.pipeline.views import Metric
from hsi_rvm.progress import Progress, silent, stop_if_cancelled


@dataclass(frozen=True, eq=False)
class Fit:
    """It sees no label but those of `training`, and touches no file."""

    space: FeatureSpace
    training: TrainingSet
    config: Config
    jobs: int | None
    progress: Progress
    rng: np.random.Generator
    rows: Array  # of `training`, on which held-out predictions are scored
    features: Array  # of those rows
    are_borrowed: bool = False  # the labels are a library's, and the map is of a cube
    is_plain: bool = False  # its model is for other sensors, whose noise is not the scenes'

    @classmethod
    def start(
        cls,
        space: FeatureSpace,
        training: TrainingSet,
        config: Config,
        jobs: int | None = None,
        progress: Progress = silent,
    ) -> "Fit":
        rng = np.random.default_rng(config.seed)
        rows = training.validation_rows(defaults.LABELLED_ROWS, rng)
        features = training.table.take(rows).features
        space = space.with_layers_scaled(features)
        return cls(space, training, config, jobs, progress, rng, rows, features)

    def plain(self, progress: Progress) -> "Fit":
        """A new fit to the same labels, for a plain model. The user's settings do not apply."""
        reducer = ReducerSettings(**defaults.PLAIN_REDUCER)
        config = Config(seed=self.config.seed, reducer=reducer)
        fit = Fit.start(self.space, self.training, config, self.jobs, progress)
        return replace(fit, are_borrowed=self.are_borrowed, is_plain=True)

    def checkpoint(self, share: float) -> None:
        """Say how far the fit is, or stop it if it has been cancelled."""
        stop_if_cancelled()
        self.progress("Training", share)


@dataclass(frozen=True, eq=False)
class Fitted:
    head: ClassHead | ValueHead
    machines: list[Machine]
    metric: Metric
    chosen: dict[str, Any]  # what the labels decided, by name

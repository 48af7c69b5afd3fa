"""Testing models: those of the folds in memory, and the saved one on its own map."""

from functools import partial

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.splits import Fold, distances
from hsi_rvm.config import Config
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.legend import UNCLASSIFIED
from hsi_rvm.model.gather import predictions_at
from hsi_rvm.pipeline.fit import fit_head
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.classify.blocks import planes_of, products_of
from hsi_rvm.workflows.train.fitting import Trained


def _outcome(samples: Samples, planes: dict[str, Array], distance: Array) -> Outcome:
    """From each product's (bands, samples), which are NaN on nodata."""
    novelty = planes["novelty"][0]
    if samples.has_values:
        return Outcome(
            samples, planes["values"].T, None, distance, novelty, planes["uncertainty"].T
        )
    confidence = planes["confidence"][0]
    predicted = np.where(np.isnan(confidence), UNCLASSIFIED, planes["classes"][0]).astype(int)
    return Outcome(samples, predicted, confidence, distance, novelty)


def run_fold(trained: Trained, fold: Fold, config: Config, jobs: int | None) -> Outcome:
    seen, unseen = map(trained.training.take, fold)
    prediction = fit_head(trained.space, seen, config, jobs).head.on_table(unseen.table)
    distance = distances(trained.ground.take(fold.test), trained.ground.take(fold.train))
    return _outcome(unseen.samples, planes_of(prediction, seen.ids), distance)


class MapTest:
    """What the saved model makes of the test samples, from its maps or else from the cubes."""

    def __init__(self, samples: Samples, ground: Samples, trained: Trained) -> None:
        self._samples, self._trained = samples, trained
        self._distance = distances(ground, trained.ground)
        self._found = {
            name: np.full((len(product.band_names), len(samples)), np.nan)
            for name, product in products_of(trained.model).items()
            if name != "probabilities"
        }
        self._unseen = set(np.unique(samples.scene).tolist())

    def sinks(self, scene: int) -> list[tuple[str, Write]]:
        own = np.flatnonzero(self._samples.scene == scene)
        rows, cols = self._samples.row[own], self._samples.col[own]
        self._unseen.discard(scene)

        def write(name: str, window: Window, block: Array) -> None:
            held = window.holds(rows, cols)
            self._found[name][:, own[held]] = block[
                :, rows[held] - window.top, cols[held] - window.left
            ]

        return [(name, partial(write, name)) for name in self._found]

    def outcome(self, jobs: int | None) -> Outcome:
        """Scenes that were not mapped are read now."""
        model = self._trained.model
        for scene in self._unseen:
            own, source = self._samples.scene == scene, self._trained.scenes.sources[scene]
            valid, prediction = predictions_at(model, source, self._samples.take(own), jobs)
            planes = planes_of(prediction, np.array(model.legend.ids))
            for name, found in self._found.items():
                found[:, own] = np.where(valid, planes[name], np.nan)
        return _outcome(self._samples, self._found, self._distance)

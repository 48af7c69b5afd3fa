"""What every task does, and the steps that all share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.assess.splits import Fold
from hsi_rvm.config import Config
from hsi_rvm.dataset.dataset import Dataset
from hsi_rvm.dataset.examples import Examples, SampleKind, candidate_rows, read_examples
from hsi_rvm.defaults import ContextPlan
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.labels import LabelFile, LabelRequest, Labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.legend import Legend
from hsi_rvm.model.head import Head, Planes
from hsi_rvm.model.model import MapClass, Model
from hsi_rvm.pipeline.fit import Fit, Fitted
from hsi_rvm.pipeline.views import Metric
from hsi_rvm.progress import Progress, part_of
from hsi_rvm.report.content import Report
from hsi_rvm.report.overview import Overview
from hsi_rvm.samples import Samples

if TYPE_CHECKING:
    from hsi_rvm.learn.peers import Peer  # scikit-learn is slow to import

log = logging.getLogger(__name__)

_FULL_FIT = 0.8  # of the time of training; the plain model takes the rest


@dataclass(frozen=True)
class Task(ABC):
    """A kind of thing to learn, under a run's settings.

    A new task also needs a `Head` for its models, and a `Report` for its figures and pictures.
    """

    config: Config

    # Its labels

    @property
    def label_request(self) -> LabelRequest:
        config = self.config
        return LabelRequest(
            named_ids=config.named_ids, target=tuple(config.target), fractions=config.fractions
        )

    @abstractmethod
    def combine(self, files: Sequence[LabelFile], registry: ClassRegistry) -> Labels:
        """One label for each pixel, from all the files."""

    @abstractmethod
    def check_variety(self, samples: Samples, labels: Labels) -> None:
        """Refuse samples, which are some of `labels`, that nothing can be learned from."""

    @abstractmethod
    def context_plan(self) -> ContextPlan | None: ...

    def examples(
        self,
        dataset: Dataset,
        libraries: Sequence[SpectraTable],
        labels: Labels,
        jobs: int | None,
        progress: Progress,
    ) -> Examples:
        """The labels that train, with their features. The libraries' scenes follow the cubes'."""
        wanted = self._checked_samples(labels)
        sources = [*dataset.cubes, *libraries]
        in_images = any(isinstance(sources[scene], Cube) for scene in np.unique(wanted.scene))
        kind = SampleKind.PIXEL if in_images else SampleKind.TABLE_ROW
        context = self.context_plan() if in_images else None
        with dataset.prepared(libraries, wanted, context, self.config) as scenes:
            examples = read_examples(scenes, kind, labels, self.config, jobs, progress)
        self.check_variety(examples.training.samples, labels)
        return examples

    def _checked_samples(self, labels: Labels) -> Samples:
        """Those that may train. Bad labels are refused before any pixel is read."""
        labels.require_some("labels")
        wanted = labels.samples.take(candidate_rows(labels.samples, self.config))
        limits.check(len(wanted), limits.TRAINING_PIXELS, "Training pixels", "Set split.per_class.")
        self.check_variety(wanted, labels)
        return wanted

    # Its fit

    @abstractmethod
    def _fit_full(self, fit: Fit, examples: Examples) -> Fitted: ...

    @abstractmethod
    def _fit_plain(self, fit: Fit, examples: Examples, metric: Metric) -> Fitted:
        """On a few plain principal components, which other sensors disturb least."""

    @abstractmethod
    def _legend(self, examples: Examples) -> Legend:
        """Of the model."""

    def fit_head(
        self, examples: Examples, rows: Array, jobs: int | None, progress: Progress
    ) -> Head:
        """As the model's own is fitted, but to just these rows of the examples."""
        training = examples.training.take(rows)
        fit = Fit.start(examples.scenes.space, training, self.config, jobs, progress)
        return self._fit(fit, examples).head

    def fit_model(
        self, examples: Examples, origin: dict[str, Any], jobs: int | None, progress: Progress
    ) -> Model:
        """`origin` says what the examples came from, for the model to record."""
        scenes = examples.scenes
        first_part = part_of(progress, "Training", 0, _FULL_FIT)
        fit = Fit.start(scenes.space, examples.training, self.config, jobs, first_part)
        fit = replace(fit, are_borrowed=examples.are_borrowed)
        fitted = self._fit(fit, examples)
        fallback = None
        if _is_plain(examples):
            fallback = fitted.head
        elif scenes.space.has_plain:
            plain_fit = fit.plain(part_of(progress, "Training", _FULL_FIT, 1))
            fallback = self._fit_plain(plain_fit, examples, fitted.metric).head
        progress("Training", 1)

        seen = np.vstack([fit.features, examples.training.unlabelled])
        extractor = scenes.space.extractor.with_layer_spans(seen)
        if not fitted.head.halo(extractor):  # the labels showed no use for context
            extractor = extractor.without_context()
        classes = tuple(MapClass(**entry) for entry in self._legend(examples).as_list())
        record = self._record(examples, fitted) | origin | {"dropped_bands": scenes.dropped}
        if not record["converged"]:
            log.warning("The RVM did not converge in %d iterations.", self.config.rvm.max_iter)
        has_values = bool(examples.training.samples.values.size)
        familiarity = replace(scenes.familiarity, of_values=has_values)
        return Model(scenes.sensor, extractor, fitted.head, classes, familiarity, fallback, record)

    def _fit(self, fit: Fit, examples: Examples) -> Fitted:
        fit.checkpoint(0)
        if _is_plain(examples):
            return self._fit_plain(fit.plain(fit.progress), examples, Metric())
        return self._fit_full(fit, examples)

    def _record(self, examples: Examples, fitted: Fitted) -> dict[str, Any]:
        rvms = [rvm for machine in fitted.machines for rvm in machine.rvms]
        return {
            "preset": self.config.preset,
            "seed": self.config.seed,
            "chosen": fitted.chosen,
            "training_pixels": np.bincount(examples.training.classes).tolist(),
            "vectors_per_head": [len(rvm.vectors) for rvm in rvms],
            "converged": all(rvm.converged for rvm in rvms),
        }

    # Its scores

    @abstractmethod
    def describe_split(self) -> str:
        """How much a random split trains on, such as "10% of each class"."""

    @abstractmethod
    def why_untestable(
        self, samples: Samples, folds: Sequence[Fold], legend: Legend, units: str
    ) -> str | None:
        """Why these folds support no figure, if they do not. `units` names what is held out."""

    @abstractmethod
    def outcome(self, samples: Samples, planes: Planes, ids: Array, max_novelty: float) -> Outcome:
        """From each product's (bands, samples), of a head of these ids. Nodata is NaN."""

    @abstractmethod
    def peers(self) -> "dict[str, Peer]":
        """The usual other methods, by name."""

    @abstractmethod
    def targets(self, samples: Samples) -> Array:
        """What those learn."""

    @abstractmethod
    def report(
        self, results: Results, model: Model, test_labels: Labels | None, overview: Overview | None
    ) -> Report: ...


def _is_plain(examples: Examples) -> bool:
    return examples.need_plain_model and examples.scenes.space.has_plain

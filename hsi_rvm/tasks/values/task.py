"""The tasks of giving each pixel some quantities, or the fraction of each class."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from hsi_rvm import defaults, limits
from hsi_rvm.arrays import Array
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.residuals import measure_residuals
from hsi_rvm.assess.results import Results
from hsi_rvm.assess.splits import Fold
from hsi_rvm.dataset.dataset import Dataset
from hsi_rvm.dataset.examples import Examples, SampleKind, read_examples
from hsi_rvm.dataset.preparation import with_tables
from hsi_rvm.defaults import ContextPlan
from hsi_rvm.errors import ConfigError, HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.cover import combine_fractions, combine_quantities
from hsi_rvm.io.labels.labels import LabelFile, Labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.legend import Legend
from hsi_rvm.model.head import Planes
from hsi_rvm.model.model import Model
from hsi_rvm.model.value_head import ValueRules
from hsi_rvm.pipeline.fit import Fit, Fitted
from hsi_rvm.pipeline.space import planned_context
from hsi_rvm.pipeline.value_fit import fit_plain_values, fit_values, value_rules
from hsi_rvm.pipeline.views import Metric
from hsi_rvm.progress import Progress
from hsi_rvm.report.overview import Overview
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.task import Task
from hsi_rvm.tasks.values.mixtures import are_pure, mixtures_of
from hsi_rvm.tasks.values.report import ValueReport

if TYPE_CHECKING:
    from hsi_rvm.learn.peers import Peer

_FEWEST_SAMPLES = 5
_TOO_NOVEL = "test pixels too novel to get a value"
_FEWEST_GROUPS = 4  # with fewer, a fold would learn from one or two values


class _Values(Task):
    are_fractions: ClassVar[bool]

    def check_variety(self, samples: Samples, labels: Labels) -> None:
        limits.check(len(labels.value_names), limits.CLASSES, "Classes", "Merge some.")
        if len(samples) < _FEWEST_SAMPLES:
            raise HsiRvmError(
                f"Only {len(samples)} pixels have values. Label at least {_FEWEST_SAMPLES}."
            )
        constant = np.ptp(samples.values, axis=0) == 0
        # A class may be absent throughout, so long as other fractions vary.
        is_useless = constant.all() if self.are_fractions else constant.any()
        if is_useless:
            first = constant.argmax()
            raise HsiRvmError(
                f"'{labels.value_names[first]}' is {samples.values[0, first]:g} in every label. "
                "Add labels where it differs."
            )

    def context_plan(self) -> ContextPlan | None:
        return planned_context(self.config.context, defaults.VALUE_CONTEXT)

    def _fit_full(self, fit: Fit, examples: Examples) -> Fitted:
        return fit_values(fit, self._rules(fit, examples))

    def _fit_plain(self, fit: Fit, examples: Examples, metric: Metric) -> Fitted:
        return fit_plain_values(fit, self._rules(fit, examples), metric)

    def _rules(self, fit: Fit, examples: Examples) -> ValueRules:
        values = fit.training.samples.values
        return value_rules(values, examples.labels.value_names, self.are_fractions)

    def _legend(self, examples: Examples) -> Legend:
        return examples.labels.legend

    def describe_split(self) -> str:
        split = self.config.split
        size = f"{split.fraction:.1%}" if split.fraction else split.per_class
        return f"a sample of {size}"

    def why_untestable(
        self, samples: Samples, folds: Sequence[Fold], legend: Legend, units: str
    ) -> str | None:
        if folds and len(np.unique(samples.group)) >= _FEWEST_GROUPS:
            return None
        return f"it takes {_FEWEST_GROUPS} or more separate {units}"

    def outcome(self, samples: Samples, planes: Planes, ids: Array, max_novelty: float) -> Outcome:
        """The doubt is the largest residual, in the model's own deviations."""
        (novelty,) = planes["novelty"]
        is_mapped = novelty <= max_novelty
        predicted = np.where(is_mapped, planes["values"], np.nan).T
        deviation = np.where(is_mapped, planes["uncertainty"], np.nan).T
        doubt = (np.abs(predicted - samples.values) / deviation.clip(1e-30)).max(axis=1)
        return Outcome(
            samples, predicted, is_mapped, novelty=novelty, deviation=deviation, doubt=doubt
        )

    def report(
        self, results: Results, model: Model, test_labels: Labels | None, overview: Overview | None
    ) -> ValueReport:
        residuals = None
        if results.outcome:
            mapped = results.outcome.mapped_only()
            too_novel = Counter({_TOO_NOVEL: len(results.outcome.samples) - len(mapped.samples)})
            results = replace(results, outcome=mapped, skipped=results.skipped + too_novel)
            residuals = measure_residuals(mapped, self.are_fractions)
        return ValueReport(results, model.names, self.are_fractions, residuals)

    def peers(self) -> "dict[str, Peer]":
        from hsi_rvm.learn.peers import forest_of_values, tuned_pls

        return {"PLS": tuned_pls, "Random forest": forest_of_values}

    def targets(self, samples: Samples) -> Array:
        return samples.values


class Quantities(_Values):
    are_fractions = False

    def combine(self, files: Sequence[LabelFile], registry: ClassRegistry) -> Labels:
        return combine_quantities(files, self.config.target, self.config.min_cover)


class Fractions(_Values):
    are_fractions = True

    def combine(self, files: Sequence[LabelFile], registry: ClassRegistry) -> Labels:
        return combine_fractions(files, registry)

    def examples(
        self,
        dataset: Dataset,
        libraries: Sequence[SpectraTable],
        labels: Labels,
        jobs: int | None,
        progress: Progress,
    ) -> Examples:
        """Pure labels alone would teach a model that every pixel is pure, so they are mixed."""
        labels.require_some("labels")
        if not are_pure(labels):
            return super().examples(dataset, libraries, labels, jobs, progress)
        first = dataset.cubes[0]
        if self.config.split.given or (isinstance(first, Cube) and first.layers):
            raise ConfigError(
                "The labels are all pure, so fractions are learned from mixtures of their spectra, "
                "which have no place on the map. Leave out [split] and --layer, or label mixed "
                "pixels."
            )
        no_pixels = labels.samples.take(slice(0))  # so no scene is aligned by its labels
        with dataset.prepared(libraries, no_pixels, None, self.config) as scenes:
            tables, mixed = mixtures_of(scenes, labels, self.config.seed)
            labels = replace(labels, samples=mixed)
            self._checked_samples(labels)
            scenes = with_tables(scenes, tables, self.config)
            return read_examples(scenes, SampleKind.MIXTURE, labels, self.config, jobs, progress)

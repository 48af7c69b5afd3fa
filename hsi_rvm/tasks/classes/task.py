"""The task of giving each pixel one class."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hsi_rvm import defaults, limits
from hsi_rvm.arrays import Array
from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.pairing import check_pairing
from hsi_rvm.assess.results import Results
from hsi_rvm.assess.splits import Fold, strata
from hsi_rvm.dataset.examples import Examples
from hsi_rvm.defaults import ContextPlan
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.cover import combine_classes
from hsi_rvm.io.labels.labels import LabelFile, Labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.model.head import Planes
from hsi_rvm.model.model import Model
from hsi_rvm.pipeline.class_fit import fit_classes, fit_plain_classes
from hsi_rvm.pipeline.fit import Fit, Fitted
from hsi_rvm.pipeline.space import planned_context
from hsi_rvm.pipeline.views import Metric
from hsi_rvm.report.overview import Overview
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.classes.report import ClassReport
from hsi_rvm.tasks.task import Task

if TYPE_CHECKING:
    from hsi_rvm.learn.peers import Peer


class Classes(Task):
    def combine(self, files: Sequence[LabelFile], registry: ClassRegistry) -> Labels:
        return combine_classes(files, registry, self.config.min_cover)

    def check_variety(self, samples: Samples, labels: Labels) -> None:
        ids = np.unique(samples.target)
        limits.check(len(ids), limits.CLASSES, "Classes", "Merge some.")
        if len(ids) < 2:
            listing = labels.legend.completed(ids).listing()
            raise HsiRvmError(
                f"The training labels hold only one class, {listing}. Label at least two."
            )

    def context_plan(self) -> ContextPlan | None:
        return planned_context(self.config.context, defaults.CLASS_CONTEXT)

    def _fit_full(self, fit: Fit, examples: Examples) -> Fitted:
        # A library's held-out spectra say as little of a cube as one sensor's do of another's.
        trust = defaults.FALLBACK.trust if examples.are_borrowed else 1.0
        return fit_classes(fit, trust)

    def _fit_plain(self, fit: Fit, examples: Examples, metric: Metric) -> Fitted:
        return fit_plain_classes(fit, metric)

    def _legend(self, examples: Examples) -> Legend:
        return examples.labels.legend.completed(examples.training.ids)

    def describe_split(self) -> str:
        split = self.config.split
        if split.fraction:
            return f"{split.fraction * 100:g}% of each class"
        return f"{split.per_class} a class"

    def why_untestable(
        self, samples: Samples, folds: Sequence[Fold], legend: Legend, units: str
    ) -> str | None:
        """Half of the classes must be tested, and they must hold half of the labels."""
        classes = strata(samples)
        tested = np.zeros(classes.max() + 1, bool)
        for fold in folds:
            tested[classes[fold.test]] = True
        if tested.sum() >= 2 and tested.mean() >= 0.5 and tested[classes].mean() >= 0.5:
            return None
        lacking = ~tested | (groups_per_class(samples) < 2)
        names = legend.completed(np.unique(samples.target)[lacking]).names.values()
        return (
            f"only {tested.sum()} of {len(tested)} classes have separate {units} to test on. "
            f"Label another, apart from the first, of each of these: {'; '.join(names)}"
        )

    def outcome(self, samples: Samples, planes: Planes, ids: Array, max_novelty: float) -> Outcome:
        """The doubt is the probability that a pixel is of any class but its label's."""
        (confidence,) = planes["confidence"]
        (novelty,) = planes["novelty"]
        is_mapped = novelty <= max_novelty
        predicted = np.where(is_mapped, planes["classes"][0], UNCLASSIFIED).astype(int)
        doubt = 1 - (planes["probabilities"] * (ids[:, None] == samples.target)).sum(axis=0)
        return Outcome(samples, predicted, is_mapped, confidence, novelty=novelty, doubt=doubt)

    def report(
        self, results: Results, model: Model, test_labels: Labels | None, overview: Overview | None
    ) -> ClassReport:
        accuracy = None
        outcome = results.outcome
        if outcome:
            known = test_labels.legend | model.legend if test_labels else model.legend
            legend = known.completed([*model.legend.ids, *np.unique(outcome.samples.target)])
            results = replace(results, legend=legend)
            accuracy = measure_accuracy(outcome, np.array(legend.ids), model.legend.ids)
            if test_labels and test_labels.paired_by_id:
                remedy = "Name the unnamed ids with --rename ID=NAME."
                check_pairing(accuracy.confusion, model.legend, Legend(), remedy)
        mapped = overview.tally.areas(results.legend) if overview else None
        return ClassReport(results, accuracy, mapped)

    def peers(self) -> "dict[str, Peer]":
        from hsi_rvm.learn.peers import forest_of_classes, tuned_pls_da, tuned_svm

        return {"SVM": tuned_svm, "Random forest": forest_of_classes, "PLS-DA": tuned_pls_da}

    def targets(self, samples: Samples) -> Array:
        return samples.target

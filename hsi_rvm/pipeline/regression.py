"""From features and values to a fitted head: a teacher, its distilled RVM, and error bars."""

from dataclasses import replace
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.residuals import Z_90, in_question
from hsi_rvm.config import Config
from hsi_rvm.learn.kernels import Expansion, typical_distance
from hsi_rvm.learn.machine import Machine
from hsi_rvm.model.expert import Expert, View
from hsi_rvm.model.value_head import Quantities, ValueHead
from hsi_rvm.pipeline import defaults, views
from hsi_rvm.pipeline.distillation import StudentFit
from hsi_rvm.pipeline.fitted import Fitted
from hsi_rvm.pipeline.held_out import Pupil
from hsi_rvm.pipeline.selection import averaged, with_layers_weighed
from hsi_rvm.pipeline.space import FeatureSpace
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.pipeline.views import Metric

_UNBOUNDED = 1e30
_FEWEST_GROUPS = 3  # with fewer, each sample is held out alone


def _quantities(training: TrainingSet, fractions: bool) -> Quantities:
    """Labels that end at exactly 0, 1 or 100 show a bound, as those of cover or height do."""
    least, most = training.samples.values.min(axis=0), training.samples.values.max(axis=0)
    low = np.where(least == 0, 0, -_UNBOUNDED).astype(np.float32)
    high = np.where((least >= 0) & np.isin(most, (1, 100)), most, _UNBOUNDED).astype(np.float32)
    errors = defaults.ERROR_GROWTH, defaults.FURTHEST_VALUE_NOVELTY, defaults.PURE_VARIANCE
    return Quantities(training.outputs, fractions, low, high, *errors)


class _Regression:
    """The teacher and the RVM work on standardised targets."""

    def __init__(
        self, space: FeatureSpace, training: TrainingSet, config: Config, jobs: int | None
    ) -> None:
        if len(np.unique(training.samples.group)) < _FEWEST_GROUPS:
            alone = replace(training.samples, group=np.arange(len(training.samples)))
            training = replace(training, samples=alone)
        self.space, self.training, self.config, self.jobs = space, training, config, jobs
        self.rng = np.random.default_rng(config.seed)
        self.quantities = _quantities(training, config.fractions)
        values = training.samples.values
        variance = (
            values.var(axis=0).mean(keepdims=True) if config.fractions else values.var(axis=0)
        )
        self.centre, self.scale = values.mean(axis=0), np.sqrt(np.where(variance > 0, variance, 1))
        self.targets = (values - self.centre) / self.scale
        self.rows = training.validation_rows(defaults.VALIDATION_ROWS, self.rng)
        self.features = training.table.take(self.rows).features

    def teacher(self, settings: dict[str, Any]) -> Teacher:
        return Teacher.of({"kernel": "exponential"} | settings, self.config)

    def view(self, metric: Metric) -> View:
        weights = views.channel_weights(self.space, metric, defaults.VALUE_BANDS_POWER)
        if metric.context:
            smoothed = views.smoothed_weights(self.space, metric.brightness)
            spread = typical_distance(self.features[:, : len(smoothed)] * smoothed) / np.sqrt(2)
            scales = (metric.context * share / spread * smoothed for share in self.space.mix[1:])
            weights = np.concatenate([weights, *scales])
        return views.diagonal_view(weights, self.features)

    def held_out(self, view: View, teacher: Teacher, rows: Array) -> Array:
        """The teacher's values (rows, outputs), each without its own group."""
        X = view.on_rows(self.training.table.take(rows).features).astype(float)
        groups = self.training.samples.group[rows]
        scores = teacher.held_out(X, self.targets[rows], groups).scores(groups)
        return self.quantities.bounded((scores * self.scale + self.centre).T).T

    def select(self) -> tuple[Metric, dict[str, Any]]:
        rows = self.training.validation_rows(defaults.VALUE_SELECTION_ROWS, self.rng)
        worth = self.training.evidence_weights(rows, self.training.samples.group)
        metric = Metric(*defaults.VALUE_METRICS[0][:2])
        smoothness: dict[str, float] = {}

        def loss(metric: Metric, **changed: float) -> float:
            """Minus the log likelihood of the held-out errors, were they normal."""
            found = self.held_out(self.view(metric), self.teacher(smoothness | changed), rows)
            errors = (found - self.training.samples.values[rows]) / self.scale
            return float(worth.sum() / 2 * np.log(worth @ (errors**2).mean(axis=1) + 1e-12))

        def smoothest() -> dict[str, float]:
            candidates = [
                (p, g, r, penalty)
                for p, g, penalty in defaults.VALUE_KERNELS
                for r in defaults.VALUE_RIDGES
            ]
            found = averaged(
                candidates, lambda p, g, r: loss(metric, power=p, gamma=g, ridge=r), self.jobs
            )
            return dict(zip(("power", "gamma", "ridge"), found, strict=True))

        smoothness = smoothest()
        weights = averaged(defaults.VALUE_METRICS, lambda n, b: loss(Metric(n, b)), self.jobs)
        metric = with_layers_weighed(
            Metric(weights[0], weights[1]), len(self.space.layers), loss, self.jobs
        )
        if self.space.mix:
            (context,) = averaged(
                defaults.VALUE_CONTEXTS, lambda c: loss(metric._replace(context=c)), self.jobs
            )
            metric = metric._replace(context=context * (context > defaults.LEAST_CONTEXT))
        return metric, smoothest()

    def deviation(self, pupil: Pupil) -> Array:
        """The scale at which 90% of held-out errors lie within 1.645 deviations."""
        training, rows = self.training, self.rows
        found = self.held_out(pupil.view, pupil.teacher, rows)
        novelty = pupil.held_out_distances(training, rows, training.samples.group)[0]
        relative = self.quantities.relative_deviations(found.T, novelty).T
        errors = np.abs(found - training.samples.values[rows]) / relative
        if self.config.fractions:
            errors = errors[in_question(training.samples.values[rows], found)][:, None]
        # A new pixel's error is as likely to take any rank among these.
        bound = np.quantile(errors, min(0.9 * (1 + 1 / len(errors)), 1), axis=0)
        return np.asarray(defaults.SELECTION_OPTIMISM * bound / Z_90 * np.ones(len(self.centre)))

    def student(self, pupil: Pupil) -> tuple[Expert, Machine]:
        training, view, config = self.training, pupil.view, self.config
        X, targets, bases = training.table.viewed(view.on_rows), self.targets, None
        labelled = X[self.rows]
        if config.teacher.enabled:
            teacher = pupil.teacher.fit(
                X, targets, training.samples.group, X[:0], self.rng, self.jobs
            )
            X = np.concatenate(
                [labelled, training.unlabelled_inputs(view, self.rng)[: defaults.UNLABELLED_ROWS]]
            )
            targets, bases = teacher.on_rows(X), pupil.bases
        fit = StudentFit(config, self.rng, self.jobs)
        reducer, machine = fit.regressor(X, targets, labelled, bases)
        found = machine.expansion
        in_units = Expansion(
            found.kernel,
            found.vectors,
            found.weights * self.scale[:, None],
            found.bias * self.scale + self.centre,
        )
        return Expert(view, reducer, in_units.astype(np.float32), pupil.prototypes), machine

    def head(
        self, view: View, teacher: Teacher, bases: int, doubt: float = 1.0
    ) -> tuple[ValueHead, Machine]:
        pupil = Pupil.of(view, teacher, bases, self.training, self.rng).with_radius(
            self.training, self.rows
        )
        expert, machine = self.student(pupil)
        deviation = (doubt * self.deviation(pupil)).astype(np.float32)
        return ValueHead(self.quantities, expert, deviation), machine


def fit_values(
    space: FeatureSpace, training: TrainingSet, config: Config, jobs: int | None
) -> Fitted:
    fit = _Regression(space, training, config, jobs)
    metric, smoothness = fit.select()
    head, machine = fit.head(fit.view(metric), fit.teacher(smoothness), defaults.VALUE_BASES)
    chosen = metric.as_dict() | {"context_weight": round(metric.context, 3)}
    chosen |= {f"teacher_{name}": float(f"{value:.3g}") for name, value in smoothness.items()}
    return Fitted(head, [machine], metric, chosen)


def fit_plain_values(
    space: FeatureSpace, training: TrainingSet, metric: Metric, config: Config, jobs: int | None
) -> Fitted:
    fit = _Regression(space, training, config, jobs)
    view, teacher = (
        views.plain_view(space, fit.features, metric),
        fit.teacher(defaults.PLAIN_VALUE_TEACHER),
    )
    head, machine = fit.head(view, teacher, defaults.PLAIN_BASES, defaults.FALLBACK_ERROR)
    return Fitted(head, [machine], metric, {})

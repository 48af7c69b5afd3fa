"""From features and values to a fitted head: a teacher, its distilled RVM, and error bars."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.assess.residuals import Z_90, in_question
from hsi_rvm.defaults import Recipe
from hsi_rvm.learn.machine import Machine
from hsi_rvm.model.expert import View
from hsi_rvm.model.value_head import ValueHead, ValueRules
from hsi_rvm.pipeline.distillation import DistillationSet, FittedExpert, fit_regressor
from hsi_rvm.pipeline.expert_plan import ExpertPlan
from hsi_rvm.pipeline.fit import Fit, Fitted
from hsi_rvm.pipeline.novelty import fit_novelty
from hsi_rvm.pipeline.selection import averaged, with_layers_weighed
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.views import Metric, plain_view, value_view

_UNBOUNDED = 1e30
_FEWEST_GROUPS = 3  # with fewer, each sample is held out alone


def value_rules(values: Array, names: tuple[str, ...], fractions: bool) -> ValueRules:
    """Labels that end at exactly 0, 1 or 100 show a bound, as those of cover or height do."""
    least = values.min(axis=0)
    most = values.max(axis=0)
    low = np.where(least == 0, 0, -_UNBOUNDED)
    high = np.where((least >= 0) & np.isin(most, (1, 100)), most, _UNBOUNDED)
    return ValueRules(
        names, fractions, low.astype(np.float32), high.astype(np.float32), **defaults.ERROR_BARS
    )


def _with_enough_groups(fit: Fit) -> Fit:
    samples = fit.training.samples
    if len(np.unique(samples.group)) >= _FEWEST_GROUPS:
        return fit
    alone = replace(samples, group=np.arange(len(samples)))
    return replace(fit, training=replace(fit.training, samples=alone))


class _Regression:
    """The teacher and the RVM work on standardised targets. Fractions share one scale."""

    def __init__(self, fit: Fit, rules: ValueRules) -> None:
        self.fit = _with_enough_groups(fit)
        self.rules = rules
        self.groups = self.fit.training.samples.group
        self.values = fit.training.samples.values
        variance = self.values.var(axis=0)
        if rules.fractions:
            variance = variance.mean(keepdims=True)
        self.centre = self.values.mean(axis=0)
        self.scale = np.sqrt(np.where(variance > 0, variance, 1))
        self.targets = (self.values - self.centre) / self.scale

    def held_out(self, view: View, recipe: Recipe, rows: Array) -> Array:
        """The teacher's values (rows, values), each without its own group."""
        X = self.fit.training.inputs(view, rows).astype(float)
        groups = self.groups[rows]
        teacher = Teacher.of(recipe, self.fit.config.teacher)
        scores = teacher.held_out(X, self.targets[rows], groups).scores(groups)
        values = scores * self.scale + self.centre
        return self.rules.bounded(values.T).T

    def select(self) -> tuple[Metric, Recipe]:
        """The metric under the usual teacher, and then the teacher."""
        fit = self.fit
        row_count = defaults.SELECTION_ROWS // 2  # there are more candidates than for classes
        rows = fit.training.validation_rows(row_count, fit.rng)
        worth = fit.training.evidence_weights(rows, self.groups)

        def loss(metric: Metric, recipe: Recipe = defaults.VALUE_EXPERT) -> float:
            """Minus the log likelihood of the held-out errors, were they normal."""
            found = self.held_out(value_view(fit.space, fit.features, metric), recipe, rows)
            errors = (found - self.values[rows]) / self.scale
            squared = worth @ (errors**2).mean(axis=1)
            return float(worth.sum() / 2 * np.log(squared + 1e-12))

        metric = with_layers_weighed(fit, Metric(*defaults.VALUE_METRIC), loss)
        metric = _with_context_weighed(fit, metric, loss)
        teachers = defaults.VALUE_TEACHERS
        settings = averaged(teachers, lambda *each: loss(metric, _recipe(*each)), fit.jobs)
        return metric, _recipe(*settings)

    def deviation(self, plan: ExpertPlan) -> Array:
        """The scale at which 90% of held-out errors lie within 1.645 deviations."""
        rows = self.fit.rows
        found = self.held_out(plan.view, plan.teacher.recipe, rows)
        (remoteness,) = plan.held_out_distances(self.fit.training, rows, self.groups)
        relative = self.rules.relative_deviations(found.T, remoteness).T
        errors = np.abs(found - self.values[rows]) / relative
        if self.rules.fractions:  # one scale serves all classes
            errors = errors[in_question(self.values[rows], found)][:, None]
        # A new pixel's error is as likely to take any rank among these.
        share = min(0.9 * (1 + 1 / len(errors)), 1)
        deviation = np.quantile(errors, share, axis=0) / Z_90
        return np.broadcast_to(deviation, self.centre.shape)

    def expert(self, plan: ExpertPlan) -> FittedExpert:
        fit = self.fit
        inputs = fit.training.table.viewed(plan.view.on_rows)
        labelled = inputs[fit.rows]
        data = DistillationSet(inputs, self.targets)
        if fit.config.teacher.enabled:
            no_guesses = inputs[:0]
            teacher = plan.teacher.fit(
                inputs, self.targets, self.groups, no_guesses, fit.rng, fit.jobs
            )
            unlabelled = fit.training.unlabelled_inputs(plan.view, fit.rng)
            taught = np.concatenate([labelled, unlabelled[: defaults.UNLABELLED_ROWS]])
            data = DistillationSet(taught, teacher.on_rows(taught), plan.teacher.recipe.bases)
        return fit_regressor(fit, plan, data, labelled, self.centre, self.scale)

    def head(self, view: View, recipe: Recipe) -> tuple[ValueHead, Machine]:
        fit = self.fit
        teacher = Teacher.of(recipe, fit.config.teacher)
        plan = ExpertPlan.of(fit, view, teacher).with_radius(fit)
        fit.checkpoint(0.5)
        expert, machine = self.expert(plan)
        deviation = (recipe.error_factor * self.deviation(plan)).astype(np.float32)
        novelty = fit_novelty(fit, [plan])
        return ValueHead(novelty, self.rules, expert, deviation), machine


def _recipe(power: float, gamma: float, ridge: float) -> Recipe:
    return defaults.VALUE_EXPERT._replace(power=power, gamma=gamma, ridge=ridge)


def fit_values(fit: Fit, rules: ValueRules) -> Fitted:
    regression = _Regression(fit, rules)
    metric, recipe = regression.select()
    view = value_view(fit.space, fit.features, metric)
    head, machine = regression.head(view, recipe)
    chosen = metric.as_dict()
    chosen["context_weight"] = round(metric.context, 3)
    for name in ("power", "gamma", "ridge"):
        chosen[f"teacher_{name}"] = float(f"{getattr(recipe, name):.3g}")
    return Fitted(head, [machine], metric, chosen)


def _with_context_weighed(fit: Fit, metric: Metric, loss: Callable[[Metric], float]) -> Metric:
    if not fit.space.mix:
        return metric
    (weight,) = averaged(
        defaults.CONTEXT_WEIGHTS, lambda each: loss(metric._replace(context=each)), fit.jobs
    )
    return metric._replace(context=weight) if weight > defaults.LEAST_CONTEXT_WEIGHT else metric


def fit_plain_values(fit: Fit, rules: ValueRules, metric: Metric) -> Fitted:
    view = plain_view(fit.space, fit.features, metric)
    head, machine = _Regression(fit, rules).head(view, defaults.PLAIN_VALUE_EXPERT)
    return Fitted(head, [machine], metric, {})

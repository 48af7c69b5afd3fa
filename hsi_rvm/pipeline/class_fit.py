"""From features, classes and groups to a fitted head: the stages in order."""

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.defaults import Recipe
from hsi_rvm.features.context import Scales
from hsi_rvm.learn.kernels import typical_distance
from hsi_rvm.learn.machine import Machine
from hsi_rvm.model.blend import Blend
from hsi_rvm.model.class_head import ClassHead
from hsi_rvm.model.expert import View
from hsi_rvm.pipeline.blending import fit_blend
from hsi_rvm.pipeline.calibration import calibrated
from hsi_rvm.pipeline.class_selection import select_metric, spectral_recipe
from hsi_rvm.pipeline.distillation import (
    FittedExpert,
    distil,
    fit_classifier,
    labels_alone,
    softened_like,
)
from hsi_rvm.pipeline.expert_plan import ExpertPlan
from hsi_rvm.pipeline.fit import Fit, Fitted
from hsi_rvm.pipeline.held_out import held_out_trials
from hsi_rvm.pipeline.novelty import fit_novelty
from hsi_rvm.pipeline.teacher import Teacher
from hsi_rvm.pipeline.views import Metric, context_view, plain_view, spectral_view


def _plan(fit: Fit, view: View, recipe: Recipe) -> ExpertPlan:
    distance = typical_distance(view.on_rows(fit.features))
    return ExpertPlan.of(fit, view, Teacher.of(recipe, fit.config.teacher, distance))


def _fit_expert(fit: Fit, plan: ExpertPlan, blended: bool) -> FittedExpert:
    training = fit.training
    inputs = training.table.viewed(plan.view.on_rows)
    unlabelled = training.unlabelled_inputs(plan.view, fit.rng)
    labelled = inputs[fit.rows]
    if not (fit.config.teacher.enabled or blended):
        return fit_classifier(fit, plan, labels_alone(training, inputs), labelled)
    real = unlabelled[: len(training.unlabelled)]  # a teacher does not guess at made-up spectra
    teacher = plan.teacher.fit(
        inputs, training.membership(), training.pure_groups, real, fit.rng, fit.jobs
    )
    if fit.config.teacher.enabled:
        data = distil(fit, plan, teacher, unlabelled)
    else:
        data = labels_alone(training, inputs)
    expert, machine = fit_classifier(fit, plan, data, labelled)
    if blended:
        some = np.concatenate([unlabelled[:1000], labelled[::10]])  # enough for one mean
        expert = softened_like(teacher, expert, some, fit.config.rvm.multi_class)
    return FittedExpert(expert, machine)


def _fit_head(
    fit: Fit, plans: list[ExpertPlan], smoothing: Scales, trust: float
) -> tuple[ClassHead, list[Machine]]:
    config = fit.config
    blended = len(plans) > 1 or config.calibration.enabled
    fitted = []
    for number, plan in enumerate(plans, 1):
        fit.checkpoint(number / (len(plans) + 2))
        fitted.append(_fit_expert(fit, plan, blended))
    experts, machines = zip(*fitted, strict=True)
    fit.checkpoint((len(plans) + 1) / (len(plans) + 2))
    blend = Blend.of_one()
    if blended:
        trials = held_out_trials(fit, plans, bool(smoothing))
        must_vote = config.context.vote is True and bool(smoothing)
        blend = fit_blend(trials, with_own=not must_vote)
        if config.calibration.enabled:
            blend = calibrated(blend, trials, trust)
    head = ClassHead(
        novelty=fit_novelty(fit, plans),
        classes=len(fit.training.ids),
        scheme=config.rvm.multi_class,
        experts=experts,
        smoothing=smoothing,
        blend=blend,
    )
    return head, list(machines)


def fit_classes(fit: Fit, trust: float = 1.0) -> Fitted:
    """A spectral expert, a context expert if the space has context, and their blend.

    `trust` is the most confidence that a pixel may get.
    """
    space = fit.space
    metric = Metric()
    view = View(0, space.channels)
    selects = fit.config.whitening.method != "none" or space.layer_kinds
    if selects:
        metric = select_metric(fit)
        classes = fit.training.classes[fit.rows]
        groups = len(np.unique(fit.training.pure_groups[fit.rows]))
        view = spectral_view(space, fit.features, classes, groups, metric)
    plans = [_plan(fit, view, spectral_recipe(fit.training)).with_radius(fit)]
    if space.mix:
        view = context_view(space, fit.features, metric)
        plans.append(_plan(fit, view, defaults.CONTEXT_EXPERT))
    head, machines = _fit_head(fit, plans, space.smoothing, trust)

    chosen = {}
    if selects:
        recipe = plans[0].teacher.recipe
        chosen = metric.as_dict()
        chosen["kernel_power"] = round(recipe.power, 3)
        chosen["ridge"] = round(recipe.ridge, 3)
    if space.mix:
        chosen["blend"] = head.blend.weights.round(2).tolist()
    return Fitted(head, machines, metric, chosen)


def fit_plain_classes(fit: Fit, metric: Metric) -> Fitted:
    """A smooth expert on a few plain principal components, which other sensors disturb least."""
    view = plain_view(fit.space, fit.features, metric)
    plan = _plan(fit, view, defaults.PLAIN_EXPERT).with_radius(fit, defaults.FALLBACK.tolerance)
    head, machines = _fit_head(fit, [plan], (), defaults.FALLBACK.trust)
    return Fitted(head, machines, metric, {})

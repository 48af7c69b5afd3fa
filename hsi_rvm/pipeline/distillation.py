"""Fitting an expert's KPCA and RVM, on the labels or on a teacher's soft labels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.learn.assembly import RvmFit, fit_kpca
from hsi_rvm.learn.kernels import Expansion, Kernel, typical_distance
from hsi_rvm.learn.machine import Machine
from hsi_rvm.learn.multiclass import probabilities
from hsi_rvm.learn.problem import SolverOptions
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.model.expert import Expert
from hsi_rvm.pipeline.expert_plan import ExpertPlan
from hsi_rvm.pipeline.fit import Fit
from hsi_rvm.pipeline.training_set import TrainingSet

_FLOAT32_NULL = 1e-7  # weaker KPCA components would be rounding noise when classifying
_SOFTENINGS = np.geomspace(0.05, 2, 25)


class DistillationSet(NamedTuple):
    """What an expert is fitted to."""

    inputs: Array
    targets: Array  # (rows, classes or values)
    bases: int | None = None  # the most rows that are offered to the RVM
    weight: float = 1.0
    easy_share: float = 1.0


class FittedExpert(NamedTuple):
    expert: Expert
    machine: Machine  # with the solver's own record


def labels_alone(training: TrainingSet, inputs: Array) -> DistillationSet:
    order = np.argsort(training.classes, kind="stable")
    return DistillationSet(inputs[order], training.membership(order))


def distil(fit: Fit, plan: ExpertPlan, teacher: Expansion, unlabelled: Array) -> DistillationSet:
    """The teacher's soft labels for some labelled pixels, and some of the inputs `unlabelled`."""
    training = fit.training
    labelled = spread_over(training.classes, defaults.LABELLED_ROWS, fit.rng)
    known = training.inputs(plan.view, labelled)
    inputs = np.concatenate([known, unlabelled])
    scores = teacher.on_rows(inputs)
    best = scores.argmax(axis=1)
    drawn = len(known) + spread_over(best[len(known) :], defaults.UNLABELLED_ROWS, fit.rng)
    rows = np.append(np.arange(len(known)), drawn)
    rows = rows[np.argsort(best[rows], kind="stable")]
    membership = softmax(defaults.GUESS_SHARPNESS * scores[rows], axis=1)
    bases = max(plan.teacher.recipe.bases, defaults.BASES_PER_CLASS * len(training.ids))
    return DistillationSet(
        inputs[rows], membership, bases, defaults.DISTILLED_WEIGHT, defaults.EASY_SHARE
    )


def _reducer(fit: Fit, inputs: Array, strata: Array, labelled: Array) -> Expansion | None:
    settings = fit.config.reducer
    if settings.method == "none":
        return None
    name = "linear" if settings.method == "pca" else settings.method
    kernel = Kernel.of_scale(name, settings.scale * typical_distance(labelled))
    kpca = fit_kpca(
        kernel, inputs, strata, settings.landmarks, settings.components, fit.rng, _FLOAT32_NULL
    )
    return kpca.projection.astype(np.float32)


def _components(reducer: Expansion | None, inputs: Array) -> Array:
    return reducer.on_rows(inputs) if reducer else inputs


def _rvm_fit(fit: Fit, plan: ExpertPlan, data: DistillationSet, labelled: Array) -> RvmFit:
    settings = fit.config.rvm
    gamma = plan.teacher.recipe.rvm_gamma if settings.gamma == "auto" else settings.gamma
    kernel = Kernel.of_gamma(settings.kernel, gamma / typical_distance(labelled) ** 2)
    tolerance = 1e-3 * data.weight  # the evidence grows with the weights
    return RvmFit(
        replace(kernel, degree=settings.degree),
        SolverOptions(settings.solver, settings.max_iter, tolerance, settings.hyperprior),
        data.bases if settings.max_basis == "auto" else settings.max_basis,
        fit.rng,
        fit.jobs,
    )


def fit_classifier(
    fit: Fit, plan: ExpertPlan, data: DistillationSet, labelled: Array
) -> FittedExpert:
    """`labelled` is the inputs of some labels, which set the kernels' widths."""
    reducer = _reducer(fit, data.inputs, data.targets.argmax(axis=1), labelled)
    X = _components(reducer, data.inputs)
    rvm_fit = _rvm_fit(fit, plan, data, _components(reducer, labelled))
    weights = np.full(len(X), data.weight)
    scheme = fit.config.rvm.multi_class
    machine = rvm_fit.classifier(X, data.targets, weights, scheme, data.easy_share)
    scores = machine.expansion.astype(np.float32)
    return FittedExpert(Expert(plan.view, reducer, scores, plan.prototypes), machine)


def fit_regressor(
    fit: Fit, plan: ExpertPlan, data: DistillationSet, labelled: Array, centre: Array, scale: Array
) -> FittedExpert:
    """As `fit_classifier`. The targets are (values - centre) / scale. The expert gives values."""
    reducer = _reducer(fit, data.inputs, np.zeros(len(data.inputs), int), labelled)
    X = _components(reducer, data.inputs)
    rvm_fit = _rvm_fit(fit, plan, data, _components(reducer, labelled))
    machine = rvm_fit.regressor(X, data.targets, np.ones(len(X)))
    standard = machine.expansion
    weights = standard.weights * scale[:, None]
    values = replace(standard, weights=weights, bias=standard.bias * scale + centre)
    expert = Expert(plan.view, reducer, values.astype(np.float32), plan.prototypes)
    return FittedExpert(expert, machine)


def softened_like(teacher: Expansion, expert: Expert, inputs: Array, scheme: str) -> Expert:
    """With its scores scaled to be as sure as the teacher, which the blend was fitted to."""
    wanted = softmax(defaults.SHARPNESS * teacher.on_rows(inputs), axis=1).max(axis=1).mean()
    scores = expert.scores(inputs.T)
    classes = len(teacher.bias)
    found = [
        probabilities(scores * each, classes, scheme).max(axis=0).mean() for each in _SOFTENINGS
    ]
    scale = np.float32(np.interp(wanted, found, _SOFTENINGS))
    machine = expert.machine
    scaled = replace(machine, weights=machine.weights * scale, bias=machine.bias * scale)
    return replace(expert, machine=scaled)

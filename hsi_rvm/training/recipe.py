"""From labelled pixels to a model: the stages in order."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import Pixels, cut_dominant, regions_or_squares
from hsi_rvm.config import Config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.learn.kernels import Expansion, Kernel, typical_distance
from hsi_rvm.learn.machine import Machine, Task, candidate_limit, fit_machine
from hsi_rvm.learn.multiclass import contest_targets, contests
from hsi_rvm.learn.problem import SolverOptions
from hsi_rvm.learn.projection import fit_projection
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.legend import Legend
from hsi_rvm.model.blocks import probabilities_at
from hsi_rvm.model.model import Model
from hsi_rvm.training.calibrate import fit_calibration, like_held_out
from hsi_rvm.training.jury import Jury, held_out_groups
from hsi_rvm.training.scenes import Scenes
from hsi_rvm.training.selection import Choice, build_extractor, choose
from hsi_rvm.training.teacher import Lesson, draw_pool, fit_teacher, set_lesson

log = logging.getLogger(__name__)

_CHOOSING_JURY, _CALIBRATING_JURY = 1000, 2800  # labelled pixels; the cost is cubic in them
_TAUGHT_GAMMA = 2.0  # a taught RVM follows any teacher best at about this width
# Candidate bases of a taught RVM. Single pixels have the more tangled boundaries.
_BASES_WITH_CONTEXT, _BASES_WITHOUT, _BASES_PER_CLASS = 240, 420, 12
_FLOAT32_NULL = 1e-7  # weaker components would be rounding noise when classifying


def _fit_reducer(
    lesson: Lesson, distance: float, config: Config, rng: np.random.Generator
) -> Expansion | None:
    settings = config.reducer
    if settings.method == "none":
        return None
    scale = settings.scale * distance
    kernel = Kernel.of_scale("linear" if settings.method == "pca" else settings.method, scale)
    landmarks = lesson.features[
        spread_over(lesson.membership.argmax(axis=1), settings.landmarks, rng)
    ]
    projection, values = fit_projection(kernel, landmarks, settings.components, _FLOAT32_NULL)
    if not len(values):
        raise HsiRvmError(
            "KPCA finds no components: the labelled pixels all look the same at this scale. "
            "Check the labels, or lower reducer.scale."
        )
    return projection.astype(np.float32)


def _fit_rvm(
    lesson: Lesson,
    gamma: float,
    bases: int,
    config: Config,
    rng: np.random.Generator,
    jobs: int | None,
) -> Machine:
    settings, (features, membership, weight) = config.rvm, lesson
    kernel = replace(Kernel.of_gamma(settings.kernel, gamma), degree=settings.degree)
    pairs = contests(membership.shape[1], settings.multi_class)
    return fit_machine(
        kernel,
        features,
        [Task(*contest_targets(membership, *pair)) for pair in pairs],
        np.full(len(features), float(weight)),
        spread_over(membership.argmax(axis=1), bases, rng),
        SolverOptions(settings.solver, settings.max_iter, 1e-3 * weight, settings.hyperprior),
        threads=jobs,
    )


def _basis_count(lesson: Lesson, choice: Choice, config: Config) -> int:
    if config.rvm.max_basis != "auto":
        return config.rvm.max_basis
    if not config.teacher.enabled:
        return candidate_limit(len(lesson.features), config.rvm.solver)
    usual = _BASES_WITH_CONTEXT if choice.features.has_context else _BASES_WITHOUT
    return max(usual, _BASES_PER_CLASS * lesson.membership.shape[1])


def _relative_gamma(choice: Choice, config: Config) -> float:
    if config.rvm.gamma != "auto":
        return config.rvm.gamma
    return _TAUGHT_GAMMA if config.teacher.enabled else choice.gamma


def _votes(choice: Choice, config: Config) -> bool:
    """Where the labels show that single pixels add nothing, objects are large enough to vote in."""
    wanted = not choice.features.mix[0] if config.context.vote == "auto" else config.context.vote
    return choice.features.has_context and wanted


def _check(pixels: Pixels, ids: Array, legend: Legend) -> None:
    if len(ids) < 2:
        raise HsiRvmError(
            f"The training labels hold only one class, {legend.completed(ids).names}. "
            "Label at least two."
        )
    limits.check(len(ids), limits.CLASSES, "Classes", "Merge some.")
    limits.check(len(pixels.ids), limits.TRAINING_PIXELS, "Training pixels", "Set split.per_class.")


def fit_model(scenes: Scenes, pixels: Pixels, legend: Legend, config: Config) -> Model:
    """A model from these labelled pixels. It sees no other label."""
    pixels = pixels.take(np.argsort(pixels.ids, kind="stable"))
    ids, classes = np.unique(pixels.ids, return_inverse=True)
    _check(pixels, ids, legend)
    rng, groups = np.random.default_rng(config.seed), held_out_groups(pixels)
    jury = Jury.draw(classes, groups, _CHOOSING_JURY, rng)
    choice = choose(scenes, config, pixels, jury)

    extractor = build_extractor(scenes, config, choice.features)
    places = draw_pool(scenes, pixels, rng) if config.needs_teacher else pixels.take(classes[:0])
    values, valid = scenes.features(extractor, Pixels.joined([pixels, places]))
    X, has_data = values[: len(classes)], valid[len(classes) :]
    pool, places = values[len(classes) :][has_data], places.take(has_data)
    distance = typical_distance(X[jury.rows])
    kernel = Kernel("rbf", gamma=choice.gamma / distance**2)
    lesson = Lesson(X, np.eye(len(ids), dtype=np.float32)[classes], 1)
    if config.needs_teacher:
        teacher = fit_teacher(kernel, choice.ridge, lesson, pool, rng, scenes.jobs)
        answers = teacher.on_rows(pool)
        if config.teacher.enabled:
            lesson = set_lesson(teacher, lesson, pool, answers, rng)

    reducer = _fit_reducer(lesson, distance, config, rng)
    if reducer is not None:
        lesson = lesson._replace(features=reducer.on_rows(lesson.features))
        distance = typical_distance(reducer.on_rows(X[jury.rows]))
    gamma, bases = _relative_gamma(choice, config), _basis_count(lesson, choice, config)
    machine = _fit_rvm(lesson, gamma / distance**2, bases, config, rng, scenes.jobs)
    if not machine.converged:
        log.warning("The RVM did not converge in %d iterations.", config.rvm.max_iter)

    model = Model(
        scenes.sensor,
        extractor,
        reducer,
        machine.expansion.astype(np.float32),
        config.rvm.multi_class,
        _votes(choice, config),
        None,
        legend.completed(ids),
        _origin(choice, gamma, machine, np.bincount(classes), config),
    )
    if not config.calibration.enabled:
        return model
    near = Jury.draw(classes, groups, _CALIBRATING_JURY, rng)
    far = near._replace(groups=cut_dominant(pixels, regions_or_squares(pixels), 3)[near.rows])
    if len(pool) <= len(near.rows) // 10:  # nearly every pixel is labelled
        places, answers = pixels.take(near.rows), teacher.on_rows(X[near.rows])

    def stand_ins(held_out: Array) -> Array:
        chosen = places.take(like_held_out(answers, held_out))
        return scenes.gather(partial(probabilities_at, model), chosen)[0]

    calibration = fit_calibration(X[near.rows], (near, far), kernel, choice.ridge, stand_ins, rng)
    return replace(model, calibration=calibration)


def _origin(
    choice: Choice, gamma: float, machine: Machine, counts: Array, config: Config
) -> dict[str, Any]:
    chosen: dict[str, Any] = {"whitening.method": choice.features.whitening}
    chosen["context.mix"] = list(choice.features.mix) if choice.features.has_context else "none"
    chosen["context.vote"] = _votes(choice, config)
    if config.needs_teacher:
        chosen |= {"teacher.gamma": choice.gamma, "teacher.ridge": choice.ridge}
    return {
        "preset": config.preset,
        "seed": config.seed,
        "chosen": chosen | {"rvm.gamma": gamma},
        "training_pixels": counts.tolist(),
        "vectors_per_head": [len(head.vectors) for head in machine.heads],
        "converged": machine.converged,
    }

"""The dense teacher, and the lesson that it sets the RVM.

An RVM on few, separable labels prunes too hard. Kernel ridge does not, but keeps every label as a
vector. So the ridge labels many more pixels, softly, and the RVM learns from those.
"""

from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.learn.kernels import Expansion, Kernel
from hsi_rvm.learn.ridge import fit_ridge, softmax
from hsi_rvm.learn.sampling import spread_over
from hsi_rvm.training.scenes import Scenes

_POOL = 3000  # unlabelled pixels with data
_NEAR_LABELS = 1500  # labelled pixels that each add four of their neighbours to the pool
_EXACT_ROWS, _CENTRES = 3500, 1500  # more labels than the first are fitted on this many centres
_FEW_LABELS, _SELF_TAUGHT = 600, 800  # with fewer labels, the teacher refits with its own answers
_DOUBT = 10  # how much less it trusts those
_LABELLED_ROWS, _UNLABELLED_ROWS = 2500, 2500
_SHARPNESS = 15
_LESSON_WEIGHT = 20  # soft targets carry no label noise, so each is worth several labels


class Lesson(NamedTuple):
    """What the RVM is fitted to."""

    features: Array
    membership: Array  # (rows, classes)
    weight: float


def draw_pool(scenes: Scenes, labelled: Pixels, rng: np.random.Generator) -> Pixels:
    """Unlabelled positions: most from anywhere, and some near labels, where rare classes are."""
    shapes = np.array([source.cube.grid.shape for source in scenes.sources])
    areas = shapes.prod(axis=1)
    count = int(min(_POOL / scenes.valid_share, 20 * _POOL, areas.sum()))
    flat = rng.choice(areas.sum(), count, replace=False)
    scene = np.searchsorted(areas.cumsum(), flat, side="right")
    anywhere = np.column_stack(np.divmod(flat - (areas.cumsum() - areas)[scene], shapes[scene, 1]))
    classes = np.unique(labelled.ids, return_inverse=True)[1]
    seeds = labelled.take(np.tile(spread_over(classes, _NEAR_LABELS, rng), 4))
    near = np.column_stack([seeds.rows, seeds.cols]) + rng.integers(-3, 4, (len(seeds.ids), 2))
    rows, cols = np.concatenate([anywhere, near.clip(0, shapes[seeds.scenes] - 1)]).T
    pool = Pixels(np.append(scene, seeds.scenes), rows, cols, np.zeros_like(rows))
    keys, first = np.unique(pool.keys, return_index=True)
    return pool.take(first[~np.isin(keys, labelled.keys)])


def fit_teacher(
    kernel: Kernel,
    ridge: float,
    labelled: Lesson,
    pool: Array,
    rng: np.random.Generator,
    jobs: int | None,
) -> Expansion:
    X, targets, _ = labelled
    count = len(X) if len(X) <= _EXACT_ROWS else _CENTRES
    centres = spread_over(targets.argmax(axis=1), count, rng)
    teacher = fit_ridge(kernel, X, targets, np.full(len(X), ridge), centres, jobs)
    if len(X) > _FEW_LABELS or not len(pool):
        return teacher
    # Learning its own answers moves the boundaries into the gaps between clusters.
    extra = pool[rng.permutation(len(pool))[:_SELF_TAUGHT]]
    answers = softmax(_SHARPNESS * teacher.on_rows(extra))
    ridges = np.repeat([ridge, _DOUBT * ridge], [len(X), len(extra)])
    both = np.concatenate([X, extra]), np.concatenate([targets, answers])
    return fit_ridge(kernel, *both, ridges, np.arange(len(ridges)), jobs)


def set_lesson(
    teacher: Expansion, labelled: Lesson, pool: Array, answers: Array, rng: np.random.Generator
) -> Lesson:
    """`answers` are the teacher's scores for the pool."""
    known = labelled.features[spread_over(labelled.membership.argmax(axis=1), _LABELLED_ROWS, rng)]
    drawn = spread_over(answers.argmax(axis=1), _UNLABELLED_ROWS, rng)
    membership = softmax(_SHARPNESS * np.concatenate([teacher.on_rows(known), answers[drawn]]))
    order = np.argsort(membership.argmax(axis=1), kind="stable")
    return Lesson(np.concatenate([known, pool[drawn]])[order], membership[order], _LESSON_WEIGHT)

"""Choosing the features and the kernel from the training labels alone."""

from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.compute.threads import thread_map
from hsi_rvm.config import Config
from hsi_rvm.features.context import SCALES, Context, guide_weights
from hsi_rvm.learn.kernels import Kernel, typical_distance
from hsi_rvm.learn.ridge import brier_score, held_out_scores
from hsi_rvm.model.extractor import Extractor
from hsi_rvm.training.jury import Jury
from hsi_rvm.training.scenes import Scenes

Mix = tuple[float, ...]
NO_CONTEXT: Mix = (1, 0, 0, 0)
_MIXES: list[Mix] = [NO_CONTEXT, (1, 1, 0, 0), (1, 1, 1, 1), (0, 1, 1, 2.5), (0, 1, 1, 0)]
# (gamma, ridge). The first one ranks the features, and the rest are tried on the winners.
_KERNELS = [
    (1.0, 0.05),
    (0.3, 0.003),
    (2.0, 0.005),
    (1.0, 0.005),
    (1.0, 0.3),
    (3.0, 0.05),
    (3.0, 0.4),
]
_WORTHWHILE = 0.97  # context must bring the loss down to this share, so that luck cannot choose it
_GUIDE_COMPONENTS = 8


class Features(NamedTuple):
    whitening: str
    mix: Mix

    @property
    def has_context(self) -> bool:
        return any(self.mix[1:])


class Choice(NamedTuple):
    features: Features
    gamma: float  # in units of the inverse squared typical distance between pixels
    ridge: float
    loss: float = np.nan  # of held-out predictions


def _whitening(scenes: Scenes, config: Config, features: Features) -> tuple[Array | None, Array]:
    """The whitening matrix, and the weight of each of its components."""
    if features.whitening == "none":
        return None, np.ones(len(scenes.statistics.mean))
    matrix, variances = scenes.statistics.whitening(features.whitening, config.whitening.components)
    if features.whitening == "bands":
        single = variances**-0.25
    else:  # a component counts by the share of it that is not noise
        single = variances**-0.125 * (1 - 1 / variances).clip(0.02)
    # Smoothing averages noise away, and weak components then deserve more weight.
    smoothed, share = variances**-0.375, sum(features.mix[1:]) / sum(features.mix)
    return matrix, single ** (1 - share) * smoothed**share


def build_extractor(scenes: Scenes, config: Config, features: Features) -> Extractor:
    mean, deviation = scenes.statistics.mean, scenes.statistics.deviation
    matrix, emphasis = _whitening(scenes, config, features)
    context = None
    if features.has_context:
        leading = np.eye(len(mean)) if matrix is None else matrix[:_GUIDE_COMPONENTS]
        components = scenes.patches @ (leading / deviation).T.astype(np.float32)
        context = Context(guide_weights(components, scenes.valid, emphasis), features.mix)
    return Extractor(
        mean, deviation, None if matrix is None else matrix * emphasis[:, None], context
    )


def _candidates(config: Config) -> list[Features]:
    method, mix = config.whitening.method, config.context.mix
    methods = ["bands", "neighbours"] if method == "auto" else [method]
    mixes = _MIXES if mix == "auto" else [NO_CONTEXT if mix == "none" else mix]
    return [Features(method, mix) for method in methods for mix in mixes]


def _kernels(config: Config) -> list[tuple[float, float]]:
    gamma, ridge = config.teacher.gamma, config.teacher.ridge
    fixed = [
        (g if gamma == "auto" else gamma, r if ridge == "auto" else ridge) for g, r in _KERNELS
    ]
    return list(dict.fromkeys(fixed))


def _samples(scenes: Scenes, config: Config, pixels: Pixels) -> dict[Features, Array]:
    """Each candidate's features at the pixels, from one pass over the cubes for each whitening."""
    options, samples = _candidates(config), {}
    for method in dict.fromkeys(option.whitening for option in options):
        own = [option for option in options if option.whitening == method]
        needed = tuple(float(any(option.mix[n] for option in own)) for n in range(len(SCALES)))
        union = Features(method, needed)
        values, _ = scenes.features(build_extractor(scenes, config, union), pixels)
        scales = np.zeros((len(values), len(SCALES), values.shape[1] // int(sum(needed))))
        scales[:, np.flatnonzero(needed)] = values.reshape(len(values), -1, scales.shape[2])
        scales /= _whitening(scenes, config, union)[1]
        for option in own:
            weights = np.outer(option.mix, _whitening(scenes, config, option)[1])
            stacked = (scales * weights)[:, np.flatnonzero(option.mix)].reshape(len(values), -1)
            samples[option] = stacked / typical_distance(stacked)
    return samples


def _handicap(features: Features) -> float:
    """The summed loss that a candidate must save to be chosen. One wrong pixel costs about 2."""
    by_band = features.whitening == "bands"
    if features.has_context and (by_band or features.mix == _MIXES[-1]):
        return 5.0  # these suit fewer scenes, and few labels would choose them by luck
    # When every candidate predicts every label, this decides for those that generalise best.
    return 0.3 * by_band + 0.3 * (not features.mix[-1])


def choose(scenes: Scenes, config: Config, pixels: Pixels, jury: Jury) -> Choice:
    """The candidate whose kernel ridge best predicts groups of labels that it has not seen."""
    options, kernels = _candidates(config), _kernels(config)
    if len(options) == 1 and not config.needs_teacher and config.rvm.gamma != "auto":
        return Choice(options[0], *kernels[0])
    rows, targets, groups, weights = jury
    samples = _samples(scenes, config, pixels.take(rows))

    def score(trial: tuple[Features, tuple[float, float]]) -> Choice:
        features, (gamma, ridge) = trial
        gram = Kernel("rbf", gamma=gamma)(samples[features], samples[features])
        scores = held_out_scores(gram, targets, groups, ridge)
        return Choice(features, gamma, ridge, brier_score(scores, targets, weights))

    def loss(choice: Choice) -> float:
        discounted = choice.loss / (_WORTHWHILE if choice.features.has_context else 1)
        return discounted + _handicap(choice.features) / len(targets)

    first = sorted(
        thread_map(score, [(each, kernels[0]) for each in samples], scenes.jobs), key=loss
    )
    # The best single-pixel features go on too, unless they are far behind.
    plain = [c for c in first if not c.features.has_context and loss(c) < 1.5 * loss(first[0])]
    finalists = dict.fromkeys(choice.features for choice in first[:1] + plain)
    trials = [(features, kernel) for features in finalists for kernel in kernels[1:]]
    return min(first + thread_map(score, trials, scenes.jobs), key=loss)

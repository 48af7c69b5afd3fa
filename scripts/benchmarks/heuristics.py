"""The heuristics that ablation.py judges, and how to do without each."""

from dataclasses import dataclass, field
from unittest.mock import patch

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.assess.held_out import HeldOut
from hsi_rvm.dataset import grouping
from hsi_rvm.features import alignment, proof
from hsi_rvm.features.familiarity import Familiarity
from hsi_rvm.model.blend import Veto
from hsi_rvm.model.matcher import Matcher
from hsi_rvm.model.novelty import Novelty
from hsi_rvm.pipeline import blending, calibration, class_fit, novelty, space, views
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.tasks.values import task as value_task
from scripts.benchmarks import change_trials, stated_trials, trials

ON_GROUND = (trials.squares, trials.fields, trials.objects, trials.awkward)
WITH_CONFIDENCE = (*ON_GROUND, trials.unknown, trials.cloud)
ON_SPECTRA = (*ON_GROUND, trials.tables, trials.values)
ALL = (
    *WITH_CONFIDENCE,
    trials.cubes,
    trials.tables,
    trials.layers,
    trials.values,
    trials.mixtures,
    trials.few_bands,
    trials.library,
)


@dataclass(frozen=True)
class Heuristic:
    name: str
    trials: tuple  # those that it can affect
    patch: object = None  # under which the product does without it
    training: dict = field(default_factory=dict)  # or keywords of `train` that do so
    mapping: dict = field(default_factory=dict)  # or of `classify`
    hastens: object = None  # the trial whose time it is there to save, if any


def constants(**values):
    return patch.multiple(defaults, **values)


def changed(name, **fields):
    """For a constant that is a record."""
    return constants(**{name: getattr(defaults, name)._replace(**fields)})


def wrapped(owner, name, wrapper):
    """`wrapper` takes the real function, and then that function's arguments."""
    real = getattr(owner, name)
    return patch.object(owner, name, lambda *given, **named: wrapper(real, *given, **named))


def _first(candidates):
    return {next(iter(candidates)): 0.0}


def _without_penalties(candidates):
    return dict.fromkeys(candidates, 0.0)


def _undiscounted(weights, features, kind, power=0, discount_noise=False):
    return weights(features, kind, power)


def _guided_by_all(guide, features, sample, leading):
    return guide(features, sample, leading[0] + np.arange(defaults.LEADING_COMPONENTS))


def _each_pixel_alike(evidence_weights, *given):
    return (evidence_weights(*given) > 0).astype(float)


def _tiles_only_nearby(losses_at_knots, trial, *given):
    losses = losses_at_knots(trial, *given)
    if not trial.independent:
        losses[1:] = 0
    return losses


def _times_zero(real, *given):
    return 0 * real(*given)


def _without_doubt(combined, stage, nearest, _doubt, features):
    return combined(stage, nearest, None, features)


def _without_fallback(decided, matcher, *given):
    return decided(Matcher(**vars(matcher) | {"fallback": None}), *given)


FEATURES = [
    Heuristic("Unit-length spectra", ON_SPECTRA, constants(FEWEST_BANDS_FOR_SHAPE=np.inf)),
    Heuristic(
        "Band noise allows for unit length",
        (*ON_GROUND, trials.few_bands),
        wrapped(space, "_whitened", lambda whitened, *given, **_: whitened(*given)),
    ),
    Heuristic("A least length for dark pixels", ON_SPECTRA, constants(LEAST_LENGTH=1e-4)),
    Heuristic("Weak components count for more", ON_SPECTRA, constants(FINE_POWER=0)),
    Heuristic(
        "Less so for values and other sensors",
        (trials.cubes, trials.values),
        constants(COARSE_POWER=defaults.FINE_POWER),
    ),
    Heuristic(
        "Noisy components are discounted",
        ON_SPECTRA,
        wrapped(space.FeatureSpace, "weights", _undiscounted),
    ),
    Heuristic(
        "The labels weigh the metric", ON_GROUND, constants(METRICS=_first(defaults.METRICS))
    ),
    Heuristic(
        "Penalties on unusual metrics",
        ON_GROUND,
        constants(METRICS=_without_penalties(defaults.METRICS)),
    ),
    Heuristic("The labels weigh each layer", (trials.layers,), constants(LAYER_WEIGHTS={(1,): 0})),
    Heuristic(
        "Within-class whitening",
        (*ON_GROUND, trials.tables),
        patch.object(views, "_within_class_whitening", lambda X, *_: np.eye(X.shape[1])),
    ),
    Heuristic(
        "More of it with many groups",
        (trials.objects, trials.awkward, trials.unknown, trials.cloud),
        constants(FEW_GROUPS=np.inf),
    ),
]
CONTEXT = [
    Heuristic("Spatial context", ON_GROUND, training={"context": {"mix": "none"}}),
    Heuristic("Smoothed probabilities", ON_GROUND, training={"context": {"vote": False}}),
    Heuristic("Edges from few components", ON_GROUND, wrapped(space, "_guide", _guided_by_all)),
    Heuristic("Half weight for the pixel itself", WITH_CONFIDENCE, constants(OWN_WEIGHT=1.0)),
]
TEACHING = [
    Heuristic("Distillation", ON_SPECTRA, training={"teacher": {"enabled": False}}),
    Heuristic(
        "The teacher learns its own guesses",
        ON_GROUND,
        constants(
            SPECTRAL_EXPERT=defaults.SPECTRAL_EXPERT._replace(guess_ridge=None),
            CONTEXT_EXPERT=defaults.CONTEXT_EXPERT._replace(guess_ridge=None),
        ),
    ),
    Heuristic("Sharper soft labels", ON_GROUND, constants(GUESS_SHARPNESS=defaults.SHARPNESS)),
    Heuristic(
        "The RVM is made as sure as its teacher",
        (*ON_GROUND, trials.cubes),
        patch.object(class_fit, "softened_like", lambda _teacher, expert, *_: expert),
    ),
    Heuristic(
        "More ridge for large groups", (trials.squares, trials.fields), constants(GROUP_DISCOUNT=0)
    ),
    Heuristic(
        "A smoother kernel for large groups",
        (trials.squares, trials.fields),
        patch.object(class_fit, "spectral_recipe", lambda _: defaults.SPECTRAL_EXPERT),
    ),
    Heuristic(
        "Made-up spectra for a table",
        (trials.tables,),
        constants(MADE_UP={"nearest": 0, "jitter": 0}),
    ),
]
BLEND = [
    Heuristic("The labels weigh the blend", ON_GROUND, constants(LOSS_WEIGHT=0)),
    Heuristic(
        "A group counts as the root of its size",
        ON_GROUND,
        wrapped(TrainingSet, "evidence_weights", _each_pixel_alike),
    ),
    Heuristic("Knots share their evidence", ON_GROUND, constants(SHARED_EVIDENCE=0)),
    Heuristic(
        "Large groups are also held out in tiles", (trials.fields,), constants(TILE_SIDE=999)
    ),
    Heuristic(
        "Tiles judge the smoothing at every knot",
        (trials.fields,),
        wrapped(blending, "_losses_at_knots", _tiles_only_nearby),
    ),
    Heuristic(
        "The veto", ON_GROUND, patch.object(Veto, "__call__", lambda _veto, blended, _: blended)
    ),
]
CONFIDENCE = [
    Heuristic("Calibration", WITH_CONFIDENCE, training={"calibration": {"enabled": False}}),
    Heuristic(
        "Distrust",
        (*ON_GROUND, trials.trays),
        changed("CALIBRATION", distrust_cost=1e9),
    ),
    Heuristic(
        "A prior on the calibration",
        (*ON_GROUND, trials.trays),
        changed("CALIBRATION", spread=1e9, distrust_cost=0.0),
    ),
    Heuristic(
        "The temperature fades beyond the labels",
        WITH_CONFIDENCE,
        patch.object(calibration, "_faded", lambda usual, knots, _: np.full(len(knots), usual)),
    ),
    Heuristic(
        "Remote spectra are doubted",
        WITH_CONFIDENCE,
        constants(FLATTENING=defaults.FLATTENING | {"furthest": 0.0}),
    ),
]
STATED = [
    Heuristic(
        "A series is held out in runs",
        (stated_trials.related_rows,),
        changed("RELATED_ROWS", series=1.0),
    ),
    Heuristic(
        "Replicates are held out together",
        (stated_trials.related_rows,),
        changed("RELATED_ROWS", replicates=0),
    ),
    Heuristic(
        "Scans are held out whole",
        (stated_trials.own_scans,),
        patch.object(grouping, "_are_enough_scans", lambda _: False),
    ),
    Heuristic(
        "A polygon shares its doubt",
        (stated_trials.wrong_labels,),
        patch.object(HeldOut, "doubts", property(lambda held_out: held_out.outcome.doubt)),
    ),
]
OTHER_CUBES = [
    Heuristic("Alignment and the plain model", (trials.cubes,), mapping={"align": False}),
    Heuristic("The plain model", (trials.cubes,), wrapped(Matcher, "_decided", _without_fallback)),
    Heuristic(
        "Less trust in the plain model",
        (trials.cubes, trials.library),
        changed("FALLBACK", trust=1.0),
    ),
    Heuristic(
        "The plain model tolerates more",
        (trials.cubes, trials.noisier),
        changed("FALLBACK", tolerance=1.0),
    ),
    Heuristic(
        "Noise alone is borne",
        (change_trials.a_little_noisier,),
        changed("FAMILIARITY", noisiest=8.0),
    ),
    Heuristic("Rough gains", (trials.cubes,), patch.object(Familiarity, "_rough", lambda *_: None)),
]
CHANGES = (
    change_trials.changed_ground,
    change_trials.changed_classes,
    change_trials.laboratory,
    trials.cubes,
)
PROOF = [
    Heuristic("A correction must gain much", CHANGES, changed("PROOF", improvement=1.0)),
    Heuristic("More so if it is slight", CHANGES, changed("PROOF", slight=0)),
    Heuristic(
        "And for values",
        (change_trials.moisture, change_trials.changed_ground),
        changed("PROOF", least_for_values=0),
    ),
    Heuristic("No material may dissent", CHANGES, changed("PROOF", dissent=np.inf)),
    Heuristic("One material proves nothing", CHANGES, changed("PROOF", variety=(0, 0))),
    Heuristic(
        "A cover is no haze", CHANGES, patch.object(proof, "_is_like_a_sensors", lambda *_: True)
    ),
    Heuristic(
        "Cloud has no say",
        (change_trials.cloudy_and_tilted, trials.cubes),
        patch.object(alignment, "_STRANGE", np.inf),
    ),
]
UNKNOWN = (change_trials.missing_classes, change_trials.laboratory)
NOVELTY = [
    Heuristic("Novelty heeds the angle", UNKNOWN, wrapped(space, "_angles", _times_zero)),
    Heuristic(
        "Uniform ground is judged more strictly", UNKNOWN, changed("NOVELTY", spreads=(0.5, 0.5))
    ),
    Heuristic(
        "Ground between classes is more novel",
        UNKNOWN,
        wrapped(Novelty, "combined", _without_doubt),
    ),
    Heuristic(
        "Faint channels",
        UNKNOWN,
        patch.object(novelty, "_with_faint_channels", lambda each, _: each),
    ),
    Heuristic("A lone group's own spread", UNKNOWN, changed("NOVELTY", lone_reach=np.inf)),
]
VALUES = [
    Heuristic(
        "The labels choose the value teacher",
        (trials.values, trials.mixtures),
        constants(VALUE_TEACHERS={(1.5, 0.1, 0.015): 0}),
    ),
    Heuristic("Context for values", (trials.values,), constants(LEAST_CONTEXT_WEIGHT=np.inf)),
    Heuristic(
        "Error bars grow with remoteness",
        (trials.values, trials.mixtures),
        constants(ERROR_BARS=defaults.ERROR_BARS | {"growth": 0.0}),
    ),
    Heuristic(
        "Error bars allow for selection",
        (trials.values, trials.mixtures),
        constants(VALUE_EXPERT=defaults.VALUE_EXPERT._replace(error_factor=1.0)),
    ),
    Heuristic(
        "Synthetic mixtures",
        (trials.mixtures,),
        patch.object(value_task, "are_pure", lambda _: False),
    ),
]
FOR_SPEED = [
    Heuristic(
        "An RVM sees few of its easy rows",
        (trials.squares,),
        constants(EASY_SHARE=1.0),
        hastens=trials.squares,
    ),
    Heuristic(
        "Fewer spectral inputs",
        (trials.squares, trials.large_map),
        constants(SPECTRAL_INPUTS=999),
        hastens=trials.large_map,
    ),
]
CHANCE = Heuristic("*Chance: another seed*", ALL, training={"seed": 1})
HEURISTICS = [
    CHANCE,
    *FEATURES,
    *CONTEXT,
    *TEACHING,
    *BLEND,
    *CONFIDENCE,
    *STATED,
    *OTHER_CUBES,
    *PROOF,
    *NOVELTY,
    *VALUES,
    *FOR_SPEED,
]

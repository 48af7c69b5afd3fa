"""The tuned constants outside the solver, with their reasons. A model stores those it needs.

docs/ablation.md gives the worth of the heuristics that they set. Distances are in units of the
typical distance between labelled pixels.
"""

from itertools import product
from typing import Any, NamedTuple


class ContextPlan(NamedTuple):
    """The spatial context that a run is to have."""

    mix: tuple[float, ...]  # weights for the pixel itself, and for each of SCALES
    smoothing: tuple[tuple[int, ...], ...] = ()  # of the spectral expert's probabilities


class Recipe(NamedTuple):
    """An expert's teacher, which is a kernel ridge regression, and the RVM that learns from it."""

    kernel: str
    gamma: float
    ridge: float
    bases: int  # the most rows that are offered to the RVM
    rvm_gamma: float = 2.0
    power: float = 1.0  # of an exponential kernel
    guess_ridge: float | None = None  # of its own guesses at unlabelled pixels, if it makes any
    by_group: bool = False  # the pixels of a large group count for less each
    error_factor: float = 1.0  # for values: from held-out errors to those on new ground


class Mixing(NamedTuple):
    """Synthetic mixtures of pure spectra (Okujeni et al., 2013)."""

    pure_share: float  # of one class, in a label that counts as pure
    fewest_mixed: float  # the share of labels that must be mixed, for no mixtures to be needed
    mixtures: int
    most_sources: int
    parts: int  # spectra mix only within a part, so that a held-out part is wholly new
    sizes: tuple[float, ...]  # the shares of one, two and three spectra


class Mosaic(NamedTuple):
    """What counts as wall-to-wall labels, and the blocks in which they are held out."""

    regions: int  # a patch of more touching regions than this is one
    blocks: int
    least_side: int
    widest: float  # times the median region: one that is no wider is a field, and is not cut


class RelatedRows(NamedTuple):
    """What shows that the rows of a table are not independent."""

    replicates: int  # at most, of one sample
    gap: float  # the other rows of their class lie this many times further from them
    series: float  # in one, this share of rows is nearer to the next than to another like it
    runs: int  # that each class of a series is cut into


class CalibrationPrior(NamedTuple):
    """What is expected where few groups can be held out."""

    inverse_temperature: float
    spread: float  # of its logarithm
    distrust_cost: float  # minus the log odds that a model is no better than chance


class Fallback(NamedTuple):
    """What the plain model's confidence allows for another sensor."""

    trust: float  # the most that a pixel may get
    tolerance: float  # it falls only beyond this many times the distance of held-out labels


class NoveltyPlan(NamedTuple):
    """The sizes are small, since every pixel of a cube pays for them."""

    large: tuple[int, int]  # inputs, and labels that stand for all: beside a context expert,
    small: tuple[int, int]  # and in a quicker model
    centres: int  # of the scene
    spreads: tuple[float, float]  # quantiles of the scene's distances to them, that bound a pixel's
    within: float  # the share of held-out labels that lie within the area of applicability
    known: float  # the share of a cube that is taken as known, if it is noisier than the labels
    lone_reach: float  # over the root of a lone group's size: the part of its class that it misses
    limit: float  # unlabelled water lies beyond it, and little of the labelled kinds of ground


class Priors(NamedTuple):
    """The deviation expected of each of a sensor's errors."""

    smooth_gain: float
    band_gain: float
    smooth_offset: float  # this and the next are shares of the mean level
    haze: float
    drift: float  # in bands
    gain_cost: float  # minus twice the log odds that a cube's other brightness is the sensor's


class Proof(NamedTuple):
    """What a correction must show. Distances are a material's, from the mixtures of a scene."""

    improvement: float  # the factor by which it brings the materials nearer, on the whole
    slight: float  # a correction of smaller log gains and offsets needs that factor twice
    least_for_values: float  # the distance within which a model of values corrects nothing
    dissent: float  # no material may end this many times further than it was, and than the rest,
    least_share: float  # unless it is less of the cube than this
    furthest: float  # a material that is further, with the correction and without, has no say
    least_witnesses: float  # the share of the cube that must have one
    variety: tuple[float, float]  # in radians: spectra within the first are of one material
    most_haze: float  # the largest offset, as a share of the mean level
    haze_tail: float  # the share of it that haze may keep past a quarter of the range
    uneven_gain: float  # the most that log gains may deviate


class Bounds(NamedTuple):
    """On a cube's `Misfit`, whose distance is 1 in the training scene."""

    least_bias: float
    ground_bias: float  # that other ground gives, when it is all like one prototype
    least_scatter: float
    near: float  # a distance, or a scatter, that the same sensor gives on other ground
    strange: float  # a distance beyond which the model's own whitening is not to be trusted
    noisiest: float  # or this one, if noise is its only cause
    widest_angle: float  # degrees


# Sample sizes: a larger one costs time and gains nothing
LARGE_SAMPLE = 12_000  # spectra for a scene's statistics, and labels that cross-validation tests
TEACHER_ROWS = 40_000  # a weighted sample of this many labels stands for any more
UNLABELLED_PIXELS = 3000  # drawn from the whole of the scenes
UNLABELLED_ROWS = 2000  # those of them that an RVM learns from, spread over the classes
EXACT_ROWS = 2000  # of a teacher's exact solution, whose cost is cubic in them
LABELLED_ROWS = 1200  # labels that are held out, distilled, or made the centres of a larger teacher
SELECTION_ROWS = 700  # fewer, since each candidate setting solves for them
PROTOTYPES = 256  # that stand for the labels, or for a scene
WALKS = 16  # for each scale; the mean over them is within a few points of the true smoothing

# Features
FEWEST_BANDS_FOR_SHAPE = 8  # with fewer, brightness is too much of what there is to know
LEAST_LENGTH = 0.15  # of the median spectrum's: darker pixels are mostly noise
LEADING_COMPONENTS = 16  # that are smoothed, or that cluster a scene; more add only time
ROBUST_COMPONENTS = 8  # that tell an edge from noise, and that another sensor disturbs least
SPECTRAL_INPUTS = 32  # the two whitenings overlap, so their 48 components hold little more
# A whitened component is weighted by its variance to one of these powers. 0 would let the strongest
# swamp the rest, and -0.5 would count noise as much as signal.
FINE_POWER = -0.35  # for classes, which differ in fine detail
COARSE_POWER = -0.25  # for values, and for the plain model

# Context
LINK_SOFTNESS = 2.0
OWN_WEIGHT = 0.5  # of a pixel in one hop, beside 1 for a neighbour that is just like it
SCALES = ((1, 2, 1), (4, 7, 3, 1), (16, 12, 7, 2, 1))  # fine, medium and wide: halos 4, 19 and 57
# The medium scale adds nothing to the other two, and wide smoothing of probabilities merges fields.
CLASS_CONTEXT = ContextPlan(mix=(0.0, 1.0, 0.0, 2.5), smoothing=SCALES[:2])
VALUE_CONTEXT = ContextPlan(mix=(1.0, 1.0, 0.0, 0.0))  # wider would only tell where the labels lie

# Candidate settings, each with a penalty on its held-out loss. Few labels keep to the first.
# The weights of the `neighbours` components and of brightness, beside 1 for the `bands` components:
METRICS = {
    (0.15, 0.1): 0.0,
    (0.5, 0.1): 1.0,
    (1.5, 0.1): 2.0,
    (0.15, 0.6): 1.5,
    (0.15, 2.5): 3.0,
    (0.03, 0.3): 1.0,
}
LAYER_WEIGHTS = {(0.01,): 0.0, (0.15,): 0.5, (0.4,): 1.0, (1.0,): 2.0, (2.5,): 3.0}
CONTEXT_WEIGHTS = {(0.02,): 0.0, (0.3,): 1.5, (1.0,): 2.5}  # of the smoothed features, for values
# The value teacher's power, gamma and ridge, from nearly linear to local:
VALUE_TEACHERS = {
    (power, gamma, ridge): 0.0
    for (power, gamma), ridge in product(
        ((2.0, 0.05), (2.0, 0.4), (1.5, 0.1), (1.2, 0.3)), (2e-4, 2e-3, 0.015, 0.08, 0.4)
    )
}
VALUE_METRIC = (0.15, 0.3)  # as one of METRICS; choosing among them gains nothing for values
LEAST_CONTEXT_WEIGHT = 0.1  # a lower one is not worth the time

# Experts
SPECTRAL_EXPERT = Recipe("exponential", 1.0, 0.075, 300, power=1.25, guess_ridge=0.5, by_group=True)
CONTEXT_EXPERT = Recipe("rbf", 2.5, 0.03, 240, guess_ridge=0.3)
PLAIN_EXPERT = Recipe("rbf", 0.5, 1.0, 64)
# Held-out errors are a little small for having chosen the settings, and lack another sensor's part.
VALUE_EXPERT = Recipe("exponential", 0.1, 0.015, 192, rvm_gamma=1.0, power=1.5, error_factor=1.05)
PLAIN_VALUE_EXPERT = Recipe("rbf", 0.2, 0.1, 64, rvm_gamma=1.0, error_factor=1.6)
PLAIN_REDUCER: dict[str, Any] = {"components": 16, "landmarks": 64}
BASES_PER_CLASS = 12  # at least
WITHIN_CLASS_SHRINKAGE = 4.0  # mean eigenvalues added: a few polygons show only part of the spread
FEW_GROUPS = 100  # with more, that shrinkage falls in proportion
SMALL_GROUP = 9  # pixels
GROUP_DISCOUNT = 0.7  # the ridge of a larger group grows as its size to this power

# Distillation
GUESS_SHARPNESS = 15.0  # from a teacher's scores to the soft labels that are learned from
SHARPNESS = 8.0  # and to the probabilities that are blended
DISTILLED_WEIGHT = 20.0  # soft labels carry no label noise, so each is worth several labels
EASY_SHARE = 0.3  # most rows tell an RVM nothing, and cost as much as the rest
MADE_UP: dict[str, Any] = {"nearest": 20, "jitter": 0.7}  # a table's unlabelled spectra

# The blend
TILE_SIDE = 8  # large groups are also held out in squares, to learn what holds next to labels
KNOTS = (0.02, 0.07, 0.25, 0.8)  # of the context's remoteness
LOSS_WEIGHT = 2.0  # Brier loss is about half a log likelihood
SHARED_EVIDENCE = 0.3  # a held-out pixel counts this much at the knots that it is not near
VETO = {"onset": 3.5, "complete": 5.0}

# Confidence and error bars
FLATTENING = {"decay": 2.0, "furthest": 8.0}  # of probabilities, beyond a spectral remoteness of 1
CALIBRATION = CalibrationPrior(inverse_temperature=1.0, spread=0.6, distrust_cost=4.0)
# On another sensor, about a quarter of the plain model's skill is lost. Every spectrum lies some
# way from the labels there, and only the furthest count.
FALLBACK = Fallback(trust=0.75, tolerance=2.0)
ERROR_BARS = {"growth": 2.0, "furthest": 30.0, "pure_variance": 0.003}

NOVELTY = NoveltyPlan(
    large=(16, 128),
    small=(12, 80),
    centres=32,
    spreads=(0.02, 0.97),
    within=0.95,
    known=0.25,
    lone_reach=24.0,
    limit=3.0,
)

# Labels
MOSAIC = Mosaic(regions=12, blocks=24, least_side=16, widest=2.0)
RELATED_ROWS = RelatedRows(replicates=50, gap=3.0, series=0.6, runs=6)
MIXING = Mixing(
    pure_share=0.9,
    fewest_mixed=0.05,
    mixtures=1400,
    most_sources=600,
    parts=6,
    sizes=(0.0, 0.6, 0.4),
)
LABEL_REACH = 10  # for `suggest`: the gamma of the kernel by which a label settles doubt about it

# Other cubes. Saved models follow these too.
PRIORS = Priors(
    smooth_gain=0.06, band_gain=0.02, smooth_offset=0.01, haze=0.05, drift=0.15, gain_cost=6.0
)
PROOF = Proof(
    improvement=3.0,
    slight=0.06,
    least_for_values=0.5,
    dissent=2.5,
    least_share=0.02,
    furthest=2.0,
    least_witnesses=0.3,
    variety=(0.025, 0.05),
    most_haze=0.35,
    haze_tail=0.15,
    uneven_gain=0.35,
)
FAMILIARITY = Bounds(
    least_bias=0.01,
    ground_bias=4.0,  # above that of any one-class crop of the development scenes
    least_scatter=0.4,
    near=4.0,  # unseen halves of those scenes lie at up to 3
    strange=8.0,
    noisiest=100.0,
    widest_angle=20.0,
)

"""Every tuned default, with its reason. A model stores those that it needs to classify.

Distances are in units of the typical distance between labelled pixels.
"""

from typing import Any, NamedTuple


# Features
class TeacherRecipe(NamedTuple):
    kernel: str
    gamma: float
    ridge: float
    power: float = 1.0  # of an exponential kernel
    guess_ridge: float | None = None  # of its own guesses at unlabelled pixels, if it makes any
    by_group: bool = False  # the pixels of a large group count for less each


FEWEST_BANDS_FOR_SHAPE = 8  # with fewer, brightness is too much of what there is to know
LEAST_LENGTH = 0.15  # of the median spectrum's: darker pixels are mostly noise
CONTEXT_COMPONENTS = 16  # more add time and no accuracy
GUIDE_COMPONENTS = 8  # those that tell an edge from noise
PLAIN_COMPONENTS = 8  # the fallback's: further ones differ between sensors more than classes
LINK_SOFTNESS = 2.0
OWN_WEIGHT = 0.5
SCALES = ((1, 2, 1), (4, 7, 3, 1), (16, 12, 7, 2, 1))  # fine, medium and wide: halos 4, 19 and 57
CONTEXT_MIX = (0.0, 1.0, 0.0, 2.5)  # the medium scale adds nothing to the other two
SMOOTHING = SCALES[:2]  # of probabilities; wider smoothing merges fields

# A whitened component is weighted by its variance to these powers. 0 would let the strongest swamp
# the rest, and -0.5 would count noise as much as signal. Smoothing removes noise, and allows more.
BANDS_POWER = -0.35
NEIGHBOURS_POWER = -0.125
SMOOTHED_POWER = -0.375
PLAIN_POWER = -0.25

# The spectral metric: weights of the `neighbours` components and of brightness, beside 1 for the
# `bands` components, and a penalty in summed Brier loss. Few labels then keep to the first.
METRICS = {
    (0.15, 0.1): 0.0,
    (0.5, 0.1): 1.0,
    (1.5, 0.1): 2.0,
    (0.15, 0.6): 1.5,
    (0.15, 2.5): 3.0,
    (0.03, 0.3): 1.0,
}
# The spectral teacher's kernel power and ridge, and a penalty. A low power follows fine detail, and
# a high one carries further to new fields. Mixed pixels need more ridge.
SMOOTHNESSES = {(1.0, 0.015): 0.5, (1.0, 0.1): 0.0, (1.0, 0.4): 0.5, (2.0, 0.06): 0.0}
WITHIN_CLASS_SHRINKAGE = 4.0  # mean eigenvalues added: a few polygons show only part of the spread
FEW_GROUPS = 100  # with more, the shrinkage falls in proportion
SPECTRAL_INPUTS = 32  # the two whitenings overlap, so their 48 components hold little more

# The teachers.
SPECTRAL_TEACHER = TeacherRecipe("exponential", 1.0, 0.1, guess_ridge=0.5, by_group=True)
CONTEXT_TEACHER = TeacherRecipe("rbf", 2.5, 0.03, guess_ridge=0.3)
PLAIN_TEACHER = TeacherRecipe("rbf", 0.5, 1.0)
# the ridge of a larger group grows as its size to this power
SMALL_GROUP = 9
GROUP_DISCOUNT = 0.7
# more labels than the first are fitted on this many centres
EXACT_ROWS = 2000
CENTRES = 1200
TEACHER_ROWS = 40_000  # a weighted sample of this many stands for any more
# with fewer labels, a teacher refits with its own guesses
FEW_LABELS = 1200
GUESSED_ROWS = 800
GUESS_SHARPNESS = 15.0
SHARPNESS = 8.0  # from a teacher's scores to the probabilities that are blended

# Distillation
UNLABELLED_PIXELS = 3000  # drawn from the whole of the scenes
MADE_UP = 20, 0.7  # in their place for a table: see `drawn_about`
LABELLED_ROWS = 1500
NEARBY_ROWS = 1000
UNLABELLED_ROWS = 2000
DISTILLED_WEIGHT = 20.0  # soft targets carry no label noise, so each is worth several labels
EASY_SHARE = 0.3  # most rows tell a head nothing, and cost as much as the rest
DISTILLED_GAMMA = 2.0  # an RVM follows either teacher best at about this width
SPECTRAL_BASES = 300
CONTEXT_BASES = 240
PLAIN_BASES = 64
BASES_PER_CLASS = 12

# The blend
WALKS = 16  # for each scale; the mean over them is within a few points of the true smoothing
# the cost is cubic in them
VALIDATION_ROWS = 1200
SELECTION_ROWS = 700
TILE_SIDE = 8  # large groups are also held out in squares, to learn what holds next to labels
PROTOTYPES = 256
KNOTS = (0.02, 0.07, 0.25, 0.8)  # of the context's novelty
CONTEXT_PENALTIES = (-1.0, -1.0, 1.0, 1e3)  # at each: context must earn its weight on new ground
LOSS_WEIGHT = 2.0  # Brier loss is about half a log likelihood
SHARED_EVIDENCE = 0.3  # a held-out pixel counts this much at the knots that it is not near
VETO = {"onset": 3.5, "complete": 5.0, "least_odds": 100.0}
FAMILIAR_SHARE = 0.98  # of held-out labels, whose spectral novelty is at most 1
NOVELTY_DECAY = 2.0
FURTHEST_NOVELTY = 8.0
# a few groups tell little
USUAL_INVERSE_TEMPERATURE = 0.85
IMAGINARY_GROUPS = 10.0
# so that a class that no label shows is doubted
FADING = 0.5
LEAST_INVERSE_TEMPERATURE = 0.7
FALLBACK_TRUST = 0.75  # about a quarter of its skill is lost on another sensor
FALLBACK_TOLERANCE = 2.0  # where every spectrum is somewhat novel, and only the furthest count

# Layers
LAYER_CHANNELS = 8  # a layer of more bands, such as a second date, gives way to components
LAYER_WEIGHTS = {(0.01,): 0.0, (0.15,): 0.5, (0.4,): 1.0, (1.0,): 2.0, (2.5,): 3.0}

# Quantities and fractions. Penalties are in log likelihood.
VALUE_BANDS_POWER = -0.25  # amounts follow the strong components more than classes do
VALUE_CONTEXT_MIX = (1.0, 1.0, 0.0, 0.0)  # wider smoothing would only tell where the labels lie
# The teacher's kernel power and gamma, and a penalty: from nearly linear to local.
VALUE_KERNELS = {(2.0, 0.05): 0.5, (2.0, 0.4): 0.0, (1.5, 0.1): 0.0, (1.2, 0.3): 0.5}
VALUE_RIDGES = (2e-4, 2e-3, 0.015, 0.08, 0.4)
VALUE_METRICS = {(0.1, 0.3): 0.0, (0.1, 0.05): 1.0, (0.1, 1.0): 1.0, (0.7, 0.3): 1.0}
VALUE_CONTEXTS = {(0.02,): 0.0, (0.3,): 1.5, (1.0,): 2.5}  # the smoothed features' weight
LEAST_CONTEXT = 0.1  # a lower weight is not worth the time
VALUE_SELECTION_ROWS = 400
PLAIN_VALUE_TEACHER = TeacherRecipe("rbf", 0.2, 0.1)
VALUE_BASES = 192
VALUE_GAMMA = 1.0
ERROR_GROWTH = 2.0
FURTHEST_VALUE_NOVELTY = 30.0
PURE_VARIANCE = 0.003
SELECTION_OPTIMISM = 1.05  # held-out errors are a little small for having chosen the settings
FALLBACK_ERROR = 1.5  # the part of the error that another sensor adds is not in the labels

# Synthetic mixtures (Okujeni et al., 2013)
# how many are made, from at most this many pure spectra
MIXTURES = 1400
MIXED_SOURCES = 600
MIXTURE_PARTS = 6  # spectra mix only within a part, so that a held-out part is wholly new
MIXTURE_SIZES = (0.0, 0.6, 0.4)  # the shares of one, two and three spectra
# labels are mixed up unless this many are not that pure
PURE_SHARE = 0.9
FEWEST_MIXED = 0.05

# Other cubes
SCENE_PROTOTYPES = 256
SCENE_SPECTRA = 12_000
ALIGNMENT: dict[str, Any] = {
    "common_gain": 0.3,
    "smooth_gain": 0.06,
    "band_gain": 0.02,
    "smooth_offset": 0.01,
    "haze": 0.05,
    "drift": 0.15,
    "evidence": 200.0,
    "rank": 16,
    "rounds": 8,
}
FAMILIARITY = {
    "least_bias": 0.01,
    "ground_bias": 4.0,  # above that of any one-class crop of the development scenes
    "least_scatter": 0.4,
    "strange": 8.0,  # unseen halves of those scenes lie at up to 3
    "uneven_gain": 0.35,
    "widest_angle": 20.0,
    "radiometric_share": 0.5,  # for want of a way to tell
}

# Validation
TESTED_PIXELS = 12_000  # the most that cross-validation tests
APPLICABLE_SHARE = 0.95  # of held-out pixels, whose novelty bounds the area of applicability

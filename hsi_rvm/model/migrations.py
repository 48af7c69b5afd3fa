"""Older model files as today's records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.features.context import weighted_scales
from hsi_rvm.stage import Record, expect

# What format 1 left to the code.
_SCALES = ((1, 2, 1), (4, 7, 3, 1), (16, 12, 7, 2, 1))
_VOTE = (2, 1)
_LINKS = {"softness": 2.0, "own_weight": 0.5}
_FLATTENING = {"decay": 2.0, "furthest": 8.0}

# The size of the novelty that a model of format 2 is given.
_INPUTS = 12
_LABELS = 100


def _stage(kind: str, **fields: Any) -> Record:
    return {"stage": kind, **fields}


def _context_and_view(
    mix: list[float] | None, channels: int, guide: Array
) -> tuple[Record | None, Record]:
    """Format 1 weighted the scales in the extractor. Now the expert's view does."""
    if mix is None:
        return None, _stage("View", first=0, stop=channels)
    expect(len(mix) == 1 + len(_SCALES) and any(mix[1:]), "context")
    scales = weighted_scales(_SCALES, mix[1:])
    weights = [weight for weight in mix if weight]
    metric = np.diag(np.repeat(weights, channels))
    stop = channels * (1 + len(scales))
    context = _stage("Context", guide=guide, channels=channels, scales=scales, **_LINKS)
    return context, _stage("View", first=stop - len(metric), stop=stop, metric=metric)


def _prototypes(vectors: Array, radius: float | None) -> Record:
    if radius is None:  # an uncalibrated model kept none, and its landmarks serve
        radius = float(np.sqrt(max(np.quantile(_gaps_to_nearest(vectors), 0.98), 1e-12)))
    return _stage("Prototypes", vectors=vectors, starts=np.array([0, len(vectors)]), radius=radius)


def from_version_1(meta: Record, arrays: Mapping[str, Array]) -> Record:
    """A file's `meta` and arrays as a record of format 2."""

    def stage(kind: str, prefix: str, *names: str, **fields: Any) -> Record:
        return _stage(kind, **{name: arrays.get(f"{prefix}.{name}") for name in names}, **fields)

    def expansion(name: str) -> Record | None:
        kernel = meta["kernels"][name]
        if not kernel:
            return None
        parts = "vectors", "weights", "bias"
        return stage("Expansion", name, *parts, kernel=_stage("Kernel", **kernel))

    channels = len(arrays.get("extractor.whitening", arrays["extractor.mean"]))
    guide = arrays.get("context.guide", np.zeros(0))
    context, view = _context_and_view(meta["mix"], channels, guide)
    knots = np.zeros(1)
    calibration = None
    if meta["calibration"]:
        knots = arrays["calibration.knots"]
        powers = arrays["calibration.powers"]
        calibration = _stage("Calibration", inverse_temperatures=powers, **_FLATTENING)
        prototypes = _prototypes(arrays["calibration.prototypes"], meta["calibration"]["radius"])
    else:
        vectors = arrays.get("reducer.vectors", arrays["classifier.vectors"])
        if not len(vectors):
            vectors = np.zeros((1, vectors.shape[1]))
        prototypes = _prototypes(vectors, None)
    expert = _stage(
        "Expert",
        view=view,
        reducer=expansion("reducer"),
        machine=expansion("classifier"),
        prototypes=prototypes,
    )
    weights = np.tile([0.0, 1.0] if meta["vote"] else [1.0], (len(knots), 1))
    head = _stage(
        "ClassHead",
        classes=len(meta["classes"]),
        scheme=meta["scheme"],
        experts=[expert],
        smoothing=[_VOTE] if meta["vote"] else [],
        blend=_stage("Blend", knots=knots, weights=weights, calibration=calibration),
    )
    per_band = "used", "wavelengths", "fwhm", "gains", "offsets", "brightness"
    return _stage(
        "Model",
        sensor=stage("Sensor", "sensor", *per_band, count=meta["band_count"]),
        extractor=stage(
            "Extractor", "extractor", "mean", "deviation", "whitening", context=context
        ),
        head=head,
        classes=[_stage("MapClass", **each) for each in meta["classes"]],
        origin=meta["origin"],
    )


def _gaps_to_nearest(vectors: Array) -> Array:
    """The squared distance from each to the nearest other."""
    squares = (vectors.astype(float) ** 2).sum(axis=1)
    gaps = squares + squares[:, None] - 2 * vectors @ vectors.T
    np.fill_diagonal(gaps, gaps.max())
    return np.asarray(gaps.min(axis=1))


def _novelty(expert: Record) -> Record:
    """From an expert's prototypes and their radius, with as few of both as a new model has.

    It has no limit, so every pixel is still mapped.
    """
    view = expert["view"]
    vectors = expert["prototypes"]["vectors"]
    axes = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False).Vh[:_INPUTS]
    labels = vectors[:: len(vectors) // _LABELS + 1] @ axes.T
    # The radius changes with the gaps between them.
    gap, full_gap = (np.median(_gaps_to_nearest(each[:1024])) + 1e-12 for each in (labels, vectors))
    metric = axes if view.get("metric") is None else axes @ view["metric"]
    return _stage(
        "Novelty",
        view=view | {"metric": metric},
        labels=labels,
        centres=labels[:0],
        spreads=[1.0, 1.0],
        edge=float(expert["prototypes"]["radius"] * np.sqrt(gap / full_gap)),
        limit=None,
    )


def from_version_2(model: Record) -> Record:
    """Format 2 had no novelty. It kept the rules of alignment, which those of today replace."""
    for name in ("head", "fallback"):
        head = model.get(name)
        if head:
            expert = head["experts"][0] if "experts" in head else head["expert"]
            model = model | {name: head | {"novelty": _novelty(expert)}}
    familiarity = model.get("familiarity")
    if familiarity:
        kept = {name: familiarity[name] for name in ("stage", "scene", "radiometric_share")}
        of_values = model["head"]["stage"] == "ValueHead"
        model = model | {"familiarity": kept | {"of_values": of_values}}
    return model

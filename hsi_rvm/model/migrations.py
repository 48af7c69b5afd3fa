"""Older model files as today's records."""

from collections.abc import Callable, Mapping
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
        squares = (vectors.astype(float) ** 2).sum(axis=1)
        gaps = squares + squares[:, None] - 2 * vectors @ vectors.T
        np.fill_diagonal(gaps, gaps.max())
        radius = float(np.sqrt(max(np.quantile(gaps.min(axis=1), 0.98), 1e-12)))
    return _stage("Prototypes", vectors=vectors, starts=np.array([0, len(vectors)]), radius=radius)


def _from_version_1(meta: Record, arrays: Mapping[str, Array]) -> Record:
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


# From a file's `meta` and arrays to a `Model`'s record, by the file's format version.
MIGRATIONS: dict[int, Callable[[Record, Mapping[str, Array]], Record]] = {1: _from_version_1}

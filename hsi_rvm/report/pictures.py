"""An overview as RGBA pictures, transparent where there is nothing to show."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from hsi_rvm.arrays import Array
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.regions import regions
from hsi_rvm.report.overview import Overview
from hsi_rvm.samples import Samples

_RIGHT, _WRONG = (170, 178, 186), (200, 30, 30)
_WITHIN, _BEYOND = (225, 232, 238), (120, 60, 160)
_DOTTED_SIDE, _DOT = 600, 5  # the least side of a picture with dots, and their radius
_MOST_DOTS = 1200


class Scale(NamedTuple):
    colours: str  # a Matplotlib colour map
    low: float
    high: float

    @classmethod
    def spanning(cls, colours: str, values: Array) -> "Scale":
        known = values[np.isfinite(values)]
        low, high = np.quantile(known, [0.01, 0.99]).tolist() if known.size else (0, 1)
        return cls(colours, low, high if high > low else low + (abs(low) or 1))

    def __call__(self, values: Array) -> Array:
        return np.asarray(
            colormaps[self.colours]((values - self.low) / (self.high - self.low), bytes=True)[
                ..., :3
            ]
        )


class Picture(NamedTuple):
    title: str
    rgba: Array
    caption: str = ""
    scale: Scale | None = None
    values: Array | None = None  # (rows, cols), to show under the pointer; classes by their place
    leading: bool = False  # it is also in map.png


def _rgba(colours: Array, shown: Array) -> Array:
    return np.asarray(np.dstack([colours, shown * 255]), np.uint8)


def usual_range(values: Array) -> Array:
    """The low and the high end (2, 3) of three bands (..., 3), with NaN for nodata."""
    known = values[np.isfinite(values).all(axis=-1)]
    return np.percentile(known, [2, 98], axis=0) if len(known) else np.zeros((2, 3))


def stretched(values: Array, ends: Array) -> Array:
    (low, high), valid = ends, np.asarray(np.isfinite(values).all(axis=2))
    return _rgba(np.nan_to_num((values - low) / (high - low).clip(1e-30)).clip(0, 1) * 255, valid)


def _class_colours(ids: Array, legend: Legend) -> Array:
    table = np.array(list(legend.colours.values()), np.uint8)
    return np.asarray(table[np.searchsorted(legend.ids, ids).clip(max=len(table) - 1)])


def _marks(overview: Overview, samples: Samples, colours: Array) -> Array:
    """Labels that would be too small to see become dots."""
    shape, step, own = overview.thinning.shape, overview.thinning.step, samples.scene == 0
    picture, zoom = np.zeros((*shape, 4), np.uint8), -(-_DOTTED_SIDE // max(shape))
    picture[samples.row[own] // step, samples.col[own] // step] = np.insert(
        colours[own], 3, 255, axis=1
    )
    cells = Samples.at(*np.nonzero(picture[..., 3]))
    if not len(cells):
        return picture
    region = regions(cells)
    small = np.flatnonzero(np.bincount(region) * zoom**2 < (2 * _DOT) ** 2)
    if not 0 < len(small) <= _MOST_DOTS:
        return picture
    dots = cells.take(np.unique(region, return_index=True)[1][small])
    large = picture.repeat(zoom, axis=0).repeat(zoom, axis=1)
    offsets = np.mgrid[-_DOT : _DOT + 1, -_DOT : _DOT + 1].reshape(2, -1)
    offsets = offsets[:, np.hypot(*offsets) < _DOT + 0.5]
    rows, cols = (
        (centres[:, None] * zoom + zoom // 2 + offset).clip(0, side - 1)
        for centres, offset, side in zip((dots.row, dots.col), offsets, large.shape, strict=False)
    )
    on_rim = (np.hypot(*offsets) > _DOT - 0.8)[:, None]
    large[rows, cols] = np.where(on_rim, (30, 30, 30, 255), picture[dots.row, dots.col][:, None])
    return large


def _scaled(
    title: str, values: Array, scale: Scale, caption: str = "", leading: bool = False
) -> Picture:
    return Picture(
        title, _rgba(scale(values), np.isfinite(values)), caption, scale, values, leading
    )


def _of_classes(overview: Overview, legend: Legend, outcome: Outcome | None) -> list[Picture]:
    ids = overview.class_ids
    places = np.where(ids == UNCLASSIFIED, np.nan, np.searchsorted(legend.ids, ids))
    pictures = [
        Picture(
            "Map",
            _rgba(_class_colours(ids, legend), ids != UNCLASSIFIED),
            values=places,
            leading=True,
        )
    ]
    if (labelled := overview.labelled) and (labelled.scene == 0).any():
        labelled = labelled.take(np.isin(labelled.target, legend.ids))
        marks = _marks(overview, labelled, _class_colours(labelled.target, legend))
        pictures.insert(0, Picture("Reference", marks, "all labelled pixels", leading=True))
    if outcome and (outcome.samples.scene == 0).any():
        right = outcome.predicted == outcome.samples.target
        marks = _marks(overview, outcome.samples, np.where(right[:, None], _RIGHT, _WRONG))
        pictures.append(Picture("Errors", marks, "test pixels: red is wrong, grey is right"))
    if "confidence" in overview.products:
        pictures.append(
            _scaled("Confidence", overview.products["confidence"][0], Scale("viridis", 0, 1))
        )
    return pictures


def _of_values(overview: Overview, names: list[str], fractions: bool) -> list[Picture]:
    values, deviations = overview.products["values"], overview.products["uncertainty"]
    scales = [
        Scale("viridis", 0, 1) if fractions else Scale.spanning("viridis", each) for each in values
    ]
    pictures = [
        _scaled(name, values[n], scales[n], leading=n < 3)
        for n, name in enumerate(names[: len(values)])
    ]
    if len(names) == 1 and (labelled := overview.labelled) and (labelled.scene == 0).any():
        marks = _marks(overview, labelled, scales[0](labelled.values[:, 0]))
        pictures.insert(
            0, Picture("Reference", marks, "all labelled pixels", scales[0], leading=True)
        )
    errors = (
        [("largest of the classes", deviations.max(axis=0))]
        if fractions
        else list(zip(names, deviations, strict=False))
    )
    return pictures + [
        _scaled("Standard deviation", each, Scale.spanning("magma", each), name)
        for name, each in errors
    ]


def paint(overview: Overview, results: Results, outcome: Outcome | None) -> list[Picture]:
    """`outcome` is of the mapped test pixels."""
    if results.outputs:
        pictures = _of_values(overview, results.outputs, bool(results.legend.ids))
    else:
        pictures = _of_classes(overview, results.legend, outcome)
    if (bands := overview.false_colour) is not None:
        pictures.insert(
            0, Picture("False colour", stretched(bands, usual_range(bands)), leading=True)
        )
    if overview.applicable_novelty is not None:
        novelty = overview.products["novelty"][0]
        colours = np.where(novelty[..., None] <= overview.applicable_novelty, _WITHIN, _BEYOND)
        caption = "purple is beyond it"
        pictures.append(
            Picture("Area of applicability", _rgba(colours, np.isfinite(novelty)), caption)
        )
    return pictures

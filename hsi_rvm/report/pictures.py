"""RGBA pictures of an overview, transparent where there is nothing to show."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from hsi_rvm.arrays import Array, divided_up, first_of_each
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.regions import regions
from hsi_rvm.report.overview import Overview
from hsi_rvm.samples import Samples

_WITHIN = (225, 232, 238)
_BEYOND = (120, 60, 160)
_UNTESTED = (200, 205, 210)
_FOLD_HUES = (0.2 + np.arange(20) * 0.31) % 1  # wide steps, so that successive folds differ
_FOLDS = colormaps["turbo"](_FOLD_HUES, bytes=True)[:, :3]
_RIM = (30, 30, 30, 255)
_DOTTED_SIDE = 600  # the least side of a picture with dots
_DOT = 5  # their radius
_MOST_DOTS = 1200


class Scale(NamedTuple):
    colours: str  # a Matplotlib colour map
    low: float
    high: float

    @classmethod
    def spanning(cls, colours: str, values: Array) -> "Scale":
        known = values[np.isfinite(values)]
        if not known.size:
            return cls(colours, 0, 1)
        low, high = np.quantile(known, [0.01, 0.99]).tolist()
        if high <= low:
            high = low + (abs(low) or 1)
        return cls(colours, low, high)

    def __call__(self, values: Array) -> Array:
        """Red, green and blue (..., 3)."""
        shares = (values - self.low) / (self.high - self.low)
        with_alpha = colormaps[self.colours](shares, bytes=True)
        return np.asarray(with_alpha[..., :3])


class Picture(NamedTuple):
    title: str
    rgba: Array
    caption: str = ""
    scale: Scale | None = None
    values: Array | None = None  # (rows, cols), to show under the pointer; classes by their place
    leading: bool = False  # it is also in map.png

    @classmethod
    def of_values(
        cls, title: str, values: Array, scale: Scale, caption: str = "", leading: bool = False
    ) -> "Picture":
        return cls(title, rgba(scale(values), np.isfinite(values)), caption, scale, values, leading)


def rgba(colours: Array, shown: Array) -> Array:
    return np.asarray(np.dstack([colours, np.where(shown, 255, 0)]), np.uint8)


def usual_range(values: Array) -> Array:
    """The low and the high end (2, 3) of three bands (..., 3), with NaN for nodata."""
    known = values[np.isfinite(values).all(axis=-1)]
    return np.percentile(known, [2, 98], axis=0) if len(known) else np.zeros((2, 3))


def stretched(values: Array, ends: Array) -> Array:
    low, high = ends
    shares = np.nan_to_num((values - low) / (high - low).clip(1e-30)).clip(0, 1)
    return rgba(shares * 255, np.asarray(np.isfinite(values).all(axis=2)))


def _with_dots(picture: Array, dots: Samples, zoom: int) -> Array:
    """The picture enlarged, with a disc of its own colour about each of these pixels."""
    large = picture.repeat(zoom, axis=0).repeat(zoom, axis=1)
    square = np.mgrid[-_DOT : _DOT + 1, -_DOT : _DOT + 1].reshape(2, -1)
    down, across = square[:, np.hypot(*square) < _DOT + 0.5]
    rows = (dots.row[:, None] * zoom + zoom // 2 + down).clip(0, large.shape[0] - 1)
    cols = (dots.col[:, None] * zoom + zoom // 2 + across).clip(0, large.shape[1] - 1)
    on_rim = np.hypot(down, across) > _DOT - 0.8
    large[rows, cols] = np.where(on_rim[:, None], _RIM, picture[dots.row, dots.col][:, None])
    return large


def marks(overview: Overview, samples: Samples, colours: Array) -> Array:
    """The samples of the scene that is shown. Those that would be too small to see become dots."""
    step = overview.thinning.step
    picture = np.zeros((*overview.thinning.shape, 4), np.uint8)
    opaque = np.insert(colours, 3, 255, axis=1)
    picture[samples.row // step, samples.col // step] = opaque
    cells = Samples.at(*np.nonzero(picture[..., 3]))
    if not len(cells):
        return picture
    region = regions(cells)
    zoom = divided_up(_DOTTED_SIDE, max(overview.thinning.shape))
    is_small = np.bincount(region) * zoom**2 < (2 * _DOT) ** 2
    if not 0 < is_small.sum() <= _MOST_DOTS:
        return picture
    return _with_dots(picture, cells.take(first_of_each(region)[is_small]), zoom)


def _folds(overview: Overview, outcome: Outcome | None) -> list[Picture]:
    labelled = overview.shown_labels
    if not (labelled and outcome and outcome.has_folds):
        return []
    shown = outcome.take(outcome.samples.scene == 0)
    assert shown.fold is not None
    untested = labelled.take(~np.isin(labelled.keys, shown.samples.keys))
    colours = [np.tile(_UNTESTED, (len(untested), 1)), _FOLDS[shown.fold]]
    drawn = marks(overview, Samples.joined([untested, shown.samples]), np.vstack(colours))
    return [Picture("Folds", drawn, "a colour for each; grey is not tested")]


def framed(pictures: list[Picture], overview: Overview, outcome: Outcome | None) -> list[Picture]:
    """A task's pictures, after the scene itself and before its folds and area of applicability."""
    pictures = [*pictures, *_folds(overview, outcome)]
    bands = overview.false_colour
    if bands is not None:
        scene = Picture("False colour", stretched(bands, usual_range(bands)), leading=True)
        pictures = [scene, *pictures]
    if "novelty" in overview.products:
        (novelty,) = overview.products["novelty"]
        colours = np.where(novelty[..., None] <= 1, _WITHIN, _BEYOND)
        area = rgba(colours, np.isfinite(novelty))
        note = "purple is unlike the labels"
        pictures = [*pictures, Picture("Area of applicability", area, note)]
    return pictures

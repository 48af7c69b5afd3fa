"""Evenly spread squares of a cube, as its sample."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product
from typing import TypeVar

import numpy as np

from hsi_rvm.arrays import divided_up
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.spectra_sample import MOST_SAMPLE_BYTES, SpectraSample, live_spectra
from hsi_rvm.io.cubes.spectral_data import SpectralData, Strip
from hsi_rvm.io.grid import Window

THOROUGH = 16  # patches along each side of the cube
PATCH_SIDE = 16  # pixels
_SPAN = 2048  # patches within this many pixels along a line are read together
_FEW = 4  # patches along a side that lie too far apart for that
Sample = TypeVar("Sample", bound=SpectraSample)


@dataclass(frozen=True, eq=False)
class PatchSample(SpectraSample):
    """`stored` is (patches, side, side, bands), without the patches that are empty."""

    source: Cube
    looked_at: int  # pixels, empty ones included
    windows: list[Window]  # of the patches


def _starts(length: int, count: int) -> list[int]:
    """Where `count` patches begin along a side, or as many as fit."""
    cells = divided_up(length, PATCH_SIDE)
    count = min(count, cells)
    spread = np.unique((np.arange(count) + 0.5) * cells // count)
    return [int(cell) * PATCH_SIDE for cell in spread]


def _read_patches(cube: Cube, patches: list[Window], span: int) -> dict[Window, Strip]:
    """Those that hold data, with their live pixels. Each `span` of a line takes one read."""
    in_scan_order = sorted(map(cube.scanned, patches))
    by_span = groupby(in_scan_order, lambda patch: (patch.top, patch.left // span))
    groups = [list(group) for _, group in by_span]
    reads = [cube.scanned(group[0]._replace(right=group[-1].right)) for group in groups]
    found = {}
    for group, read, strip in zip(groups, reads, cube.strips(reads), strict=True):
        for patch in map(cube.scanned, group):
            own = strip.part(patch.within(read))
            live = live_spectra(cube, own)
            if live.any():
                found[patch] = Strip(own.stored.copy(), live)
    return found


def _spread(whole: Window, per_side: int) -> list[Window]:
    """About per_side^2 patches. A narrow window gets more along its length."""
    rows, cols = whole.shape
    down = max(per_side, per_side**2 // divided_up(cols, PATCH_SIDE))
    across = max(per_side, per_side**2 // divided_up(rows, PATCH_SIDE))
    corners = product(_starts(rows, down), _starts(cols, across))
    squares = [Window(top, top + PATCH_SIDE, left, left + PATCH_SIDE) for top, left in corners]
    return [square.clipped(whole) for square in squares]


def sample_evenly(
    source: SpectralData, whole: Window, per_side: int, read: Callable[[list[Window]], Sample]
) -> Sample:
    """What `read` makes of evenly spread patches of `whole`, and of more if most are empty."""
    patch_bytes = PATCH_SIDE**2 * source.bands.count * max(source.dtype.itemsize, 4)
    affordable = int(np.sqrt(MOST_SAMPLE_BYTES / patch_bytes))
    per_side = min(per_side, max(affordable, 2))
    enough = per_side**2 * PATCH_SIDE**2 // 8
    while True:
        patches = _spread(whole, per_side)
        sample = read(patches)
        if sample.live.sum() >= enough or sum(patch.size for patch in patches) == whole.size:
            return sample
        per_side *= 3


def _sample(cube: Cube, patches: list[Window]) -> PatchSample:
    span = PATCH_SIDE
    if len(patches) > _FEW**2:
        span = min(_SPAN, MOST_SAMPLE_BYTES // (4 * PATCH_SIDE * cube.pixel_bytes))
    found = _read_patches(cube, patches, span)
    # The order is the same for every layout, so every format of a cube trains the same model.
    windows = sorted(found)
    live = np.zeros((len(windows), PATCH_SIDE, PATCH_SIDE), bool)
    stored = np.zeros((*live.shape, cube.bands.count), cube.dtype.newbyteorder("="))
    for number, window in enumerate(windows):
        height, width = window.shape
        stored[number, :height, :width] = found[window].stored
        live[number, :height, :width] = found[window].covered
    looked_at = sum(patch.size for patch in patches)
    return PatchSample(cube, stored, live, looked_at, windows)


def sample_patches(cube: Cube, per_side: int = THOROUGH) -> PatchSample:
    """A small cube is read whole."""
    return sample_evenly(cube, cube.grid.whole, per_side, partial(_sample, cube))

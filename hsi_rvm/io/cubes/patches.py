"""Evenly spread squares of a cube, as its sample."""

from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from hsi_rvm.arrays import divided_up
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.spectra_sample import MOST_SAMPLE_BYTES, SpectraSample, live_spectra
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Window

THOROUGH = 16  # patches along each side of the cube
PATCH_SIDE = 16  # pixels
_SPAN = 2048  # patches within this many pixels along a line are read together
_FEW = 4  # patches along a side that lie too far apart for that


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


def _sample(cube: Cube, down: int, across: int) -> PatchSample:
    corners = product(_starts(cube.grid.rows, down), _starts(cube.grid.cols, across))
    squares = [Window(top, top + PATCH_SIDE, left, left + PATCH_SIDE) for top, left in corners]
    patches = [square.clipped(cube.grid.whole) for square in squares]
    span = PATCH_SIDE
    if min(down, across) > _FEW:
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
    """Evenly spread patches, more of them if most are empty. A small cube is read whole."""
    patch_bytes = PATCH_SIDE**2 * cube.bands.count * max(cube.dtype.itemsize, 4)
    affordable = int(np.sqrt(MOST_SAMPLE_BYTES / patch_bytes))
    per_side = min(per_side, max(affordable, 2))
    enough = per_side**2 * PATCH_SIDE**2 // 8
    cells_down = divided_up(cube.grid.rows, PATCH_SIDE)
    cells_across = divided_up(cube.grid.cols, PATCH_SIDE)
    while True:
        # A narrow cube gets more patches along its length.
        down = max(per_side, per_side**2 // cells_across)
        across = max(per_side, per_side**2 // cells_down)
        sample = _sample(cube, down, across)
        if sample.live.sum() >= enough or sample.looked_at == cube.grid.whole.size:
            return sample
        per_side *= 3

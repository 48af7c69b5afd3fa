"""Features or predictions at scattered pixels, in one pass over the blocks that hold them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import thread_count, thread_map
from hsi_rvm.features.context import Scales, halo_of
from hsi_rvm.features.table import NOT_WALKED, FeatureTable
from hsi_rvm.features.walks import walk
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.tiling import longest_line, tile
from hsi_rvm.io.grid import Window
from hsi_rvm.model.blend import Prediction
from hsi_rvm.model.extractor import Extractor, Lines, MatchedCube
from hsi_rvm.model.model import Model
from hsi_rvm.model.value_head import Amounts
from hsi_rvm.samples import Samples

Found = TypeVar("Found")
_TALLEST = 2048  # lines of a block: margins are read twice, so blocks are tall
_LONGEST, _MOST_THREADS = 1280, 4  # each thread holds some 70 kB for each pixel of a line
_WALKED_LINES = 8  # whose walks are taken together


class _Block(NamedTuple):
    """The samples of one block, in scan order."""

    samples: Array  # their numbers
    lines: Array
    places: Array

    @property
    def window(self) -> Window:
        return Window.around(self.lines, self.places)

    def on_line(self, line: int) -> slice:
        return slice(*np.searchsorted(self.lines, [line, line + 1]))


def _by_block(
    cube: Cube, samples: Samples, halo: int, read: Callable[[_Block], Found], jobs: int | None
) -> tuple[list[Found], Array]:
    """What `read` finds in each block, and the order that takes it back to that of `samples`."""
    lines, places = (samples.col, samples.row) if cube.column_major else (samples.row, samples.col)
    order = np.lexsort((places, lines))
    count, threads = cube.scanned(cube.grid.whole).bottom, min(thread_count(jobs), _MOST_THREADS)
    height = int(np.clip(-(-count // threads), max(8 * halo, 256), max(_TALLEST, 8 * halo)))
    windows = tile(cube, height, min(longest_line(cube), _LONGEST))
    held = (order[window.holds(lines, places)[order]] for window in windows)
    blocks = [
        _Block(own, lines[own].astype(int), places[own].astype(int)) for own in held if len(own)
    ]
    return thread_map(read, blocks, threads), np.argsort(
        np.concatenate([b.samples for b in blocks])
    )


@dataclass(frozen=True, eq=False)
class Walks:
    """Which samples to walk from, through which smoothing, and how often."""

    wanted: Array  # for each sample
    smoothing: Scales
    count: int
    seed: int

    def chances(self) -> Array:
        """Uniform numbers (walked samples, scales, walks, hops)."""
        shape = self.wanted.sum(), len(self.smoothing), self.count, sum(map(len, self.smoothing))
        return np.random.default_rng(self.seed).random(shape, np.float32)


def _walk_ends(
    lines: Lines, starts: Array, chances: Array, smoothing: Scales, by_column: bool
) -> Array:
    """Lines and places (samples, scales, walks, 2) within `lines`, however the cube is scanned."""
    along, back, own_weight = lines.links
    down, across, axes = (along.T, back.T, [1, 0]) if by_column else (back, along, [0, 1])
    ends = [
        walk(
            down,
            across,
            own_weight,
            starts[:, axes],
            np.array(sum(smoothing[: n + 1], ())),
            chances[:, n],
        )
        for n in range(len(smoothing))
    ]
    return np.stack(ends, axis=1)[..., axes]


def features_at(
    extractor: Extractor, source: MatchedCube, samples: Samples, walks: Walks, jobs: int | None
) -> FeatureTable:
    cube, margin = source.cube, halo_of(walks.smoothing)
    chances, walk_number = walks.chances(), np.cumsum(walks.wanted) - 1

    def read(block: _Block) -> FeatureTable:
        window = block.window.grown(margin).clipped(cube.scanned(cube.grid.whole))
        lines = extractor.lines(source, window, extractor.halo)
        own = np.column_stack([block.lines - window.top, block.places - lines.window.left])
        walked = walks.wanted[block.samples]
        starts, numbers = own[walked], walk_number[block.samples[walked]]
        ends: Array = np.zeros((len(starts), *chances.shape[1:3], 2), np.int64)
        kept = np.zeros(lines.valid.shape, bool)
        kept[*own.T] = True
        # A walk needs the links up to `margin` lines ahead, and may end as many lines behind.
        held: deque[Array] = deque()
        store = np.empty((len(own) + ends.size // 2, extractor.size), np.float32)  # at most
        delay, stored = 2 * margin + _WALKED_LINES, 0
        for at in range(len(kept) + delay):
            if at < len(kept):
                held.append(next(lines.features))
            due = slice(*np.searchsorted(starts[:, 0], [at - margin - _WALKED_LINES, at - margin]))
            if margin and due.stop > due.start and at % _WALKED_LINES == 0:
                ends[due] = _walk_ends(
                    lines, starts[due], chances[numbers[due]], walks.smoothing, cube.column_major
                )
                kept[tuple(ends[due].T)] = True
            if at >= delay:
                found = held.popleft().T[kept[at - delay]]
                store[stored : stored + len(found)] = found
                stored += len(found)
        keys, strides = np.flatnonzero(kept), np.array([lines.valid.shape[1], 1])
        return FeatureTable(
            store[:stored],
            np.searchsorted(keys, ends @ strides).astype(np.int32),
            np.searchsorted(keys, own @ strides),
            np.where(walked, np.cumsum(walked) - 1, NOT_WALKED),
            lines.valid[*own.T],
        )

    parts, order = _by_block(cube, samples, extractor.halo + margin, read, jobs)
    return FeatureTable.joined(parts).take(order)


def predictions_at(
    model: Model, source: MatchedCube, samples: Samples, jobs: int | None
) -> tuple[Array, Prediction | Amounts]:
    """Which samples have data, and the map's own prediction for each."""

    def read(block: _Block) -> list[Array]:
        window, picked = block.window, []
        lines = model.predict(source, window, novelty=True)
        for line, (valid, prediction) in enumerate(lines, window.top):
            places = block.places[block.on_line(line)] - window.left
            picked.append([part[..., places] for part in (valid, *prediction)])
        return [np.concatenate(parts, axis=-1) for parts in zip(*picked, strict=True)]

    blocks, order = _by_block(source.cube, samples, model.halo, read, jobs)
    valid, *prediction = (
        np.concatenate(parts, axis=-1)[..., order] for parts in zip(*blocks, strict=True)
    )
    return valid, Amounts(*prediction) if model.outputs else Prediction(*prediction)

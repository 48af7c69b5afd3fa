"""Reading scattered pixels of a cube, in one pass over the blocks that hold them."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from hsi_rvm.arrays import Array, divided_up
from hsi_rvm.compute.threads import thread_count, thread_results
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.tiling import longest_line, tile
from hsi_rvm.io.grid import Window
from hsi_rvm.learn.sampling import members
from hsi_rvm.progress import Progress, silent
from hsi_rvm.samples import Samples

Found = TypeVar("Found")
_SHORTEST = 256  # lines of a block
_TALLEST = 2048  # margins are read twice, so blocks are tall
# Each thread holds some 70 kB for each pixel of a line.
_LONGEST = 1280
_MOST_THREADS = 4


class SampleBlock(NamedTuple):
    """The samples of one block, in scan order."""

    numbers: Array  # among all the samples
    lines: Array
    places: Array  # along their lines

    @property
    def window(self) -> Window:
        return Window.around(self.lines, self.places)

    def take(self, index: Array) -> "SampleBlock":
        return SampleBlock(self.numbers[index], self.lines[index], self.places[index])


def _apart(positions: Array, gap: int) -> list[Array]:
    """The indices of each run of positions that lies over `gap` from the next."""
    distinct = np.unique(positions)
    run_starts = distinct[1:][np.diff(distinct) > gap]
    return members(np.searchsorted(run_starts, positions, side="right"))


def _clusters(block: SampleBlock, halo: int) -> list[SampleBlock]:
    """The block, cut wherever that skips more ground than the new margins add."""
    gap = max(4 * halo, _SHORTEST)
    bands = [block.take(own) for own in _apart(block.lines, gap)]
    return [band.take(own) for band in bands for own in _apart(band.places, gap)]


def _blocks(cube: Cube, samples: Samples, halo: int, threads: int) -> list[SampleBlock]:
    lines = samples.col if cube.column_major else samples.row
    places = samples.row if cube.column_major else samples.col
    order = np.lexsort((places, lines))
    everything = SampleBlock(order, lines[order].astype(int), places[order].astype(int))
    even = divided_up(cube.all_lines.bottom, threads)
    height = max(min(even, _TALLEST), _SHORTEST, 8 * halo)
    blocks = []
    for window in tile(cube, height, min(longest_line(cube), _LONGEST)):
        held = everything.take(window.holds(everything.lines, everything.places))
        blocks += _clusters(held, halo)
    return blocks


def by_block(
    cube: Cube,
    samples: Samples,
    halo: int,
    read: Callable[[SampleBlock], Found],
    jobs: int | None,
    progress: Progress = silent,
) -> tuple[list[Found], Array]:
    """What `read` finds in each block, and the order that takes it back to that of `samples`."""
    threads = min(thread_count(jobs), _MOST_THREADS)
    blocks = _blocks(cube, samples, halo, threads)
    found = []
    for result in thread_results(read, blocks, threads):
        found.append(result)
        progress("Reading", len(found) / len(blocks))
    numbers = np.concatenate([block.numbers for block in blocks])
    return found, np.argsort(numbers)


def stored_in_passing(cube: Cube, samples: Samples, jobs: int | None) -> Array:
    """The stored values (samples, bands) of more pixels than could be read one by one."""

    def read(block: SampleBlock) -> Array:
        rows = samples.row[block.numbers]
        cols = samples.col[block.numbers]
        windows = cube.split(cube.scanned(block.window))
        windows = [window for window in windows if window.holds(rows, cols).any()]
        parts = []
        for window, strip in zip(windows, cube.strips(windows), strict=True):
            held = window.holds(rows, cols)
            parts.append(strip.stored[window.local(rows[held], cols[held])])
        return np.concatenate(parts)

    parts, order = by_block(cube, samples, 0, read, jobs)
    return np.asarray(np.concatenate(parts)[order])

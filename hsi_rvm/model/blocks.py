"""Cutting a cube into blocks, and reading a stage's output at scattered pixels."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import thread_map
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.grid import Window
from hsi_rvm.model.extractor import Extractor, Source
from hsi_rvm.model.model import Model

_LONGEST = 4096  # pixels in a line
_STRIP_BYTES = 128 * 2**20


def _cuts(length: int, most: int, unit: int) -> list[tuple[int, int]]:
    """Equal parts of at most `most`, that end on multiples of `unit` if they are that long."""
    unit = unit if unit <= most < length else 1
    units = -(-length // unit)
    parts = -(-units // (most // unit))
    return list(pairwise(min(part * units // parts * unit, length) for part in range(parts + 1)))


def longest_line(cube: Cube) -> int:
    """The longest line whose strips, as tall as the file's chunks, stay a modest size."""
    column = cube.scan_chunk[0] * cube.bands.count * cube.dtype.itemsize
    return min(max(_STRIP_BYTES // column, 256), _LONGEST)


def tile(cube: Cube, lines: int, length: int, unit: int = 1) -> list[Window]:
    """Blocks in scan order that cover the cube."""
    count, size = cube.scanned(cube.grid.whole).shape
    return [Window(*a, *b) for a in _cuts(count, lines, unit) for b in _cuts(size, length, unit)]


def _gather(
    cube: Cube,
    rows: Array,
    cols: Array,
    stream: Callable[[Window], Iterator[tuple[Array, Array]]],
    shape: tuple[int, int],
    jobs: int | None,
) -> tuple[Array, Array]:
    """`stream` yields (values, valid) for each line. `shape` is (values a pixel, lines a block)."""
    lines, places = (cols, rows) if cube.column_major else (rows, cols)
    values, valid = np.zeros((len(rows), shape[0]), np.float32), np.zeros(len(rows), bool)
    order = np.argsort(lines, kind="stable")
    ordered = lines[order]

    def read(block: Window) -> None:
        own = order[slice(*np.searchsorted(ordered, [block.top, block.bottom]))]
        own = own[block.holds(lines[own], places[own])]
        if len(own):
            window = Window.around(lines[own], places[own])
            starts = np.searchsorted(lines[own], range(window.top + 1, window.bottom))
            for here, (line, usable) in zip(np.split(own, starts), stream(window), strict=True):
                at = places[here] - window.left
                values[here], valid[here] = line[:, at].T, usable[at]

    thread_map(read, tile(cube, shape[1], longest_line(cube)), jobs)
    return values, valid


def _block_lines(reach: int) -> int:
    return 256 if reach < 16 else 512


def features_at(
    extractor: Extractor, source: Source, rows: Array, cols: Array, jobs: int | None
) -> tuple[Array, Array]:
    """Features (pixels, features), and which of the pixels have data."""

    def stream(window: Window) -> Iterator[tuple[Array, Array]]:
        lines = extractor.lines(source, window)
        _, own = window.within(lines.window)
        return ((f[:, own], v[own]) for f, v in zip(lines.features, lines.valid, strict=True))

    shape = extractor.size, _block_lines(extractor.reach)
    return _gather(source.cube, rows, cols, stream, shape, jobs)


def probabilities_at(
    model: Model, source: Source, rows: Array, cols: Array, jobs: int | None
) -> tuple[Array, Array]:
    """Probabilities (pixels, classes), and which of the pixels have data."""

    def stream(window: Window) -> Iterator[tuple[Array, Array]]:
        for valid, _, shares in model.scores(source, window, calibrated=True):
            assert shares is not None
            yield shares, valid

    shape = len(model.legend.names), _block_lines(model.reach)
    return _gather(source.cube, rows, cols, stream, shape, jobs)

"""Cutting a cube into blocks."""

from itertools import pairwise

from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Window

_LONGEST = 4096  # pixels in a line
_STRIP_BYTES = 256 * 2**20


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

"""Cutting a cube into blocks."""

from itertools import pairwise

from hsi_rvm.arrays import divided_up
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Window

_LONGEST = 4096  # pixels in a line
_STRIP_BYTES = 256 * 2**20


def _cuts(length: int, most: int, unit: int) -> list[tuple[int, int]]:
    """Equal parts of at most `most`, that end on multiples of `unit` if they are that long."""
    if not unit <= most < length:
        unit = 1
    units = divided_up(length, unit)
    parts = divided_up(units, most // unit)
    ends = [min(part * units // parts * unit, length) for part in range(parts + 1)]
    return list(pairwise(ends))


def longest_line(cube: Cube) -> int:
    """The longest line whose strips, as tall as the file's chunks, stay a modest size."""
    chunk_lines, _ = cube.scan_chunk
    affordable = _STRIP_BYTES // (chunk_lines * cube.pixel_bytes)
    return min(max(affordable, 256), _LONGEST)


def tile(cube: Cube, lines: int, length: int, unit: int = 1) -> list[Window]:
    """Blocks in scan order that cover the cube."""
    all_lines, whole_length = cube.all_lines.shape
    down = _cuts(all_lines, lines, unit)
    across = _cuts(whole_length, length, unit)
    return [Window(top, bottom, left, right) for top, bottom in down for left, right in across]

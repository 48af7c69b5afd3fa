"""A record of where a model's labels lay, by which `evaluate` knows them again.

It is a Bloom filter that about one place in eight matches by chance. So it tells how many of some
places trained the model, but does not give away where a point was.
"""

import re
import zlib
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from hsi_rvm.arrays import Array, divided_up, scrambled
from hsi_rvm.io.grid import Grid
from hsi_rvm.samples import Samples

_MOST_PLACES = 2048
_FEWEST_BYTES = 32
_BY_CHANCE = 1e-4  # the most that a test may err


def place_codes(pixels: Samples, grid: Grid, signature: str) -> Array:
    """The same in any crop of a georeferenced cube. `signature` is the cube's."""
    row = pixels.row.astype(float)
    col = pixels.col.astype(float)
    if grid.is_georeferenced and grid.transform is not None:
        zero_col, zero_row = ~grid.transform @ (0, 0)
        row -= zero_row
        col -= zero_col
    quarter_row, quarter_col = np.rint(4 * np.array([row, col])).astype(np.int64)
    salt = np.uint64(zlib.crc32(signature.encode(errors="replace")))
    return scrambled(quarter_col, scrambled(quarter_row, salt))


class Footprint(NamedTuple):
    stride: int  # one place in this many is recorded
    bits: Array

    @classmethod
    def of(cls, codes: Array) -> "Footprint":
        stride = max(divided_up(len(codes), _MOST_PLACES), 1)
        size = 8 * max(len(codes) // stride, _FEWEST_BYTES)
        footprint = cls(stride, np.zeros(size, bool))
        footprint.bits[footprint._positions(codes)] = True
        return footprint

    @classmethod
    def parsed(cls, text: str) -> "Footprint | None":
        parts = re.fullmatch(r"([1-9][0-9]{0,8}):((?:[0-9a-f]{2})+)", text)
        if parts is None:
            return None
        packed = np.frombuffer(bytes.fromhex(parts[2]), np.uint8)
        return cls(int(parts[1]), np.unpackbits(packed).astype(bool))

    @property
    def text(self) -> str:
        return f"{self.stride}:{np.packbits(self.bits).tobytes().hex()}"

    def share_of(self, codes: Array) -> float:
        """About how much of these places it holds, or 0 if chance explains the matches."""
        matches = self.bits[self._positions(codes)]
        chance = float(self.bits.mean())
        if not matches.any() or bdtrc(matches.sum() - 1, len(matches), chance) > _BY_CHANCE:
            return 0.0
        return float((matches.mean() - chance) / (1 - chance))

    def _positions(self, codes: Array) -> Array:
        quotients, remainders = np.divmod(codes, np.uint64(self.stride))
        return np.asarray(quotients[remainders == 0] % np.uint64(len(self.bits)))

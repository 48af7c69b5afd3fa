"""The unit of classifying work, and how a cube is cut into such units."""

from dataclasses import dataclass
from math import prod

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import Window
from hsi_rvm.io.writers import TILE, Product
from hsi_rvm.model.blocks import longest_line, tile
from hsi_rvm.model.extractor import Source
from hsi_rvm.model.model import Model

_OVERHEAD = 330 * 2**20  # the interpreter, its libraries and GDAL's cache
_SHORTER_LINES = (2048, 1024, 768, 512, 256)
_FEWEST_LINES = 64
_LEAST_PROBABILITY = 1e-7  # digits below this mean nothing, and do not compress
_HELD_RESULTS = 2  # for each thread: one being made, and one waiting to be written


def products_of(model: Model) -> dict[str, Product]:
    return {
        "classes": Product("classes", ["class"], model.legend),
        "probabilities": Product("probabilities", list(model.legend.names.values())),
        "confidence": Product("confidence", ["confidence"]),
    }


@dataclass(frozen=True, eq=False)
class Job:
    model: Model
    source: Source
    wanted: tuple[str, ...]  # names of products
    min_confidence: float = 0.0

    @property
    def products(self) -> dict[str, Product]:
        return {name: products_of(self.model)[name] for name in self.wanted}


def classify_block(job: Job, block: Window) -> tuple[Window, dict[str, Array]]:
    """A block in scan order to its window and products (bands, rows, cols).

    Threads and Dask workers all run this.
    """
    cube, legend = job.source.cube, job.model.legend
    out = {name: product.blank(block.shape) for name, product in job.products.items()}
    ids = np.array(legend.ids, legend.dtype)
    calibrated = job.wanted != ("classes",) or job.min_confidence > 0
    for at, (valid, winners, shares) in enumerate(job.model.scores(job.source, block, calibrated)):
        sure = valid
        if shares is not None:
            shares = shares.clip(_LEAST_PROBABILITY, 1)
            confidence = shares.max(axis=0)
            sure = valid & (confidence >= job.min_confidence)
            for name, values in (("probabilities", shares), ("confidence", confidence)):
                if name in out:
                    np.copyto(out[name][:, at], values, where=valid)
        np.copyto(out["classes"][0, at], ids[winners], where=sure)
    if cube.column_major:
        out = {name: np.ascontiguousarray(array.swapaxes(1, 2)) for name, array in out.items()}
    return cube.scanned(block), out


def _stream_bytes(job: Job, length: int) -> int:
    """What one thread holds for lines of this length, however many they are."""
    cube, model = job.source.cube, job.model
    length += 2 * model.reach
    strip = cube.strip_lines(length) * cube.bands.count * cube.dtype.itemsize
    waiting_lines = 4 * model.reach * model.extractor.channels + 4 * cube.bands.count
    decoding = 2 * prod(cube.chunk) * cube.bands.count * cube.dtype.itemsize
    return length * (strip + 4 * waiting_lines) + decoding


def _effort(job: Job, blocks: list[Window], workers: int) -> float:
    """The pixels that the busiest worker decodes, margins and the rest of each chunk included."""
    cube = job.source.cube
    whole, chunk = cube.scanned(cube.grid.whole), np.array(cube.scan_chunk)
    ends = np.array([block.grown(job.model.reach).clipped(whole) for block in blocks])
    sides = (-(-ends[:, 1::2] // chunk) - ends[:, ::2] // chunk) * chunk
    return float(sides.prod(axis=1).mean() * -(-len(blocks) // workers))


def plan(job: Job, threads: int, megabytes: int, processes: int = 1) -> tuple[list[Window], int]:
    """The blocks, and number of threads, that fit each process's memory with the least work."""
    cube, reach = job.source.cube, job.model.reach
    count, size = cube.scanned(cube.grid.whole).shape
    result = sum(len(p.band_names) * p.dtype.itemsize for p in job.products.values())
    per_pixel = _HELD_RESULTS * result + 9  # links and validity take 9 bytes
    budget = (megabytes * 2**20 - _OVERHEAD) * processes
    fewest = min(max(_FEWEST_LINES, 2 * reach), count)
    # Tall blocks spend less on their margins, and short ones share the work more evenly.
    tallest = 4 * TILE if reach > 16 else max(TILE, cube.scan_chunk[0])
    longest, plans = min(longest_line(cube), size), []
    for length in (longest, *(n for n in _SHORTER_LINES if n < longest)):
        stream = _stream_bytes(job, length)
        least = stream + fewest * length * per_pixel
        if (workers := min(threads, budget // least)) > 0:
            affordable = (budget // workers - stream) // (length * per_pixel)
            even = max(-(-count // workers), fewest)
            lines = min(affordable, tallest, even if even < TILE else -(-even // TILE) * TILE)
            heights = lines, max(lines * 2 // 3, fewest)  # one may divide more evenly
            plans += [(tile(cube, height, length, TILE), workers) for height in heights]
    if not plans:
        needed = (_OVERHEAD + least) // 2**20 + 1
        raise HsiRvmError(f"{megabytes} MB is too little for {cube.name}. Give --memory {needed}.")
    return min(plans, key=lambda each: _effort(job, *each))

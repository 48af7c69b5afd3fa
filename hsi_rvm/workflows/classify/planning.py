"""Cutting a job into the blocks that fit its memory with the least work."""

from math import prod

import numpy as np

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.tiling import longest_line, tile
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import TILE
from hsi_rvm.workflows.classify.blocks import Job

_OVERHEAD = 330 * 2**20  # the interpreter, its libraries and GDAL's cache
_SHORTER_LINES = (2048, 1024, 768, 512, 256, 128)
_LAYER_BYTES = 48 * 2**20  # an extra layer's strip, and the tiles that are being warped
_FEWEST_LINES = 64
_HELD_RESULTS = 2  # for each thread: one being made, and one waiting to be written


def _stream_bytes(job: Job, length: int) -> int:
    """What one thread holds for lines of this length, however many they are."""
    cube, model = job.source.cube, job.model
    extractor, head = model.extractor, model.head
    length += 2 * model.halo
    strip = cube.strip_lines(length) * cube.bands.count * cube.dtype.itemsize
    spectra = cube.bands.count + 3 * len(extractor.mean)
    smoothed = extractor.context.channels if extractor.context else 0
    waiting = (
        extractor.halo * (extractor.channels + 3 * smoothed) + (6 * head.margin + 12) * head.outputs
    )
    decoding = 2 * prod(cube.chunk) * cube.bands.count * cube.dtype.itemsize
    layers = _LAYER_BYTES * len(cube.layers)
    return layers + length * (strip + 4 * (spectra + waiting)) + decoding


def _effort(job: Job, blocks: list[Window], workers: int) -> float:
    """The pixels that the busiest worker decodes, margins and the rest of each chunk included."""
    cube = job.source.cube
    whole, chunk = cube.scanned(cube.grid.whole), np.array(cube.scan_chunk)
    ends = np.array([block.grown(job.model.halo).clipped(whole) for block in blocks])
    sides = (-(-ends[:, 1::2] // chunk) - ends[:, ::2] // chunk) * chunk
    return float(sides.prod(axis=1).mean() * -(-len(blocks) // workers))


def plan(job: Job, threads: int, megabytes: int, processes: int = 1) -> tuple[list[Window], int]:
    """The blocks, and number of threads, that fit each process's memory with the least work."""
    cube, halo = job.source.cube, job.model.halo
    count, size = cube.scanned(cube.grid.whole).shape
    result = sum(len(p.band_names) * p.dtype.itemsize for p in job.products.values())
    per_pixel = _HELD_RESULTS * result + 9  # links and validity take 9 bytes
    budget = (megabytes * 2**20 - _OVERHEAD) * processes
    fewest = min(max(_FEWEST_LINES, 2 * halo), count)
    # Tall blocks spend less on their margins, and short ones share the work more evenly.
    tallest = 4 * TILE if halo > 16 else max(TILE, cube.scan_chunk[0])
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

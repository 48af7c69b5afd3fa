"""Cutting a job into the blocks that fit its memory with the least work."""

from functools import partial
from math import prod
from typing import NamedTuple

from hsi_rvm.arrays import divided_up
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.tiling import longest_line, tile
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import TILE
from hsi_rvm.workflows.classify.job import Job

_OVERHEAD = 330 * 2**20  # the interpreter, its libraries and GDAL's cache
_SHORTER_LINES = (2048, 1024, 768, 512, 256, 128)
_LAYER_BYTES = 48 * 2**20  # an extra layer's strip, and the tiles that are being warped
_LINK_BYTES = 9  # for each pixel: two links, and whether it is valid
_FEWEST_LINES = 64
_HELD_RESULTS = 2  # for each thread: one being made, and one waiting to be written


class Plan(NamedTuple):
    blocks: list[Window]  # in scan order
    workers: int


def _stream_bytes(job: Job, length: int) -> int:
    """What one thread holds for lines of this length, however many they are."""
    cube = job.matched.cube
    predictor = job.matched.predictor
    extractor = predictor.extractor
    length += 2 * predictor.halo
    # These three count floats for each pixel of a line.
    spectra = cube.bands.count + 3 * len(extractor.mean)
    smoothed = extractor.context.channels if extractor.context else 0
    in_context = extractor.halo * (extractor.channels + 3 * smoothed)
    in_head = (6 * predictor.head.margin + 12) * predictor.head.width
    floats = 4 * length * (spectra + in_context + in_head)
    strip = cube.strip_lines(length) * length * cube.pixel_bytes
    decoding = 2 * prod(cube.chunk) * cube.pixel_bytes
    return floats + strip + decoding + _LAYER_BYTES * len(cube.layers)


def _effort(job: Job, plan: Plan) -> float:
    """The pixels that the busiest worker decodes, margins and the rest of each chunk included."""
    cube = job.matched.cube
    halo = job.matched.predictor.halo
    chunk_lines, chunk_length = cube.scan_chunk
    chunks = 0
    for block in plan.blocks:
        top, bottom, left, right = block.grown(halo).clipped(cube.all_lines)
        down = divided_up(bottom, chunk_lines) - top // chunk_lines
        across = divided_up(right, chunk_length) - left // chunk_length
        chunks += down * across
    mean_pixels = chunks * chunk_lines * chunk_length / len(plan.blocks)
    return mean_pixels * divided_up(len(plan.blocks), plan.workers)


def _heights(job: Job, workers: int, fewest: int, affordable: int) -> tuple[int, int]:
    """Two heights of a block to try, since one may divide the cube more evenly."""
    cube = job.matched.cube
    # Tall blocks spend less on their margins, and short ones share the work more evenly.
    tallest = 4 * TILE if job.matched.predictor.halo > 16 else max(TILE, cube.scan_chunk[0])
    even = max(divided_up(cube.all_lines.bottom, workers), fewest)
    if even >= TILE:
        even = divided_up(even, TILE) * TILE
    lines = min(affordable, tallest, even)
    return lines, max(lines * 2 // 3, fewest)


def plan_blocks(job: Job, threads: int, megabytes: int, processes: int = 1) -> Plan:
    """The blocks, and number of threads, that fit each process's memory with the least work."""
    cube = job.matched.cube
    all_lines, whole_length = cube.all_lines.shape
    result_bytes = sum(product.pixel_bytes for product in job.products.values())
    per_pixel = _HELD_RESULTS * result_bytes + _LINK_BYTES
    budget = (megabytes * 2**20 - _OVERHEAD) * processes
    fewest = min(max(_FEWEST_LINES, 2 * job.matched.predictor.halo), all_lines)
    longest = min(longest_line(cube), whole_length)
    lengths = [longest, *(length for length in _SHORTER_LINES if length < longest)]
    plans = []
    for length in lengths:
        stream = _stream_bytes(job, length)
        least = stream + fewest * length * per_pixel
        workers = min(threads, budget // least)
        if workers <= 0:
            continue
        affordable = (budget // workers - stream) // (length * per_pixel)
        for height in _heights(job, workers, fewest, affordable):
            plans.append(Plan(tile(cube, height, length, TILE), workers))
    if not plans:
        needed = (_OVERHEAD + least) // 2**20 + 1
        raise HsiRvmError(f"{megabytes} MB is too little for {cube.name}. Give --memory {needed}.")
    return min(plans, key=partial(_effort, job))

"""Running a job's blocks into its files and arrays."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hsi_rvm.io.outputs.finishing import sieved
from hsi_rvm.io.outputs.formats import open_writer
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.progress import Progress
from hsi_rvm.workflows.classify.blocks import Job
from hsi_rvm.workflows.classify.workers import Resources, run_blocks


@dataclass(frozen=True)
class Outputs:
    """Where each product goes, by its name."""

    files: Mapping[str, Path]
    sinks: Sequence[tuple[str, Write]] = ()
    tags: Mapping[str, str] = field(default_factory=dict)
    min_area: int = 0  # pixels in a patch of one class


class Totals(NamedTuple):
    pixels: int  # with data
    summed_confidence: float


def run_job(job: Job, outputs: Outputs, resources: Resources, progress: Progress) -> Totals:
    grid, done, pixels, summed = job.source.cube.grid, 0, 0, 0.0
    writers: dict[str, list[Write]] = {name: [] for name in job.wanted}
    with ExitStack() as stack:
        for name, path in outputs.files.items():
            product = replace(job.products[name], tags=outputs.tags)
            writers[name].append(stack.enter_context(open_writer(path, grid, product)))
        for name, write in outputs.sinks:
            writers[name].append(write)
        if outputs.min_area > 1:
            folder = next((path.parent for path in outputs.files.values()), None)
            sieve = sieved(writers["classes"], grid, job.model.legend, outputs.min_area, folder)
            writers["classes"] = [stack.enter_context(sieve)]
        progress("Mapping", 0)
        for block in stack.enter_context(run_blocks(job, resources)):
            for name, array in block.arrays.items():
                for write in writers[name]:
                    write(block.window, array)
            block.arrays.clear()
            pixels, summed = pixels + block.pixels, summed + block.summed_confidence
            done += block.window.shape[0] * block.window.shape[1]
            progress("Mapping", done / (grid.rows * grid.cols))
    return Totals(pixels, summed)

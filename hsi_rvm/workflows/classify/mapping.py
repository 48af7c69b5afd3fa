"""Running a cube's blocks into its files and arrays."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from hsi_rvm.io.outputs.finishing import sieved
from hsi_rvm.io.outputs.formats import open_writer
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.model.canvas import Totals
from hsi_rvm.model.matched import MatchedModel
from hsi_rvm.progress import Progress
from hsi_rvm.workflows.classify.job import Job
from hsi_rvm.workflows.classify.workers import Resources, run_blocks


@dataclass(frozen=True)
class Destinations:
    """Where each product goes, by its name."""

    files: Mapping[str, Path]
    sinks: Sequence[tuple[str, Write]] = ()
    tags: Mapping[str, str] = field(default_factory=dict)

    @property
    def wanted(self) -> tuple[str, ...]:
        names = [*self.files, *(name for name, _ in self.sinks)]
        return tuple(dict.fromkeys(names))


def map_cube(
    matched: MatchedModel,
    destinations: Destinations,
    resources: Resources,
    progress: Progress,
    min_confidence: float = 0.0,
    min_area: int = 0,
) -> Totals:
    """`min_area` is the pixels in a patch of one class."""
    job = Job(matched, destinations.wanted, min_confidence)
    grid = matched.cube.grid
    writers: dict[str, list[Write]] = {name: [] for name in job.wanted}
    totals = Totals()
    done = 0
    with ExitStack() as stack:
        for name, path in destinations.files.items():
            product = replace(job.products[name], tags=destinations.tags)
            writers[name].append(stack.enter_context(open_writer(path, grid, product)))
        for name, write in destinations.sinks:
            writers[name].append(write)
        if min_area > 1:
            folder = next((path.parent for path in destinations.files.values()), None)
            sieve = sieved(writers["classes"], grid, matched.predictor.legend, min_area, folder)
            writers["classes"] = [stack.enter_context(sieve)]
        progress("Mapping", 0)
        for block in stack.enter_context(run_blocks(job, resources)):
            for name, array in block.arrays.items():
                for write in writers[name]:
                    write(block.window, array)
            block.arrays.clear()  # or they are held while the next block is awaited
            totals += block.totals
            done += block.window.size
            progress("Mapping", done / grid.whole.size)
    return totals

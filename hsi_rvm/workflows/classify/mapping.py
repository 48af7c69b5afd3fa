"""Running a cube's blocks into its files and arrays."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from hsi_rvm.io.outputs.formats import open_writer
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.model.canvas import Cutoffs, Totals
from hsi_rvm.model.matched import MatchedModel
from hsi_rvm.progress import Progress
from hsi_rvm.workflows.classify.job import Job
from hsi_rvm.workflows.classify.merging import Writers, merging
from hsi_rvm.workflows.classify.workers import Resources, run_blocks

log = logging.getLogger(__name__)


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
    cutoffs: Cutoffs,
    min_area: int = 0,
) -> Totals:
    """`min_area` is the pixels in a patch of one class."""
    grid = matched.cube.grid
    predictor = matched.predictor
    writers: Writers = {name: [] for name in destinations.wanted}
    totals = Totals()
    done = 0
    with ExitStack() as stack:
        for name, path in destinations.files.items():
            product = replace(predictor.products[name], tags=destinations.tags)
            writers[name].append(stack.enter_context(open_writer(path, grid, product)))
        for name, write in destinations.sinks:
            writers[name].append(write)
        if min_area > 1:
            folder = next((path.parent for path in destinations.files.values()), None)
            writers = stack.enter_context(
                merging(writers, grid, predictor.legend, min_area, cutoffs.min_confidence, folder)
            )
        job = Job(matched, tuple(writers), cutoffs)
        progress("Mapping", 0)
        for block in stack.enter_context(run_blocks(job, resources)):
            for name, array in block.arrays.items():
                for write in writers[name]:
                    write(block.window, array)
            block.arrays.clear()  # or they are held while the next block is awaited
            totals += block.totals
            done += block.window.size
            progress("Mapping", done / grid.whole.size)
    for number, count in totals.gaps.items():
        log.warning(
            "%s: this layer has no data for %s pixels of the cube, which stay empty.",
            matched.cube.layers[number].name,
            f"{count:,}",
        )
    return totals

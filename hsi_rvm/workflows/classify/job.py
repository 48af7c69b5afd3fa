"""The work of mapping one cube, as its blocks share it."""

from dataclasses import dataclass

from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.model.canvas import Cutoffs
from hsi_rvm.model.matched import Block, MatchedModel


@dataclass(frozen=True, eq=False)
class Job:
    matched: MatchedModel
    wanted: tuple[str, ...]  # names of products
    cutoffs: Cutoffs

    @property
    def products(self) -> dict[str, Product]:
        offered = self.matched.predictor.products
        return {name: offered[name] for name in self.wanted}


def map_block(job: Job, lines: Window) -> Block:
    """`lines` is in scan order. Threads and Dask workers all run this."""
    return job.matched.block(lines, job.wanted, job.cutoffs)

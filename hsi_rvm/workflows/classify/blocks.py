"""The unit of mapping work."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.model.blend import Prediction
from hsi_rvm.model.extractor import MatchedCube
from hsi_rvm.model.model import Model
from hsi_rvm.model.value_head import Amounts

_LEAST_PROBABILITY = 1e-7  # digits below this mean nothing, and do not compress


def products_of(model: Model) -> dict[str, Product]:
    """The map itself comes first, and then how sure it is."""
    if names := model.outputs:
        products = [Product("values", names), Product("uncertainty", names)]
    else:
        products = [
            Product("classes", ["class"], model.legend),
            Product("confidence", ["confidence"]),
            Product("probabilities", list(model.legend.names.values())),
        ]
    return {product.name: product for product in (*products, Product("novelty", ["novelty"]))}


def planes_of(prediction: Prediction | Amounts, ids: Array) -> dict[str, Array]:
    """Each product's (bands, pixels)."""
    if isinstance(prediction, Amounts):
        planes = {"values": prediction.values, "uncertainty": prediction.deviations}
    else:
        planes = {
            "classes": ids[prediction.winners][None],
            "confidence": prediction.probabilities.max(axis=0, keepdims=True).clip(max=1),
            "probabilities": prediction.probabilities,
        }
    return planes | {"novelty": prediction.novelty[None]}


@dataclass(frozen=True, eq=False)
class Job:
    model: Model
    source: MatchedCube
    wanted: tuple[str, ...]  # names of products
    min_confidence: float = 0.0

    @property
    def products(self) -> dict[str, Product]:
        return {name: products_of(self.model)[name] for name in self.wanted}


class Block(NamedTuple):
    window: Window
    arrays: dict[str, Array]  # each product's (bands, rows, cols)
    pixels: int  # with data
    summed_confidence: float


def map_block(job: Job, block: Window) -> Block:
    """`block` is in scan order. Threads and Dask workers all run this."""
    cube, products = job.source.cube, job.products
    out = {name: product.blank(block.shape) for name, product in products.items()}
    ids, pixels, summed = np.array(job.model.legend.ids, int), 0, 0.0
    lines = job.model.predict(job.source, block, novelty="novelty" in out or "uncertainty" in out)
    for at, (valid, prediction) in enumerate(lines):
        planes, classified = planes_of(prediction, ids), valid
        pixels += int(np.count_nonzero(valid))
        if (confidence := planes.get("confidence")) is not None:
            summed += confidence.sum(where=valid, dtype=float)
            classified = valid & (confidence >= job.min_confidence)
        for name, array in out.items():
            np.copyto(
                array[:, at], planes[name], "unsafe", classified if name == "classes" else valid
            )
    if "probabilities" in out:
        out["probabilities"].clip(_LEAST_PROBABILITY, 1, out=out["probabilities"])
    if cube.column_major:
        out = {name: np.ascontiguousarray(array.swapaxes(1, 2)) for name, array in out.items()}
    return Block(cube.scanned(block), out, pixels, float(summed))

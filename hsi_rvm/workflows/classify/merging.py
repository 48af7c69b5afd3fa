"""Merging small patches, with the confidence that their new classes have."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.grid import Grid, Window
from hsi_rvm.io.outputs.finishing import scratch_bands, sieved
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.legend import Legend

Writers = dict[str, list[Write]]  # by product


@contextmanager
def merging(
    writers: Writers,
    grid: Grid,
    legend: Legend,
    min_area: int,
    min_confidence: float,
    folder: Path | None,
) -> Iterator[Writers]:
    """What to write to instead. The classes and their confidence reach `writers` at the end."""
    with ExitStack() as stack:
        others = dict(writers)
        of_classes = others.pop("classes")
        of_confidence = others.pop("confidence", [])
        finished = of_classes
        if of_confidence or min_confidence:
            probabilities = stack.enter_context(scratch_bands(folder, grid, len(legend.ids)))
            others["probabilities"] = [*others.get("probabilities", []), probabilities.write]

            def finish(window: Window, classes: Array) -> None:
                confidence = _confidence(classes, probabilities.bands(window), legend)
                sure_classes = np.where(confidence < min_confidence, legend.nodata, classes)
                for write in of_confidence:
                    write(window, confidence)
                for write in of_classes:
                    write(window, sure_classes.astype(classes.dtype))

            finished = [finish]
        sieve = stack.enter_context(sieved(finished, grid, legend, min_area, folder))
        yield others | {"classes": [sieve]}


def _confidence(classes: Array, probabilities: Iterator[Array], legend: Legend) -> Array:
    """That of each pixel's class, or of the likeliest where it has none."""
    confidence = np.full(classes.shape, np.nan, np.float32)
    has_none = classes == legend.nodata
    for id_, probability in zip(legend.ids, probabilities, strict=True):
        np.fmax(confidence, probability, out=confidence, where=has_none | (classes == id_))
    return confidence

"""Which pixels to label next."""

import os
from collections.abc import Sequence

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_cube
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelFile, Request
from hsi_rvm.io.sources import Source, listed
from hsi_rvm.learn.querying import most_useful
from hsi_rvm.model.blend import Prediction
from hsi_rvm.model.gather import predictions_at
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import as_model
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.chips import PointFiles
from hsi_rvm.workflows.classify.matching import match_cube

MOST = 1000
_CANDIDATES = 20_000  # pixels with data


def _candidates(cube: Cube, known: list[LabelFile], rng: np.random.Generator) -> Samples:
    """Random unlabelled pixels that the cube's mask keeps."""
    sample, area = sample_patches(cube, 4), cube.grid.rows * cube.grid.cols
    share = max(sample.live.sum() / sample.looked_at, 0.05)
    flat = np.sort(rng.choice(area, min(int(_CANDIDATES / share), area), replace=False))
    drawn = Samples.at(*np.divmod(flat, cube.grid.cols))
    for file in known:
        drawn = drawn.take(~np.isin(drawn.keys, file.samples.keys))
    if cube.mask is None:
        return drawn
    return drawn.take(cube.mask.keeps_at(drawn.row, drawn.col))


def suggest(
    cube: Source,
    model: Model | str | os.PathLike[str] = "run",
    n: int = 20,
    output: str | os.PathLike[str] | None = None,
    *,
    labels: Source | Sequence[Source] = (),
    label_field: str | None = None,
    page: str | os.PathLike[str] | None = None,
    layer: Source | Sequence[Source] = (),
    mask: Source | None = None,
    nodata: float | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool = False,
    gain: float | None = None,
    align: bool = True,
    force: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool = False,
) -> dict[str, Array]:
    """The `n` most useful pixels to label, best first: "row", "col", "predicted" and "confidence".

    They are written to `output` if it names a .gpkg or .csv file. `page` is an HTML file.
    Pixels in `labels`, and those where `mask` is 0, are never suggested.
    """
    if not 1 <= n <= MOST:
        raise HsiRvmError(f"n is {n}. Ask for 1 to {MOST} pixels at a time.")
    fitted, inputs = as_model(model)
    if fitted.outputs:
        raise HsiRvmError(
            "`suggest` needs a model of classes. Label where `predict --uncertainty` is high."
        )
    opened = open_cube(
        cube, white=white, dark=dark, keep_clouds=keep_clouds, nodata=nodata, layer=layer
    )
    if opened.grid.records:
        raise HsiRvmError(f"{opened.name} is a table. Classify it, and label its least sure rows.")
    masked = open_cube(opened, mask=mask)
    known = read_files(
        listed(labels), opened, Request(label_field, named_ids=frozenset(fitted.legend.ids))
    )
    inputs += [*masked.files, *(path for file in known for path in file.files)]
    files = PointFiles.checked(output, page, n, inputs, overwrite)

    rng = np.random.default_rng(seed)
    with single_threaded_blas():
        matched = match_cube(fitted, opened, gain, align, force)
        # The mask limits where to ask. The context still sees past it, as it did in training.
        candidates = _candidates(masked, known, rng)
        found = (
            predictions_at(matched.model, matched.source, candidates, jobs)
            if len(candidates)
            else None
        )
        if found is None or not found[0].any():
            raise HsiRvmError(f"{opened.name} has no unlabelled pixel with data. Check the mask.")
        valid, prediction = found
        assert isinstance(prediction, Prediction)
        probabilities, expert = prediction.probabilities[:, valid].T, matched.model.head.experts[-1]
        best = most_useful(
            prediction.inputs[:, valid].T, probabilities, expert.prototypes.vectors, n, rng
        )
    chosen = candidates.take(np.flatnonzero(valid)[best])
    names = list(fitted.legend.names.values())
    table = {
        "row": chosen.row.astype(int),
        "col": chosen.col.astype(int),
        "predicted": np.array(names, object)[probabilities[best].argmax(axis=1)],
        "confidence": probabilities[best].max(axis=1).astype(float).round(3),
    }
    files.write(table, "suggestions", opened.grid, opened, names)
    return table

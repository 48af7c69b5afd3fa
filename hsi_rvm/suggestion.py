"""Which pixels to label next."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io import points
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.formats import Raster, open_cube
from hsi_rvm.io.label_files import read_labels
from hsi_rvm.io.matching import match_cube
from hsi_rvm.io.outputs import check_outputs, staged
from hsi_rvm.io.survey import survey
from hsi_rvm.learn.querying import most_useful
from hsi_rvm.model.blocks import features_at, probabilities_at
from hsi_rvm.model.extractor import Source
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import as_model

MOST = 1000
_CANDIDATES = 20_000  # pixels with data


def _candidates(cube: Cube, rng: np.random.Generator) -> Pixels:
    sample, area = survey(cube), cube.grid.rows * cube.grid.cols
    share = max(sample.live.sum() / sample.looked_at, 0.05)
    flat = np.sort(rng.choice(area, min(int(_CANDIDATES / share), area), replace=False))
    return Pixels.of_one_scene(*np.divmod(flat, cube.grid.cols), np.zeros(len(flat), int))


def suggest(
    cube: Raster,
    model: Model | str | os.PathLike[str] = "run",
    n: int = 20,
    output: str | os.PathLike[str] | None = None,
    *,
    labels: Sequence[Raster] = (),
    label_field: str | None = None,
    mask: Raster | None = None,
    nodata: float | None = None,
    gain: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool = False,
) -> dict[str, Array]:
    """The `n` most useful pixels to label, best first: "row", "col", "predicted" and "confidence".

    They are written to `output` if it names a .gpkg or .csv file. Pixels in `labels`, and those
    where `mask` is 0, are never suggested.
    """
    if not 1 <= n <= MOST:
        raise HsiRvmError(f"n is {n}. Ask for 1 to {MOST} pixels at a time.")
    if output and Path(output).suffix.lower() not in points.SUFFIXES:
        raise HsiRvmError(f"{output}: the ending must be {' or '.join(points.SUFFIXES)}.")
    fitted, inputs = as_model(model)
    opened = open_cube(cube, nodata=nodata)
    masked = open_cube(opened, mask=mask)
    known = read_labels(labels, opened, label_field, fitted.legend) if labels else None
    paths = [Path(output)] if output else []
    check_outputs(paths, [*inputs, *masked.files, *(known.files if known else ())], overwrite)

    source = Source(opened, match_cube(fitted.sensor, opened, gain))
    rng = np.random.default_rng(seed)
    pixels = _candidates(masked, rng)
    # The mask limits where to ask. The context still sees past it, as it did in training.
    probe = fitted.extractor.validity_probe()
    _, usable = features_at(probe, source._replace(cube=masked), pixels.rows, pixels.cols, jobs)
    if known:
        usable &= ~np.isin(pixels.keys, Pixels.of_one_scene(known.rows, known.cols, known.ids).keys)
    if not usable.any():
        raise HsiRvmError(f"{opened.name} has no unlabelled pixel with data. Check the mask.")
    _, rows, cols, _ = pixels.take(usable)
    features, _ = features_at(fitted.extractor, source, rows, cols, jobs)
    shares, _ = probabilities_at(fitted, source, rows, cols, jobs)
    labelled = fitted.calibration.prototypes if fitted.calibration else features[:0]
    best = most_useful(features, shares, labelled, n, rng)
    table = {
        "row": rows[best],
        "col": cols[best],
        "predicted": np.array(list(fitted.legend.names.values()), object)[
            shares[best].argmax(axis=1)
        ],
        "confidence": shares[best].max(axis=1).astype(float).round(3),
    }
    with staged(paths) as drafts:
        for draft in drafts:
            points.write_points(draft, opened.grid, table)
    return table

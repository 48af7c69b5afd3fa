"""Scoring a finished map against reference labels."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm import limits
from hsi_rvm.arrays import Array
from hsi_rvm.assess.assessment import Outcome, assess
from hsi_rvm.assess.metrics import UNCLASSIFIED
from hsi_rvm.assess.splits import Pixels, distances
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.align import Aligned
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.formats import Raster, open_cube, open_raster
from hsi_rvm.io.grid import Window
from hsi_rvm.io.label_files import read_labels
from hsi_rvm.io.labels import Labels, whole_ids
from hsi_rvm.io.outputs import check_outputs, staged
from hsi_rvm.io.survey import survey
from hsi_rvm.legend import Legend, name_key
from hsi_rvm.report.files import REPORT_FILES, write_report
from hsi_rvm.report.overview import Overview

Blocks = Iterator[tuple[Window, Array]]


def _class_blocks(raster: Cube) -> Blocks:
    """0 is a class only in a map that names it and has another value for nodata."""
    named = name_key(raster.legend.names.get(0, "unclassified")) != "unclassified"
    lowest = 0 if named and raster.nodata not in (None, 0) else 1
    for window, values, present in Aligned.onto(raster, raster).blocks():
        yield (
            window,
            whole_ids(
                np.where(present & (values >= lowest), values.astype(float), UNCLASSIFIED),
                raster.name,
            ),
        )


def _confidence_blocks(confidence: Cube, raster: Cube) -> Blocks:
    for window, values, present in Aligned.onto(confidence, raster).blocks():
        yield window, np.where(present, values, np.nan)


def _values_at(blocks: Blocks, pixels: Pixels) -> Array:
    """The pixels are in reading order, and the blocks span whole rows."""
    parts = []
    for window, values in blocks:
        own = slice(*np.searchsorted(pixels.rows, [window.top, window.bottom]))
        parts.append(values[pixels.rows[own] - window.top, pixels.cols[own]])
    return np.concatenate(parts)


def _pixels(labels: Labels) -> Pixels:
    return Pixels.of_one_scene(labels.rows, labels.cols, labels.ids)


def _legend(raster: Cube, reference: Labels) -> Legend:
    ids = set(reference.counts)
    for _, block in _class_blocks(raster):
        ids.update(np.unique(block[block != UNCLASSIFIED]).tolist())
        limits.check(len(ids), limits.CLASSES, f"{raster.name}, classes", "Is it a class map?")
    return (reference.legend | raster.legend).completed(ids)


def _check_names(raster: Cube, reference: Labels) -> None:
    mapped = {name_key(name) for name in raster.legend.names.values()}
    if reference.by_name and not mapped & {name_key(n) for n in reference.legend.names.values()}:
        raise HsiRvmError(
            f"The labels give class names, but {raster.name} has no class of any of those names. "
            "Choose a field of class ids with --label-field."
        )


def evaluate(
    class_map: Raster,
    labels: Raster,
    *,
    label_field: str | None = None,
    train_labels: Raster | None = None,
    confidence: Raster | None = None,
    cube: Raster | None = None,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """The accuracy of a map on these labels, as in metrics.json.

    Pixels in `train_labels` are left out. `confidence` adds the calibration figures, and `cube`
    adds false colour and spectra to the report, which is written if `output` names a folder.
    """
    raster = open_raster(class_map, labels=True)
    reference = read_labels([labels], raster, label_field, raster.legend)
    _check_names(raster, reference)
    inputs, distance = [*raster.files, *reference.files], None
    protocol = "given labels, which may include training pixels"
    if train_labels is not None:
        training = read_labels([train_labels], raster, label_field, raster.legend)
        reference = reference.without(np.isin(reference.keys, training.keys), "training pixels")
        distance, protocol = distances(_pixels(reference), _pixels(training)), "given test labels"
        inputs += training.files
    pixels, legend = _pixels(reference), _legend(raster, reference)
    predicted = _values_at(_class_blocks(raster), pixels)
    if (predicted == UNCLASSIFIED).all():
        raise HsiRvmError(f"No test label lies on a classified pixel of {raster.name}. Check both.")
    sureness = None if confidence is None else open_raster(confidence, labels=True)
    sure = _values_at(_confidence_blocks(sureness, raster), pixels) if sureness else None
    if sure is not None and not (np.abs(sure[predicted != UNCLASSIFIED] - 0.5) <= 0.5).all():
        raise HsiRvmError("The confidence raster must hold 0 to 1 wherever the map has a class.")
    outcome = Outcome(pixels, predicted, sure, distance)
    metrics = assess(outcome, protocol, legend) | {"skipped_labels": dict(reference.skipped)}
    if output is None:
        return metrics

    scene = None if cube is None else open_cube(cube)
    if scene and scene.grid.shape != raster.grid.shape:
        raise HsiRvmError(
            f"{scene.name} is {scene.grid.shape}, but the map is {raster.grid.shape}."
        )
    paths = [Path(output, name) for name in REPORT_FILES]
    check_outputs(
        paths, inputs + [f for each in (scene, sureness) if each for f in each.files], overwrite
    )
    overview = Overview(raster.grid, legend, UNCLASSIFIED)
    overview.add_reference(pixels, outcome)
    for window, block in _class_blocks(raster):
        overview.add_classes(window, block[None])
    for window, block in _confidence_blocks(sureness, raster) if sureness else ():
        overview.add_confidence(window, block[None])
    if scene and len(bands := survey(scene).usable()):
        overview.add_cube(scene, bands, pixels)
    with staged(paths) as drafts:
        write_report(drafts[0].parent, metrics, overview)
    return metrics

"""Scoring a finished map against reference labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.pairing import check_pairing
from hsi_rvm.assess.results import Results
from hsi_rvm.assess.splits import distances
from hsi_rvm.assess.stratified import Areas, area_weighted
from hsi_rvm.config_file import load_config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.grid import Window
from hsi_rvm.io.labels.class_map import Blocks, ClassMap, float_blocks, values_at
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.opening import as_image, open_cube
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.io.outputs.staging import check_outputs, staged
from hsi_rvm.io.sources import FilePath, Source, listed
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.legend import UNCLASSIFIED
from hsi_rvm.report.content import Report
from hsi_rvm.report.files import REPORT_FILES, write_report
from hsi_rvm.report.overview import Overview
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.classes.report import ClassReport
from hsi_rvm.workflows.preview import Preview
from hsi_rvm.workflows.reference import PAIRING_REMEDY, Reference, read_reference


def _noted(blocks: Blocks, note: Write) -> Blocks:
    for window, block in blocks:
        note(window, block)
        yield window, block


def _confidence_at(
    confidence: Cube, mapped: ClassMap, samples: Samples, is_mapped: Array, overview: Overview
) -> Array:
    def note(window: Window, block: Array) -> None:
        overview.add("confidence", window, block[None])

    found = values_at(_noted(float_blocks(confidence, mapped.raster), note), samples)
    in_range = (found >= 0) & (found <= 1)
    if not in_range[is_mapped].all():
        raise HsiRvmError("The confidence raster must hold 0 to 1 wherever the map has a class.")
    return found


def _outcome(
    mapped: ClassMap, confidence: Cube | None, reference: Reference, overview: Overview
) -> Outcome:
    """One pass over the map, which also fills its overview."""
    samples = reference.in_groups
    overview.labelled = samples
    predicted = values_at(_noted(mapped.blocks(), overview.add_classes), samples)
    is_mapped = predicted != UNCLASSIFIED
    if not is_mapped.any():
        raise HsiRvmError(
            f"No test label lies on a classified pixel of {mapped.raster.name}. Check both."
        )
    outcome = Outcome(samples, predicted, is_mapped)
    if confidence:
        found = _confidence_at(confidence, mapped, samples, is_mapped, overview)
        outcome = replace(outcome, confidence=found)
    if reference.training:
        outcome = replace(outcome, distance=distances(samples, reference.training.samples))
    return outcome


def _report(mapped: ClassMap, reference: Reference, outcome: Outcome, overview: Overview) -> Report:
    labels = reference.labels
    legend = labels.legend.completed([*mapped.legend.ids, *np.unique(labels.samples.target)])
    accuracy = measure_accuracy(outcome, np.array(legend.ids), mapped.legend.ids)
    if labels.paired_by_id:
        check_pairing(accuracy.confusion, mapped.legend, reference.stated, PAIRING_REMEDY)
    mapped_areas = overview.tally.areas(legend)
    protocol, design, unanswered, fault = reference.sampling(mapped_areas)
    areas = None
    if design:
        accuracy = area_weighted(accuracy, outcome, design)
        areas = Areas.of(labels.samples.target, accuracy.confusion.ids, design, unanswered)
    results = Results(protocol, legend, labels.skipped, outcome.mapped_only())
    return ClassReport(results, accuracy, mapped_areas, areas, fault, reference.trained_share)


def _write(
    folder: Path, report: Report, overview: Overview, samples: Samples, cube: Cube | None
) -> None:
    spectra = None
    bands = sample_patches(cube).usable() if cube else np.zeros(0, int)
    if cube and len(bands):
        preview = Preview(cube, bands, samples).read_all()
        overview.false_colour = preview.picture
        spectra = preview.spectra()
    with staged([folder / name for name in REPORT_FILES]) as drafts:
        write_report(drafts[0].parent, report, overview, spectra)


def assess_map(
    class_map: Source,
    labels: Source | Sequence[Source],
    *,
    label_field: str | None,
    group_field: str | None,
    train_labels: Source | Sequence[Source] | None,
    confidence: Source | None,
    cube: Source | None,
    config: FilePath | None,
    rename: Mapping[Any, str] | None,
    match_ids: bool,
    min_cover: float | None,
    output: FilePath | None,
    overwrite: bool,
) -> Report:
    """As `evaluate`, but with the whole report, which the command prints."""
    if not listed(labels):
        raise HsiRvmError("The list of labels is empty. Give the reference labels.")
    given = {"label_field": label_field, "rename": rename or None, "min_cover": min_cover}
    overrides = {key: value for key, value in given.items() if value is not None}
    settings = load_config(Path(config) if config else None, overrides)
    registry = ClassRegistry(settings.legend, settings.rename)
    mapped = ClassMap.open(open_raster(class_map, labels=True), registry)
    scene = None if cube is None else as_image(open_cube(cube))
    mapped.check_cube(scene)
    sureness = None if confidence is None else open_raster(confidence, labels=True)
    training = [] if train_labels is None else listed(train_labels)
    reference = read_reference(
        listed(labels), training, mapped, registry, settings, group_field, match_ids
    )
    if output is not None:
        rasters = filter(None, (mapped.raster, scene, sureness))
        inputs = [*reference.files, *(file for raster in rasters for file in raster.files)]
        check_outputs([Path(output, name) for name in REPORT_FILES], inputs, overwrite)

    overview = Overview(mapped.raster.grid, mapped.legend)
    outcome = _outcome(mapped, sureness, reference, overview)
    report = _report(mapped, reference, outcome, overview)
    if output is not None:
        _write(Path(output), report, overview, outcome.samples, scene)
    return report


@checks_keywords
def evaluate(
    class_map: Source,
    labels: Source | Sequence[Source],
    *,
    label_field: str | None = None,
    group_field: str | None = None,
    train_labels: Source | Sequence[Source] | None = None,
    confidence: Source | None = None,
    cube: Source | None = None,
    config: FilePath | None = None,
    rename: Mapping[Any, str] | None = None,
    match_ids: bool = False,
    min_cover: float | None = None,
    output: FilePath | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Measure a class map's accuracy. The filled-in points of `sample` give its areas too.

    Parameters
    ----------
    class_map : path or array (rows, cols)
        The map, of class ids.
    labels : path, array (rows, cols), GeoDataFrame, or a list of them
        The reference. Named classes are paired with the map's by name, and others by id.
    label_field : str, optional
        The field of the labels that holds their class. The default is the obvious one.
    group_field : str, optional
        The field that names independent groups, such as plots, for the intervals.
    train_labels : as `labels`, optional
        Leave these out, and count the test pixels beside them.
    confidence : raster (rows, cols), optional
        The map's confidence, to test its calibration.
    cube : raster (rows, cols, bands), optional
        The map's cube, for the report's false colour and spectra.
    config : path, optional
        A TOML file, for its `label_field`, `group_field`, `rename`, `classes` and `min_cover`.
    rename : dict, optional
        A new name for each of some classes, by name or id. Classes of one name merge.
    match_ids : bool
        Pair classes by id, whatever their names.
    min_cover : float, default 0.5
        A polygon labels the pixels of which it covers more than this share.
    output : path, optional
        A folder for report.html and the tables.
    overwrite : bool
        Replace an earlier report in that folder.

    Returns
    -------
    dict
        As in metrics.json. An interval is [low, high], under its figure's name plus "_interval".
    """
    return assess_map(**locals()).metrics()

"""Scoring a finished map against reference labels."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.groups import grouped
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.assess.splits import distances
from hsi_rvm.assess.stratified import Areas, area_weighted
from hsi_rvm.config import Config
from hsi_rvm.config_file import load_config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_cube, open_raster
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.labels.class_map import Blocks, ClassMap, float_blocks, values_at
from hsi_rvm.io.labels.classes import Classes
from hsi_rvm.io.labels.formats import combine, read_files
from hsi_rvm.io.labels.labels import LabelFile, Labels, Request
from hsi_rvm.io.labels.strata import STRATUM, read_strata
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.io.outputs.staging import check_outputs, staged
from hsi_rvm.io.sources import Source
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.report.files import REPORT_FILES, write_report
from hsi_rvm.report.overview import Overview
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.design import Sampling, sampling_of
from hsi_rvm.workflows.pairing import check_pairing, unpaired
from hsi_rvm.workflows.preview import Preview

_TRAINED_IT = "the labels that trained this map, so the figures are too good for any other pixel"
_REMEDY = "Pair them with --rename OLD=NEW, where OLD is a name or an id, or give --match-ids."


def _by_id_alone(file: LabelFile) -> LabelFile:
    if any(stated.id is None for stated in file.classes.values()):
        raise HsiRvmError(
            f"{file.name} gives no class ids to match. Choose a field of ids with --label-field."
        )
    return replace(
        file, classes={key: stated._replace(name=None) for key, stated in file.classes.items()}
    )


def _stated_legend(file: LabelFile) -> Legend:
    return Legend(
        {key if c.id is None else c.id: c.name for key, c in file.classes.items() if c.name}
    )


def _reference(class_map: ClassMap, file: LabelFile, classes: Classes, config: Config) -> Labels:
    labels = combine([file], classes, config.min_cover)
    labels.require_some("labels")
    if (
        _stated_legend(file).names
        and not np.isin(labels.samples.target, class_map.legend.ids).any()
    ):
        cause = f"{class_map.raster.name} has no class of any name that the labels give"
        raise unpaired(
            class_map.legend,
            labels.legend.completed(np.unique(labels.samples.target)),
            cause,
            _REMEDY,
        )
    return labels


def _gather(
    mapped: ClassMap, confidence: Cube | None, samples: Samples
) -> tuple[Overview, Array, Array | None]:
    """One pass over the map: its overview, and its class and any confidence at each sample."""
    overview = Overview(mapped.raster.grid, mapped.legend)

    def noted(blocks: Blocks, note: Write) -> Blocks:
        for window, block in blocks:
            note(window, block)
            yield window, block

    predicted, sure = values_at(noted(mapped.blocks(), overview.add_classes), samples), None
    if (predicted == UNCLASSIFIED).all():
        raise HsiRvmError(
            f"No test label lies on a classified pixel of {mapped.raster.name}. Check both."
        )
    if confidence:
        blocks = float_blocks(confidence, mapped.raster)
        sure = values_at(
            noted(blocks, lambda w, b: overview.add("confidence", w, b[None])), samples
        )
        if not (np.abs(sure[predicted != UNCLASSIFIED] - 0.5) <= 0.5).all():
            raise HsiRvmError(
                "The confidence raster must hold 0 to 1 wherever the map has a class."
            )
    overview.labelled = samples
    return overview, predicted, sure


def _write(
    folder: Path, results: Results, overview: Overview, outcome: Outcome, scene: Cube | None
) -> None:
    spectra = None
    if scene and len(bands := sample_patches(scene).usable()):
        preview = Preview(scene, bands, outcome.samples).read_all()
        overview.false_colour, spectra = preview.picture, preview.spectra()
    with staged([folder / name for name in REPORT_FILES]) as drafts:
        write_report(drafts[0].parent, results, overview, spectra, outcome)


def assess_map(
    class_map: Source,
    labels: Source,
    *,
    label_field: str | None = None,
    group_field: str | None = None,
    train_labels: Source | None = None,
    confidence: Source | None = None,
    cube: Source | None = None,
    config: str | os.PathLike[str] | None = None,
    rename: Mapping[str | int, str] | None = None,
    match_ids: bool = False,
    min_cover: float | None = None,
    output: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
) -> Results:
    given = {"label_field": label_field, "rename": rename, "min_cover": min_cover}
    overrides = {key: value for key, value in given.items() if value is not None}
    settings = load_config(Path(config) if config else None, overrides)
    raster, classes = open_raster(class_map, labels=True), Classes(settings.legend, settings.rename)
    mapped = ClassMap.open(raster, classes)
    scene = None if cube is None else open_cube(cube)
    sureness = None if confidence is None else open_raster(confidence, labels=True)
    mapped.check_cube(scene)

    request = Request(
        settings.label_field, group_field, settings.named_ids | set(mapped.legend.ids)
    )
    (file,) = read_files([labels], raster, request)
    if strata := read_strata(file.table, file.name):
        (file,) = read_files([labels], raster, replace(request, group_field=STRATUM))
    reference = _reference(mapped, _by_id_alone(file) if match_ids else file, classes, settings)
    paired_by_id = classes.paired_by_id and not match_ids
    inputs = [path for each in (raster, reference, scene, sureness) if each for path in each.files]
    trained_it = file.digest in raster.tags.get("labels", "").split() and train_labels is None
    sampling, training = Sampling("given labels, which may include training pixels"), None
    if train_labels is not None:
        files = read_files([train_labels], raster, replace(request, group_field=None))
        training, sampling = (
            combine(files, Classes(Legend()), settings.min_cover),
            Sampling("given test labels"),
        )
        reference = reference.without(
            np.isin(reference.samples.keys, training.samples.keys), "training pixels"
        )
        inputs += training.files
    if strata:
        reference = reference.without(
            reference.samples.group >= 0, "points that `sample` did not draw"
        )
        sampling = sampling_of(reference.samples, strata, file.skipped["features outside the cube"])
    reference.require_some("labels")
    if output is not None:
        check_outputs([Path(output, name) for name in REPORT_FILES], inputs, overwrite)

    samples = reference.samples
    samples = replace(samples, group=np.arange(len(samples))) if strata else grouped(samples)
    overview, predicted, sure = _gather(mapped, sureness, samples)
    outcome = Outcome(
        samples, predicted, sure, distances(samples, training.samples) if training else None
    )
    legend = classes.legend.completed([*mapped.legend.ids, *np.unique(samples.target)])
    accuracy, areas = measure_accuracy(outcome, np.array(legend.ids)), None
    if paired_by_id:
        check_pairing(accuracy.confusion, mapped.legend, _stated_legend(file), _REMEDY)
    if sampling.design:
        accuracy = area_weighted(accuracy, outcome, sampling.design)
        areas = Areas.of(
            samples.target, accuracy.confusion.ids, sampling.design, sampling.unanswered
        )
    protocol = _TRAINED_IT if trained_it else sampling.protocol
    results = Results(
        protocol,
        legend,
        reference.skipped,
        accuracy,
        mapped=overview.tally.areas(legend),
        areas=areas,
        on_training_labels=trained_it,
    )
    if output is not None:
        _write(Path(output), results, overview, outcome, scene)
    return results


def evaluate(class_map: Source, labels: Source, **options: Any) -> dict[str, Any]:
    """The accuracy of a map on these labels, as in metrics.json.

    The options are `hsi-rvm evaluate`'s. Pixels in `train_labels` are left out. `confidence` adds
    the calibration figures, and `cube` adds false colour and spectra to the report, which is
    written if `output` names a folder. The filled-in points of `sample` give areas too.
    """
    return assess_map(class_map, labels, **options).as_dict()

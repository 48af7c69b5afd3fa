"""From a run's inputs to its model, with two passes over the cubes."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm import limits
from hsi_rvm.config import Config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.labels import Labels, describe_skipped
from hsi_rvm.model.model import MapClass, Model
from hsi_rvm.pipeline.fit import fit_fallback, fit_head
from hsi_rvm.pipeline.fitted import Fitted
from hsi_rvm.pipeline.space import FeatureSpace, fit_familiarity, fit_space
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.train import protocols
from hsi_rvm.workflows.train.inputs import Inputs
from hsi_rvm.workflows.train.mixing import MIXTURES
from hsi_rvm.workflows.train.protocols import Protocol
from hsi_rvm.workflows.train.reading import read_features
from hsi_rvm.workflows.train.scenes import Scenes, open_scenes

log = logging.getLogger(__name__)
ON_NODATA = "pixels on nodata"
_FEWEST_VALUES = 5


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    scenes: Scenes
    space: FeatureSpace
    training: TrainingSet
    ground: Samples  # the training samples, on common ground
    labels: Labels  # less those found to lie on nodata
    protocol: Protocol
    in_images: bool  # else all labels are rows of tables


def _check_variety(samples: Samples, labels: Labels, config: Config) -> None:
    ids = np.unique(samples.target)
    limits.check(max(len(ids), len(labels.outputs)), limits.CLASSES, "Classes", "Merge some.")
    if not labels.outputs:
        if len(ids) < 2:
            listing = labels.legend.completed(ids).listing()
            raise HsiRvmError(
                f"The training labels hold only one class, {listing}. Label at least two."
            )
        return
    if len(samples) < _FEWEST_VALUES:
        raise HsiRvmError(
            f"Only {len(samples)} pixels have values. Label at least {_FEWEST_VALUES}."
        )
    constant = np.ptp(samples.values, axis=0) == 0
    if constant.all() if config.fractions else constant.any():
        name, value = labels.outputs[constant.argmax()], samples.values[0, constant.argmax()]
        raise HsiRvmError(f"'{name}' is {value:g} in every label. Add labels where it differs.")


def _origin(
    inputs: Inputs, config: Config, scenes: Scenes, training: TrainingSet, fitted: Fitted
) -> dict[str, Any]:
    return {
        "preset": config.preset,
        "seed": config.seed,
        "chosen": fitted.chosen,
        "training_pixels": np.bincount(training.classes).tolist(),
        "vectors_per_head": [len(head.vectors) for each in fitted.machines for head in each.heads],
        "converged": all(machine.converged for machine in fitted.machines),
        "cubes": [Path(cube.name).name for cube in inputs.cubes if cube.format != MIXTURES],
        "label_digests": " ".join(inputs.digests),
        "dropped_bands": scenes.dropped,
    }


def fit_model(inputs: Inputs, config: Config, jobs: int | None) -> Trained:
    protocols.check_protocol(config, inputs.test_labels is not None)
    labelled = inputs.labels.samples
    inputs.labels.require_some("labels")
    wanted = protocols.training_rows(labelled, config)
    limits.check(len(wanted), limits.TRAINING_PIXELS, "Training pixels", "Set split.per_class.")
    _check_variety(labelled.take(wanted), inputs.labels, config)
    scenes, patches = open_scenes(inputs.cubes, labelled.take(wanted), config)
    in_images = any(not inputs.cubes[scene].grid.records for scene in np.unique(labelled.scene))
    space, familiarity = (
        fit_space(patches, scenes.layers, config, in_images),
        fit_familiarity(patches),
    )
    del patches
    reading = read_features(scenes, space, labelled.take(wanted), config.seed, jobs)
    usable, on_nodata = np.zeros((2, len(labelled)), bool)
    usable[wanted], on_nodata[wanted] = reading.table.valid, ~reading.table.valid
    labels = inputs.labels.without(on_nodata, ON_NODATA)
    labels.require_some("labels")
    if labels.skipped:
        log.warning("Left out of the labels: %s.", describe_skipped(labels.skipped))
    rows = protocols.training_rows(labelled, config, usable)
    read = np.searchsorted(wanted, rows)
    samples, ground = inputs.in_groups(labelled.take(rows))
    _check_variety(samples, labels, config)
    borrowed = not (in_images or scenes.sensor.is_table)
    resampled = borrowed and any(
        scenes.sources[n].match.mixing is not None for n in np.unique(samples.scene)
    )
    table = reading.table.take(read)
    training = TrainingSet(samples, table, reading.unlabelled, labels.outputs, borrowed, resampled)
    if inputs.test_labels:
        protocol = Protocol("given test labels", inputs.test_labels.samples)
    elif protocols.is_random(config):
        rest = np.setdiff1d(np.flatnonzero(~on_nodata), rows, assume_unique=True)
        protocol = protocols.random_protocol(labelled.take(rest), config)
    else:
        unit = "synthetic mixture" if inputs.synthetic else None if in_images else "table row"
        protocol = protocols.cross_validation(
            ground, reading.testable[read], labels.legend, unit, config
        )
    fitted = fit_head(space, training, config, jobs)
    origin = _origin(inputs, config, scenes, training, fitted)
    if not origin["converged"]:
        log.warning("The RVM did not converge in %d iterations.", config.rvm.max_iter)
    legend = labels.legend if labels.outputs else labels.legend.completed(training.ids)
    classes = tuple(MapClass(**entry) for entry in legend.as_list())
    extractor = space.extractor
    if labels.outputs and not fitted.metric.context:
        extractor = extractor.without_context()
    plain = fit_fallback(space, training, fitted.metric, config, jobs)
    fallback = plain.head if plain else None
    model = Model(scenes.sensor, extractor, fitted.head, classes, familiarity, fallback, origin)
    return Trained(model, scenes, space, training, ground, labels, protocol, in_images)

"""A training run, from its settings to its folder of results."""

import logging
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.assess.assessment import assess
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.config import Config, load_config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.formats import Raster
from hsi_rvm.io.outputs import check_outputs
from hsi_rvm.legend import Legend
from hsi_rvm.model.model import Model
from hsi_rvm.progress import Progress, silent
from hsi_rvm.training import folder
from hsi_rvm.training.inputs import open_inputs, split_arguments
from hsi_rvm.training.recipe import fit_model
from hsi_rvm.training.scenes import Inputs, Reference, Scenes, open_scenes
from hsi_rvm.training.validation import choose_protocol, validate

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Run:
    model: Model
    metrics: dict[str, Any]  # as in metrics.json
    folder: Path | None


def _usable(reference: Reference, scenes: Scenes, what: str) -> Reference:
    reference = reference.without(~scenes.has_data(reference.pixels), "pixels on nodata")
    if not len(reference.pixels.ids):
        raise HsiRvmError(f"None of the {what} is left to use: {reference.left_out}. Check them.")
    if reference.skipped:
        log.warning("Left out of the %s: %s.", what, reference.left_out)
    return reference


def _read_references(
    inputs: Sequence[Inputs], config: Config
) -> tuple[Reference, Reference | None]:
    training = Reference.read(inputs, test=False, known=config.legend)
    if not any(len(each.test_labels) for each in inputs):
        return training, None
    testing = Reference.read(inputs, test=True, known=training.legend)
    shared = np.isin(testing.pixels.keys, training.pixels.keys)
    return training, testing.without(shared, "pixels that are also training pixels")


def _add_training_figures(metrics: dict[str, Any], model: Model, train: Pixels) -> None:
    for entry in metrics["classes"]:
        entry["training_pixels"] = int((train.ids == entry["id"]).sum())
    metrics["training_pixels"] = len(train.ids)
    metrics["relevance_vectors"] = len(model.classifier.vectors)
    metrics |= {key: value for key, value in model.origin.items() if key != "training_pixels"}


def train(
    cube: Raster | None = None,
    labels: Raster | Sequence[Raster] | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    default_output: Path | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Run:
    """Train a model on a cube (rows, cols, bands) and its labels, each a file or an array.

    `settings` are the config's keys, with a dict for each section, and they win over the file
    `config`: for example `preset="spectral"`, `test_labels=...` or `split={"fraction": 0.1}`.
    Files are written only if they, or `default_output`, name an `output` folder.
    """
    overrides, objects = split_arguments({"cube": cube, "labels": labels, **settings})
    resolved = load_config(Path(config) if config else None, overrides)
    output = resolved.output or default_output
    progress("Reading", 0)
    inputs = open_inputs(resolved, objects)
    training, testing = _read_references(inputs, resolved)
    if output:
        sources = [*training.files, *(testing.files if testing else ())]
        sources += [file for each in inputs for file in each.cube.files]
        sources += [Path(config)] if config else []
        check_outputs(folder.paths(output, len(inputs)), sources, overwrite)

    with single_threaded_blas():
        started = time.perf_counter()
        scenes = open_scenes([each.cube for each in inputs], resolved, jobs)
        training = _usable(training, scenes, "labels")
        testing = testing and _usable(testing, scenes, "test labels")
        protocol = choose_protocol(training.pixels, testing.pixels if testing else None, resolved)
        progress("Training", 0)
        model = fit_model(scenes, protocol.train, training.legend | resolved.legend, resolved)
        origin = {
            "cubes": [Path(each.cube.name).name for each in inputs],
            "dropped_bands": scenes.dropped,
        }
        model = replace(model, origin=model.origin | origin)
        trained = time.perf_counter()
        outcome = validate(protocol, model, scenes, resolved, progress)

    legend: Legend = (testing or training).legend | resolved.legend | model.legend
    legend = legend.completed(
        [*model.legend.ids, *(np.unique(outcome.pixels.ids) if outcome else ())]
    )
    unvalidated: dict[str, Any] = {"protocol": protocol.description, "classes": legend.as_list()}
    metrics = assess(outcome, protocol.description, legend) if outcome else unvalidated
    _add_training_figures(metrics, model, protocol.train)
    metrics["skipped_labels"] = dict(training.skipped)
    metrics["seconds"] = {
        "training": trained - started,
        "validation": time.perf_counter() - trained,
    }
    if output:
        labelled = Pixels.joined([training.pixels, *([testing.pixels] if testing else [])])
        results = folder.Results(model, scenes, resolved, labelled, outcome, legend, metrics)
        folder.write(output, results, progress)
    return Run(model, metrics, output)

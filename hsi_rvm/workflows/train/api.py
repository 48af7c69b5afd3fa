"""`train`: its keywords, and its steps."""

from __future__ import annotations  # so that help() shows the types by their short names

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from numpy.typing import ArrayLike

from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.io.sources import FilePath, Source
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.model.canvas import Totals
from hsi_rvm.progress import Progress, Stopwatch, cancellable, silent
from hsi_rvm.report.files import write_report
from hsi_rvm.workflows.train.comparison import train_rivals
from hsi_rvm.workflows.train.folder import drafted, write_model_and_config
from hsi_rvm.workflows.train.inputs import open_inputs
from hsi_rvm.workflows.train.maps import Glimpse, map_name, write_maps
from hsi_rvm.workflows.train.matching import match_scenes
from hsi_rvm.workflows.train.results import Run, assess
from hsi_rvm.workflows.train.settings import RunSettings
from hsi_rvm.workflows.train.validation import start_validation

Section = Mapping[str, Any]
Sources = Source | Sequence[Source]


@checks_keywords
def train(
    cube: Source | None = None,
    labels: Sources | None = None,
    *,
    label_field: str | None = None,
    group_field: str | None = None,
    test_labels: Sources | None = None,
    target: str | Sequence[str] | None = None,
    fractions: bool | None = None,
    rename: Mapping[Any, str] | None = None,
    classes: Mapping[int, Section] | None = None,
    min_cover: float | None = None,
    layer: Sources | None = None,
    mask: Source | None = None,
    nodata: float | None = None,
    wavelengths: ArrayLike | FilePath | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool | None = None,
    ground: str | None = None,
    drop_bands: str | Sequence[int | str] | None = None,
    drop_wavelengths: Sequence[Sequence[float]] | None = None,
    scenes: Sequence[Section] | None = None,
    align: bool | None = None,
    validate: bool | None = None,
    compare: bool | None = None,
    split: Section | None = None,
    preset: Literal["auto", "spectral", "paper"] | None = None,
    whitening: Section | None = None,
    context: Section | None = None,
    reducer: Section | None = None,
    teacher: Section | None = None,
    rvm: Section | None = None,
    calibration: Section | None = None,
    seed: int | None = None,
    config: FilePath | None = None,
    missing: Sequence[str] | None = None,
    output: FilePath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
    cancel: threading.Event | None = None,
) -> Run:
    """Train a model of classes, quantities or fractions, and measure its accuracy.

    The keywords up to `output` are the config's keys. One that is left as None takes its value
    from the file `config`, or else the default that is named here.

    Parameters
    ----------
    cube : path, array (rows, cols, bands) or (samples, bands), xarray object, Cube or Dataset
        A library or a table of spectra will do too. With a `Dataset`, a later fit reads only what
        lies around new labels.
    labels : path, array (rows, cols) or (samples,), GeoDataFrame, or a list of them
        In a label image, 0 is unlabelled. A table with a class field needs none.
    label_field : str, optional
        The field of the labels that holds their class. The default is the obvious one.
    group_field : str, optional
        The field that names independent groups, such as plots, to be held out whole.
    test_labels : as `labels`, optional
        Test on these, in place of cross-validation.
    target : str or list of str, optional
        The fields of quantities to learn, in place of classes.
    fractions : bool, default False
        Learn the share of each class in a pixel.
    rename : dict, optional
        A new name for each of some classes, by name or id. Classes of one name merge.
    classes : dict, optional
        By id, a dict of a class's "name" and "colour", such as "#0064ff".
    min_cover : float, default 0.5
        A polygon labels the pixels of which it covers more than this share.
    layer : raster or list of rasters, optional
        Other rasters of the same ground, such as height, on any grid.
    mask : raster (rows, cols) or polygons, optional
        Pixels where it is 0, or outside the polygons, count as nodata.
    nodata : float, optional
        The stored value that means no data. The model remembers it.
    wavelengths : array (bands,) or path, optional
        Band centres in nanometres or micrometres, in place of the file's own.
    white, dark : raster (lines, cols, bands), optional
        A laboratory scan's references, which turn it into reflectance.
    keep_clouds : bool, default False
        Do not mask by the product's cloud flags.
    ground : str, optional
        A name for the place that the cube shows. Scenes of one name are the same place, as on two
        dates, and those of other names are not.
    drop_bands : str or list, optional
        Band numbers from 1, and ranges of them, such as [1, "104-108"].
    drop_wavelengths : list of (low, high), optional
        Ranges in nanometres. Their ends are included.
    scenes : list of dict, optional
        More scenes, each with its "cube" and "labels", and any keyword above that describes them.
        One with "test_labels" alone only tests. With a `Dataset`, there is one for each of its
        cubes, and none has a "cube".
    align : bool, default True
        Correct further scenes to the radiometry of the first.
    validate : bool, default True
        Cross-validate on held-out groups, if there are no test labels and no random split.
    compare : bool, default False
        Also test the usual other methods, on the same folds: see `metrics["comparison"]`.
    split : dict, optional
        "fraction" or "per_class" to train on random pixels and test on the rest. "block_size",
        "folds" (3) and "buffer" (1) for cross-validation.
    preset : "auto", "spectral" or "paper", default "auto"
        The pipeline. It sets the defaults of the next six.
    whitening : dict, optional
        "method" and "components".
    context : dict, optional
        "mix" and "vote", of the spatial context.
    reducer : dict, optional
        "method", "components", "landmarks" and "scale", of the KPCA.
    teacher : dict, optional
        "enabled", "gamma" and "ridge", of the kernel ridge that the RVM learns from.
    rvm : dict, optional
        "kernel", "gamma", "degree", "solver", "multi_class", "max_basis", "max_iter" and
        "hyperprior".
    calibration : dict, optional
        "enabled".
    seed : int, default 0
        Of every random draw.
    config : path, optional
        A TOML file of these keys. The keywords win over it.
    missing : list of str, optional
        As a run's own config has it: the inputs that were no files, and must be given again.
    output : path, optional
        A folder for the model, the map and the report. Without it, no file is written.
    overwrite : bool
        Replace an earlier run in that folder.
    jobs : int, optional
        Threads. The default is all cores, and the model does not depend on it.
    progress : function of (str, float), optional
        Called with the name of the current step, and the share of it that is done.
    cancel : threading.Event, optional
        Once it is set, as from another thread, training stops and raises `Cancelled`.

    Returns
    -------
    Run
        With the `model`, its `metrics`, the `held_out` labels, and any `folder` that was written.
    """
    settings = RunSettings.of(locals())  # which picks out the config's keys by name
    progress = progress or silent
    watch = Stopwatch()
    with cancellable(cancel), single_threaded_blas():
        progress("Reading", 0)
        inputs = open_inputs(settings)
        task = inputs.task
        with drafted(settings, inputs, overwrite) as folder:
            with watch.timing("training"):
                examples = task.examples(
                    inputs.dataset, inputs.libraries, inputs.labels, jobs, progress
                )
                origin = inputs.origin(examples.training.samples)
                model = task.fit_model(examples, origin, jobs, progress)
            with watch.timing("validation"):
                matched = match_scenes(inputs, examples, model)
                validation = start_validation(inputs, examples, matched, jobs, progress)
            glimpse = Glimpse(Totals())
            if folder:
                with watch.timing("mapping"):
                    paths = [folder / map_name(number) for number in inputs.given_order]
                    glimpse = write_maps(
                        paths, model, matched, examples, validation, jobs, progress
                    )
            with watch.timing("validation"):
                results = assess(inputs, examples, model, validation, glimpse.totals)
            if task.config.compare and results.outcome:
                with watch.timing("comparison"):
                    outcome = results.outcome
                    rivals = train_rivals(task, examples, validation, outcome, jobs, progress)
                    results = replace(results, rivals=rivals)
            results = replace(results, seconds=watch.seconds)
            report = task.report(results, model, inputs.test_labels, glimpse.overview)
            if folder:
                progress("Writing the report", 0)
                write_report(folder, report, glimpse.overview, glimpse.spectra)
                write_model_and_config(folder, model, task.config, settings.unrecorded)
    progress("Done", 1)
    return Run(model, report, settings.config.output)

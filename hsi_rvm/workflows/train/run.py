"""A training run, from its settings to its results."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.config import Config
from hsi_rvm.config_file import load_config
from hsi_rvm.io.sources import Source
from hsi_rvm.limits import DEFAULT_MEGABYTES
from hsi_rvm.model.extractor import MatchedCube
from hsi_rvm.model.model import Model
from hsi_rvm.progress import Progress, silent
from hsi_rvm.report.files import write_report
from hsi_rvm.report.overview import Overview, Spectra
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.classify.workers import Resources
from hsi_rvm.workflows.preview import Preview
from hsi_rvm.workflows.train import folder
from hsi_rvm.workflows.train.fitting import Trained, fit_model
from hsi_rvm.workflows.train.inputs import Inputs, open_inputs, split_arguments
from hsi_rvm.workflows.train.mixing import with_mixtures
from hsi_rvm.workflows.train.summary import applicable_novelty, summarise
from hsi_rvm.workflows.train.validation import MapTest, run_fold


@dataclass(frozen=True, eq=False)
class Run:
    model: Model
    results: Results
    folder: Path | None

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """As in metrics.json."""
        return self.results.as_dict()


class _Runner:
    def __init__(
        self, inputs: Inputs, config: Config, jobs: int | None, progress: Progress
    ) -> None:
        self.inputs, self.config, self.jobs, self.progress = inputs, config, jobs, progress
        self.seconds: dict[str, float] = {}

    @contextmanager
    def timed(self, what: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[what] = self.seconds.get(what, 0) + time.perf_counter() - started

    def cross_validate(self, trained: Trained) -> Outcome | None:
        outcomes, folds = [], trained.protocol.folds
        for number, fold in enumerate(folds):
            self.progress("Validating", number / len(folds))
            outcomes.append(run_fold(trained, fold, self.config, self.jobs))
        return Outcome.joined(outcomes) if outcomes else None

    def write_maps(
        self, draft: Path, trained: Trained, test: MapTest | None
    ) -> tuple[Overview | None, Spectra | None]:
        """The overview is of the first scene. It and the spectra come in its map's pass."""
        model, labelled, overview, spectra = trained.model, trained.labels.samples, None, None
        # The labels' features are still held, and as much again from fitting them.
        free = DEFAULT_MEGABYTES - min(
            2 * trained.training.table.store.nbytes >> 20, DEFAULT_MEGABYTES // 3
        )
        resources = Resources(self.jobs, free)
        for scene, (cube, match) in enumerate(trained.scenes.sources):
            own = labelled.take(labelled.scene == scene)
            if cube.grid.records:
                spectra = spectra or Preview(cube, match.bands, own).read_all().spectra()
                continue
            sinks, preview = test.sinks(scene) if test else [], None
            if scene == 0:
                overview, preview = (
                    Overview(cube.grid, model.legend),
                    Preview(cube, match.bands, own),
                )
                cube, sinks = preview.watched, [*sinks, *overview.sinks(bool(model.outputs))]
            folder.write_map(
                draft, model, MatchedCube(cube, match), scene, sinks, resources, self.progress
            )
            if overview and preview:
                overview.false_colour, spectra = preview.picture, preview.spectra()
        return overview, spectra

    def run(self, draft: Path | None) -> tuple[Model, Results]:
        self.progress("Training", 0)
        with self.timed("training"):
            trained = fit_model(self.inputs, self.config, self.jobs)
        tested = trained.protocol.test
        test = MapTest(*self.inputs.in_groups(tested), trained) if tested else None
        with self.timed("validation"):
            outcome = self.cross_validate(trained)
        if draft:
            with self.timed("mapping"):
                overview, spectra = self.write_maps(draft, trained, test)
        with self.timed("validation"):
            outcome = test.outcome(self.jobs) if test else outcome
        results = replace(summarise(trained, self.inputs, outcome), seconds=self.seconds)
        if not draft:
            return trained.model, results
        self.progress("Writing the report", 0)
        if overview:
            overview.labelled = Samples.joined(
                [trained.labels.samples, *([tested] if tested else [])]
            )
            overview.applicable_novelty = (
                applicable_novelty(outcome) if outcome and trained.in_images else None
            )
            if not results.outputs:
                results = replace(results, mapped=overview.tally.areas(results.legend))
        write_report(draft, results, overview, spectra, outcome)
        return trained.model, results


def train(
    cube: Source | None = None,
    labels: Source | Sequence[Source] | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    default_output: Path | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Run:
    """Train a model on a cube (rows, cols, bands) and its labels, each a file or an array.

    A library needs no other labels, and spectra (samples, bands) take one label a sample.
    `settings` are the config's keys, with a dict for each section, and they win over the file
    `config`: for example `preset="spectral"`, `test_labels=...` or `split={"fraction": 0.1}`.
    Files are written only if they, or `default_output`, name an `output` folder.
    """
    overrides, objects = split_arguments({"cube": cube, "labels": labels, **settings})
    config_file = Path(config) if config else None
    resolved = load_config(config_file, overrides)
    output = resolved.output or default_output
    progress("Reading", 0)
    inputs, resolved = open_inputs(resolved, objects)
    inputs = with_mixtures(inputs, resolved)
    place = (
        folder.drafted(output, len(inputs.cubes), inputs.files, config_file, overwrite)
        if output
        else nullcontext()
    )
    with place as draft, single_threaded_blas():
        model, results = _Runner(inputs, resolved, jobs, progress).run(draft)
        if draft:
            folder.write_recipe(draft, model, resolved, list(objects))
    return Run(model, results, output)

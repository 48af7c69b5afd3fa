"""The folder that a training run leaves."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from hsi_rvm.assess.assessment import Outcome
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.classification.blocks import Job
from hsi_rvm.classification.run import run_job
from hsi_rvm.config import Config
from hsi_rvm.io.outputs import staged
from hsi_rvm.io.writers import Write
from hsi_rvm.legend import Legend
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import FILE_NAME, write_model
from hsi_rvm.progress import Progress
from hsi_rvm.report.files import REPORT_FILES, write_report
from hsi_rvm.report.overview import Overview
from hsi_rvm.training.scenes import Scenes


@dataclass(frozen=True, eq=False)
class Results:
    model: Model
    scenes: Scenes
    config: Config
    labelled: Pixels
    outcome: Outcome | None
    legend: Legend
    metrics: dict[str, Any]


def _map_names(scenes: int) -> list[str]:
    return ["map.tif", *(f"map_{number}.tif" for number in range(2, scenes + 1))]


def paths(folder: Path, scenes: int) -> list[Path]:
    return [
        folder / name for name in (*_map_names(scenes), *REPORT_FILES, "config.toml", FILE_NAME)
    ]


def _write_maps(folder: Path, results: Results, overview: Overview, progress: Progress) -> None:
    sources = results.scenes.sources
    for name, source in zip(_map_names(len(sources)), sources, strict=True):
        sinks: list[tuple[str, Write]] = []
        if source is sources[0]:
            sinks = [("classes", overview.add_classes), ("confidence", overview.add_confidence)]
        job = Job(results.model, source, ("confidence", "classes") if sinks else ("classes",))
        run_job(job, {"classes": folder / name}, sinks, progress, results.scenes.jobs)


def write(folder: Path, results: Results, progress: Progress) -> None:
    """The pictures and areas are of the first scene."""
    cube, match = results.scenes.sources[0]
    overview = Overview(cube.grid, results.legend, results.model.legend.nodata)
    with staged(paths(folder, len(results.scenes.sources))) as drafts:
        draft, started = drafts[0].parent, time.perf_counter()
        _write_maps(draft, results, overview, progress)
        results.metrics["seconds"]["mapping"] = time.perf_counter() - started
        progress("Writing the report", 0)
        overview.add_reference(results.labelled, results.outcome)
        overview.add_cube(cube, match.bands, results.labelled)
        write_report(draft, results.metrics, overview)
        write_model(results.model, draft / FILE_NAME)
        settings = results.config.model_copy(update={"output": None}).as_table()
        (draft / "config.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")

"""The folder that a training run leaves."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import tomli_w

from hsi_rvm.config import Config
from hsi_rvm.io.outputs.product import Write
from hsi_rvm.io.outputs.staging import check_outputs, claimed, files_of, own_style, staged
from hsi_rvm.model.extractor import MatchedCube
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import FILE_NAME, write_model
from hsi_rvm.progress import Progress
from hsi_rvm.report.files import REPORT_FILES
from hsi_rvm.workflows.classify.blocks import Job, products_of
from hsi_rvm.workflows.classify.job import Outputs, run_job
from hsi_rvm.workflows.classify.provenance import origin_tags
from hsi_rvm.workflows.classify.workers import Resources

_CONFIG_NAME = "config.toml"


def _map_name(scene: int) -> str:
    return f"map_{scene + 1}.tif" if scene else "map.tif"


@contextmanager
def drafted(
    folder: Path, scenes: int, inputs: Sequence[Path], config: Path | None, overwrite: bool
) -> Iterator[Path]:
    """Yield a folder to write a run in. If all goes well, that run replaces any earlier one."""
    names = [*map(_map_name, range(scenes)), *REPORT_FILES, _CONFIG_NAME, FILE_NAME]
    paths = [folder / name for name in names]
    with claimed(folder):
        has_run = (folder / FILE_NAME).exists()
        # An earlier run's own config is written again. Any other is the user's, and is an input.
        kept = [*inputs, *([config] if config and not has_run else [])]
        older = [
            path
            for path in folder.glob("map_*.tif")
            if has_run and re.fullmatch(r"map_\d+\.tif", path.name)
        ]
        stale = [path for path in older if path not in paths]
        check_outputs([*stale, *paths], kept, overwrite)
        with staged(paths) as drafts:
            yield drafts[0].parent
        for file in (file for path in stale for file in (*own_style(path), *files_of(path))):
            file.unlink(missing_ok=True)


def write_map(
    draft: Path,
    model: Model,
    source: MatchedCube,
    scene: int,
    sinks: list[tuple[str, Write]],
    resources: Resources,
    progress: Progress,
) -> None:
    main = next(iter(products_of(model)))
    job = Job(model, source, tuple({main, *(name for name, _ in sinks)}))
    outputs = Outputs({main: draft / _map_name(scene)}, sinks, origin_tags(model, source.cube, {}))
    run_job(job, outputs, resources, progress)


def write_recipe(draft: Path, model: Model, config: Config, missing: Sequence[str]) -> None:
    """The model, and the settings that make it again."""
    write_model(model, draft / FILE_NAME)
    absent: dict[str, list[Path] | None] = {
        key: [] if key.endswith(("labels", "scenes", "layer")) else None for key in missing
    }
    settings = config.model_copy(
        update={"output": None, "missing": sorted(missing), **absent}
    ).as_table()
    (draft / _CONFIG_NAME).write_text(tomli_w.dumps(settings), encoding="utf-8")

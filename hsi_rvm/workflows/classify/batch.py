"""Mapping many cubes, each to its own files."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_raster
from hsi_rvm.io.opening import OPENING_KEYWORDS, as_image, open_cube
from hsi_rvm.io.outputs.formats import WRITERS
from hsi_rvm.io.outputs.staging import check_outputs
from hsi_rvm.io.sources import locate
from hsi_rvm.io.tables.formats import may_be_table
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.model.matcher import Look
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import as_model
from hsi_rvm.progress import Progress
from hsi_rvm.tasks.commands import require_classes, require_values
from hsi_rvm.workflows.classify.application import Application
from hsi_rvm.workflows.classify.batch_looks import batch_looks
from hsi_rvm.workflows.classify.provenance import MapSettings, origin_tags
from hsi_rvm.workflows.classify.summary import Summary
from hsi_rvm.workflows.classify.workers import Resources

log = logging.getLogger(__name__)


_EXTRAS = ("probabilities", "confidence", "uncertainty", "novelty")


class Command(NamedTuple):
    check_model: Callable[[Model], None]
    product: str  # with which the name of a cube's map ends


COMMANDS = {
    "classify": Command(require_classes, "classes"),
    "predict": Command(require_values, "values"),
}


class Done(NamedTuple):
    """A cube that was skipped has neither summary nor error."""

    cube: str
    written: list[Path]
    summary: Summary | None = None
    error: Exception | None = None


def _stem_and_ending(cube: str) -> tuple[str, str]:
    """Of the files that a cube's results go to."""
    try:
        path, variable = locate(cube)
        ending = ".csv" if may_be_table(path) else ".tif"
    except HsiRvmError:  # a missing cube fails in its turn
        return Path(cube).stem, ".tif"
    stem = path.absolute().name if path.is_dir() else path.stem
    return f"{stem}_{Path(variable).name}" if variable else stem, ending


def _files_for(
    cube: str, output: Path, extras: dict[str, Path], product: str, many: bool
) -> dict[str, Path]:
    """By their products' names. The map comes last."""
    stem, ending = _stem_and_ending(cube)
    if many:
        if output.suffix.lower() in (*WRITERS, ".csv") and not output.is_dir():
            raise HsiRvmError(f"With several cubes, -o must name a folder, not {output}.")
        extras = {key: output / f"{stem}_{path.name}" for key, path in extras.items()}
    is_folder = many or output.is_dir() or not output.suffix
    return extras | {product: output / f"{stem}_{product}{ending}" if is_folder else output}


def _made_alike(
    cube: Cube | SpectraTable, model: Model, paths: list[Path], settings: MapSettings
) -> list[bool]:
    """For each of these files that exists, whether this model made it from this cube."""
    if paths[-1].suffix.lower() in (".gpkg", ".csv"):
        raise HsiRvmError("Only a raster records what it was made from. Leave out --skip-existing.")
    wanted = origin_tags(model, as_image(cube, "Write its results to a .csv file."), settings)
    made = [open_raster(path, labels=True).tags for path in paths if path.exists()]
    return [all(tags.get(key) == wanted[key] for key in ("model", "inputs")) for tags in made]


def map_each(
    command: Command,
    cubes: Sequence[str],
    model: str,
    output: Path | None,
    skip_existing: bool,
    overwrite: bool,
    force: bool,
    progress: Progress,
    **options: Any,
) -> Iterator[Done]:
    """`options` are the command's other keywords. A cube that fails does not stop the rest."""

    def chosen(keys: Sequence[str]) -> dict[str, Any]:
        return {key: options[key] for key in keys if key in options}

    fitted, model_files = as_model(model)
    command.check_model(fitted)
    settings = MapSettings(**chosen(MapSettings._fields))
    resources = Resources(options["jobs"], options["memory"], options["scheduler"])
    extras = {key: path for key, path in chosen(_EXTRAS).items() if path}
    many = len(cubes) > 1
    plans = [_files_for(cube, output or Path(), extras, command.product, many) for cube in cubes]
    everything = [path for files in plans for path in files.values()]
    check_outputs(everything, [*map(Path, cubes), *model_files], overwrite=True)

    def opened(cube: str) -> Cube | SpectraTable:
        return open_cube(cube, **chosen(OPENING_KEYWORDS))

    @cache
    def looks() -> dict[str, Look]:
        """Of the skipped cubes too, so that a batch that is resumed is corrected alike."""
        matcher = fitted.matcher(settings.gain, settings.align, force)
        return batch_looks(matcher, cubes, lambda cube: as_image(opened(cube), ""), progress)

    def map_one(number: int, cube: str, files: dict[str, Path]) -> Done:
        paths = list(files.values())
        source = opened(cube)
        alike = _made_alike(source, fitted, paths, settings) if skip_existing else []
        if len(alike) == len(paths) and all(alike):
            log.warning("%s: already classified.", cube)
            return Done(cube, [])
        if not all(alike) and not overwrite:
            raise HsiRvmError(
                f"{paths[-1]} was made from another model, cube or settings. "
                "Add --overwrite to make it again, or choose another output."
            )

        def step(what: str, share: float) -> None:
            progress(f"{what} {number} of {len(cubes)}", share)

        replaces = overwrite or bool(alike)  # an unfinished set of our own files is made again
        application = Application(
            fitted, model_files, files, settings, force, resources, replaces, step
        )
        return Done(cube, paths, application.to_opened(source, looks().get(cube)).summary)

    for number, (cube, files) in enumerate(zip(cubes, plans, strict=True), 1):
        try:
            done = map_one(number, cube, files)
        except Exception as error:  # even a fault of our own costs only this cube
            done = Done(cube, [], error=error)
        yield done

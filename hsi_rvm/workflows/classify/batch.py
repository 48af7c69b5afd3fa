"""Mapping many cubes, each to its own files."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.formats import open_cube, open_raster
from hsi_rvm.io.cubes.libraries import is_library
from hsi_rvm.io.outputs.formats import WRITERS
from hsi_rvm.io.outputs.staging import check_outputs
from hsi_rvm.io.sources import locate
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import as_model
from hsi_rvm.progress import Progress
from hsi_rvm.workflows.classify.provenance import Summary, origin_tags
from hsi_rvm.workflows.classify.run import check_kind, classify, predict

log = logging.getLogger(__name__)
_OPENING = ("nodata", "mask", "white", "dark", "keep_clouds", "layer")
_EXTRAS = ("probabilities", "confidence", "uncertainty")


class Done(NamedTuple):
    """A cube that was skipped has neither summary nor error."""

    cube: str
    written: list[Path]
    summary: Summary | None = None
    error: Exception | None = None


def _outputs(
    cube: str, output: Path | None, extras: dict[str, Path], product: str, many: bool
) -> dict[str, Any]:
    stem, ending = Path(cube).stem, ".tif"
    with suppress(HsiRvmError):  # a missing cube fails in its turn
        path, variable = locate(cube)
        stem = path.absolute().name if path.is_dir() else path.stem
        stem += f"_{Path(variable).name}" if variable else ""
        ending = ".csv" if is_library(path) else ending
    folder = output or Path()
    if many:
        if folder.suffix.lower() in (*WRITERS, ".csv") and not folder.is_dir():
            raise HsiRvmError(f"With several cubes, -o must name a folder, not {folder}.")
        extras = {key: folder / f"{stem}_{path.name}" for key, path in extras.items()}
    in_folder = many or folder.is_dir() or not folder.suffix
    return extras | {"output": folder / f"{stem}_{product}{ending}" if in_folder else folder}


def _finished(cube: str, model: Model, paths: list[Path], settings: dict[str, Any]) -> list[bool]:
    """For each of these outputs that exists, whether this model made it from this cube."""
    if paths[-1].suffix.lower() in (".gpkg", ".csv"):
        raise HsiRvmError("Only a raster records what it was made from. Leave out --skip-existing.")
    opened = open_cube(cube, **{key: settings[key] for key in _OPENING if key in settings})
    wanted = origin_tags(model, opened, settings)
    made = (open_raster(path, labels=True).tags for path in paths if path.exists())
    return [all(tags.get(key) == wanted[key] for key in ("model", "inputs")) for tags in made]


def map_each(
    product: str,
    cubes: Sequence[str],
    model: str,
    output: Path | None,
    skip_existing: bool,
    overwrite: bool,
    progress: Progress,
    **settings: Any,
) -> Iterator[Done]:
    """`product` is "classes" or "values". A cube that fails does not stop the rest."""
    fitted, model_files = as_model(model)
    check_kind(fitted, product == "values")
    command = predict if fitted.outputs else classify
    extras = {key: path for key in _EXTRAS if (path := settings.pop(key, None))}
    plans = [_outputs(cube, output, extras, product, len(cubes) > 1) for cube in cubes]
    everything = [path for plan in plans for path in plan.values()]
    check_outputs(everything, [*map(Path, cubes), *model_files], overwrite=True)

    def one(number: int, cube: str, plan: dict[str, Any]) -> Done:
        paths, replace = list(plan.values()), overwrite
        if skip_existing and (ours := _finished(cube, fitted, paths, settings)):
            if all(ours) and len(ours) == len(paths):
                log.warning("%s: already classified.", cube)
                return Done(cube, [])
            if not (all(ours) or overwrite):
                raise HsiRvmError(
                    f"{paths[-1]} was made from another model, cube or settings. "
                    "Add --overwrite to make it again, or choose another output."
                )
            replace = True

        def step(what: str, share: float) -> None:
            progress(f"{what} {number} of {len(cubes)}", share)

        result = command(cube, fitted, overwrite=replace, progress=step, **plan, **settings)
        return Done(cube, paths, result.summary)

    for number, (cube, plan) in enumerate(zip(cubes, plans, strict=True), 1):
        try:
            done = one(number, cube, plan)
        except Exception as error:  # even a fault of our own costs only this cube
            done = Done(cube, [], error=error)
        yield done

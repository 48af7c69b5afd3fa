"""Classifying many cubes, each to its own files."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hsi_rvm.classification.run import classify
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.formats import locate
from hsi_rvm.io.outputs import check_outputs
from hsi_rvm.io.writers import WRITERS
from hsi_rvm.model.store import load_model
from hsi_rvm.progress import Progress

log = logging.getLogger(__name__)


class Report(NamedTuple):
    cube: str
    written: list[Path]
    error: Exception | None = None


def _outputs(cube: str, output: Path | None, extras: dict[str, Path], many: bool) -> dict[str, Any]:
    stem = Path(cube).stem
    with suppress(HsiRvmError):  # a missing cube fails in its turn
        path, variable = locate(cube)
        stem = path.stem + (f"_{Path(variable).name}" if variable else "")
    folder = output or Path()
    if many:
        if folder.suffix.lower() in WRITERS and not folder.is_dir():
            raise HsiRvmError(f"With several cubes, -o must name a folder, not {folder}.")
        extras = {key: folder / f"{stem}_{path.name}" for key, path in extras.items()}
    in_folder = many or folder.is_dir() or not folder.suffix
    return extras | {"output": folder / f"{stem}_classes.tif" if in_folder else folder}


def classify_each(
    cubes: Sequence[str],
    model: str,
    output: Path | None,
    probabilities: Path | None,
    confidence: Path | None,
    skip_existing: bool,
    overwrite: bool,
    progress: Progress,
    **settings: Any,
) -> Iterator[Report]:
    """One report a cube. A cube that fails does not stop the rest."""
    load_model(model)  # a bad model is one error, not one for every cube
    named = {"probabilities": probabilities, "confidence": confidence}
    extras = {key: path for key, path in named.items() if path}
    plans = [_outputs(cube, output, extras, len(cubes) > 1) for cube in cubes]
    everything = [path for plan in plans for path in plan.values()]
    check_outputs(everything, map(Path, cubes), overwrite=True)
    for number, (cube, plan) in enumerate(zip(cubes, plans, strict=True), 1):
        if skip_existing and all(path.exists() for path in plan.values()):
            log.warning("%s: already classified.", cube)
            continue

        def step(what: str, share: float, number: int = number) -> None:
            progress(f"{what} {number} of {len(cubes)}", share)

        try:
            classify(cube, model, overwrite=overwrite, progress=step, **plan, **settings)
        except (HsiRvmError, OSError) as error:
            yield Report(cube, [], error)
        else:
            yield Report(cube, list(plan.values()))

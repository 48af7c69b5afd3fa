"""Applying a model to a whole cube."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.formats import open_cube
from hsi_rvm.io.cubes.libraries import is_samples, table_cube
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.outputs.formats import check_format
from hsi_rvm.io.outputs.product import into
from hsi_rvm.io.outputs.staging import check_outputs, staged
from hsi_rvm.io.sources import Source
from hsi_rvm.limits import DEFAULT_MEGABYTES
from hsi_rvm.model.model import Model
from hsi_rvm.model.store import as_model
from hsi_rvm.progress import Progress, silent
from hsi_rvm.workflows.classify.blocks import Job, products_of
from hsi_rvm.workflows.classify.job import Outputs, run_job
from hsi_rvm.workflows.classify.matching import match_cube
from hsi_rvm.workflows.classify.provenance import Summary, correction_tags, origin_tags
from hsi_rvm.workflows.classify.results import Classified, Predicted
from hsi_rvm.workflows.classify.tables import write_rows
from hsi_rvm.workflows.classify.workers import Resources

PathLike = str | os.PathLike[str]


class _Mapped(NamedTuple):
    model: Model
    summary: Summary
    grid: Grid
    arrays: dict[str, Array]  # bands come last, and a single one has no axis


def check_kind(model: Model, of_values: bool) -> None:
    if model.outputs and not of_values:
        names = ", ".join(model.outputs)
        raise HsiRvmError(
            f"The model maps amounts ({names:.200}), not classes. Use `hsi-rvm predict`."
        )
    if of_values and not model.outputs:
        raise HsiRvmError(
            "The model maps classes. Use `hsi-rvm classify`, or train with --target or --fractions."
        )


def _apply(
    cube: Source,
    model: Model | PathLike,
    asked: dict[str, PathLike | bool],
    min_confidence: float,
    min_area: int,
    /,
    *,
    layer: Source | Sequence[Source] = (),
    mask: Source | None = None,
    nodata: float | None = None,
    white: Source | None = None,
    dark: Source | None = None,
    keep_clouds: bool = False,
    gain: float | None = None,
    align: bool = True,
    force: bool = False,
    jobs: int | None = None,
    memory: int = DEFAULT_MEGABYTES,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> _Mapped:
    """`asked` has a file, or True for an array, for each product. The map comes last."""
    fitted, model_files = as_model(model)
    check_kind(fitted, "values" in asked)
    cube = table_cube(cube) if is_samples(cube) and fitted.sensor.count > 1 else cube
    opened = open_cube(
        cube, white=white, dark=dark, keep_clouds=keep_clouds, nodata=nodata, mask=mask, layer=layer
    )
    grid, products = opened.grid, products_of(fitted)
    if grid.records and min_area > 1:
        raise HsiRvmError(f"{opened.name} is a table, and has no patches. Leave out --min-area.")
    files = {name: Path(to) for name, to in asked.items() if to and not isinstance(to, bool)}
    for name, path in files.items():
        check_format(path, grid, products[name])
    check_outputs(list(files.values()), [*opened.files, *model_files], overwrite)
    with single_threaded_blas():
        matched = match_cube(fitted, opened, gain, align, force)
    settings = {
        "min_confidence": min_confidence,
        "min_area": min_area,
        "nodata": nodata,
        "gain": gain,
        "align": align,
    }
    tags = origin_tags(fitted, opened, settings) | correction_tags(matched) if files else {}
    # A table is small, and its file also says how sure each row is.
    wanted = tuple(
        name for name in asked if asked[name] or (grid.records and name != "probabilities")
    )
    kept = {
        name: products[name].blank(grid.shape)
        for name in wanted
        if grid.records or name not in files
    }
    with staged(list(files.values())) as paths:
        drafts = dict(zip(files, paths, strict=True))
        sinks = [(name, into(array)) for name, array in kept.items()]
        totals = run_job(
            Job(matched.model, matched.source, wanted, min_confidence),
            Outputs({} if grid.records else drafts, sinks, tags, min_area),
            Resources(jobs, memory, scheduler),
            progress,
        )
        arrays = {name: array.transpose(1, 2, 0) for name, array in kept.items()}
        if records := grid.records:
            arrays = {
                name: a.reshape(-1, a.shape[2])[: records.count] for name, a in arrays.items()
            }
            main, sureness, *_ = products.values()
            for name, draft in drafts.items():
                write_rows(
                    draft,
                    records,
                    (main, sureness) if name == main.name else [products[name]],
                    arrays,
                )
    arrays = {name: a[..., 0] if a.shape[-1] == 1 else a for name, a in arrays.items()}
    return _Mapped(fitted, Summary.of(matched, *totals), grid, arrays)


def classify(
    cube: Source,
    model: Model | PathLike = "run",
    output: PathLike | None = None,
    *,
    probabilities: PathLike | bool = False,
    confidence: PathLike | bool = False,
    min_confidence: float = 0.0,
    min_area: int = 0,
    **options: Any,
) -> Classified:
    """Classify a file, a `Cube`, or an array of (rows, cols, bands) or (samples, bands).

    The map goes to `output`, or is returned if that is None. `probabilities` and `confidence` are
    each a file to write, or True to return the array. The rest are `hsi-rvm classify`'s options.
    """
    if not 0 <= min_confidence <= 1:
        raise HsiRvmError(f"min_confidence is {min_confidence}. It must lie from 0 to 1.")
    if not (min_area >= 0 and min_area % 1 == 0):
        raise HsiRvmError(f"min_area is {min_area}. It must be a whole number of pixels.")
    asked = {"probabilities": probabilities, "confidence": confidence, "classes": output or True}
    fitted, summary, grid, arrays = _apply(
        cube, model, asked, min_confidence, int(min_area), **options
    )
    return Classified(fitted.legend, summary, grid, **arrays)


def predict(
    cube: Source,
    model: Model | PathLike = "run",
    output: PathLike | None = None,
    *,
    uncertainty: PathLike | bool = False,
    **options: Any,
) -> Predicted:
    """As `classify`, for a model of quantities or fractions.

    `uncertainty` is a file for the standard deviation of each value, or True to return it.
    """
    asked = {"uncertainty": uncertainty, "values": output or True}
    fitted, summary, grid, arrays = _apply(cube, model, asked, 0.0, 0, **options)
    return Predicted(fitted.outputs, summary, grid, **arrays)

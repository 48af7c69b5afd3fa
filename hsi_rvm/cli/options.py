"""Options that several commands share, and how failures are worded."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from hsi_rvm.errors import HsiRvmError

Command = TypeVar("Command", bound=Callable[..., Any])
FAILURES = (HsiRvmError, OSError, MemoryError)
PATH = click.Path(path_type=Path)


def explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Lower --jobs, or use fewer labels."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and your permissions."
    return str(error)


def _set_level(ctx: click.Context, option: click.Parameter, given: bool) -> None:
    if given:
        ctx.meta["verbosity"] = option.name


def verbosity(command: Command) -> Command:
    for flags, text in (
        (("-v", "--verbose"), "Say more about the work."),
        (("-q", "--quiet"), "No progress or warnings."),
    ):
        flag = click.option(
            *flags, is_flag=True, expose_value=False, callback=_set_level, help=text
        )
        command = flag(command)
    return command


overwrite = click.option("--overwrite", is_flag=True, help="Replace earlier outputs.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
jobs = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Threads. [default: all cores]"
)
seed = click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="Seed of random draws. [default: 0]"
)
model = click.option(
    "--model", default="run", metavar="DIR|FILE", show_default=True, help="The trained model."
)
label_field = click.option(
    "--label-field", metavar="NAME", help="The class field of vector labels."
)
mask = click.option(
    "--mask", metavar="FILE", help="A raster that is 0 where pixels are to be left out."
)
nodata = click.option("--nodata", type=float, help="The stored value that means no data.")
gain = click.option(
    "--gain",
    type=click.FloatRange(0, 1e30, min_open=True),
    metavar="FACTOR",
    help="Multiply the cube by this to reach the model's units, and skip the check of units.",
)
preset = click.option(
    "--preset",
    type=click.Choice(["auto", "spectral", "paper"], case_sensitive=False),
    help="The pipeline. [default: auto]",
)

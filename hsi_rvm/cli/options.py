"""Options that several commands share, and how failures are worded."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from hsi_rvm.errors import HsiRvmError

Command = TypeVar("Command", bound=Callable[..., Any])
FAILURES = (HsiRvmError, OSError, MemoryError)
PATH = click.Path(path_type=Path)


def explain(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Lower --jobs, or use fewer labels."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and your permissions."
    if isinstance(error, FAILURES):
        return str(error)
    cause = f"{type(error).__name__}: {error!s:.200}"
    return f"hsi-rvm failed unexpectedly ({cause}). Please report it with -v."


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the user typed, so that the rest do not override a config."""
    source = click.get_current_context().get_parameter_source
    return {
        name: value for name, value in arguments.items() if source(name) != ParameterSource.DEFAULT
    }


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one, in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def output(metavar: str, text: str, required: bool = False) -> Callable[[Command], Command]:
    return click.option("-o", "--output", type=PATH, metavar=metavar, help=text, required=required)


def _pairs(_ctx: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    if not all(old and new for old, _, new in pairs):
        raise click.BadParameter("write it as OLD=NEW.")
    new_names = {old: new for old, _, new in pairs}
    for old, _, new in pairs:
        if new_names[old] != new:
            raise click.BadParameter(f"'{old}' is given two new names. Keep one.")
    return new_names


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
label_field = click.option("--label-field", metavar="NAME", help="The class field of the labels.")
mask = click.option(
    "--mask", metavar="FILE", help="Polygons to keep, or a raster that is 0 elsewhere."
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
config = click.option("--config", type=PATH, metavar="FILE", help="A TOML file. Flags win over it.")
group_field = click.option(
    "--group-field", metavar="NAME", help="The field that names independent groups, such as plots."
)
rename = click.option(
    "--rename",
    multiple=True,
    metavar="OLD=NEW",
    callback=_pairs,
    help="Rename a class, or name an id. Classes of one name merge.",
)
min_cover = click.option(
    "--min-cover",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="A polygon labels the pixels of which it covers more. [default: 0.5]",
)
no_align = click.option(
    "--no-align",
    "align",
    flag_value=False,
    default=True,
    help="Leave each cube's radiometry as it is.",
)
force = click.option(
    "--force", is_flag=True, help="Map even a cube that the model does not recognise."
)
keep_clouds = click.option(
    "--keep-clouds", is_flag=True, help="Do not mask by the product's cloud flags."
)
white = click.option("--white", metavar="FILE", help="A lab scan's white reference.")
dark = click.option("--dark", metavar="FILE", help="A lab scan's dark reference.")


layer = click.option(
    "--layer",
    multiple=True,
    metavar="RASTER",
    help="Another raster, such as height. May be repeated.",
)
page = click.option(
    "--page", type=PATH, metavar="FILE.html", help="Also write a page to label the points on."
)

cube_options = together(layer, mask, nodata, white, dark, keep_clouds)
matching_options = together(gain, no_align, force)

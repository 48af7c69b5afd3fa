"""What `classify` and `predict` share."""

from dataclasses import asdict
from typing import Any

import click

from hsi_rvm.cli import options
from hsi_rvm.limits import DEFAULT_MEGABYTES

_memory = click.option(
    "--memory",
    type=click.IntRange(1),
    default=DEFAULT_MEGABYTES,
    metavar="MB",
    show_default=True,
    help="Memory to stay within.",
)
_scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the blocks on this Dask cluster."
)
_skip = click.option(
    "--skip-existing", is_flag=True, help="Pass over cubes that this model has mapped."
)

cubes = click.argument("cubes", nargs=-1, required=True, metavar="CUBE...")
batch_options = options.together(
    options.cube_options, options.matching_options, options.jobs, _memory, _scheduler, _skip,
    options.as_json, options.overwrite, options.verbosity,
)  # fmt: skip


def run_batch(product: str, as_json: bool, **arguments: Any) -> None:
    from hsi_rvm.cli import console
    from hsi_rvm.workflows.classify.batch import map_each

    cubes, entries = arguments["cubes"], []
    with console.reporting() as progress:
        for cube, written, summary, error in map_each(product, progress=progress, **arguments):
            if error and len(cubes) == 1:
                raise error
            entry = {"cube": cube, "written": list(map(str, written))}
            entries.append(entry | (asdict(summary) if summary else {}))
            if error:
                entries[-1]["error"] = options.explain(error)
                click.echo(f"Error in {cube}: {entries[-1]['error']}", err=True)
            for path in [] if as_json else written:
                click.echo(path)
            if summary:
                console.say(f"{cube}: {summary}")
    if as_json:
        console.print_json(entries)
    if failures := sum("error" in entry for entry in entries):
        raise click.ClickException(f"{failures} of {len(cubes)} cubes failed.")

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
_novelty = click.option(
    "--novelty", type=options.PATH, metavar="FILE", help="Write how unlike the labels a pixel is."
)
_max_novelty = click.option(
    "--max-novelty",
    type=click.FloatRange(0, min_open=True),
    metavar="X",
    help="Leave more novel pixels unmapped; inf maps all. [default: the model's, usually 3]",
)
_skip = click.option(
    "--skip-existing", is_flag=True, help="Pass over cubes that this model has mapped."
)

cubes = click.argument("cubes", nargs=-1, required=True, metavar="CUBE...")
batch_options = options.together(
    _novelty, _max_novelty, options.cube_options, options.matching_options, options.jobs, _memory,
    _scheduler, _skip, options.as_json, options.overwrite, options.verbosity,
)  # fmt: skip


def run_batch(command: str, as_json: bool, **arguments: Any) -> None:
    from hsi_rvm.cli import console
    from hsi_rvm.workflows.classify.batch import COMMANDS, map_each

    cubes = arguments["cubes"]
    entries = []
    with console.reporting() as progress:
        for done in map_each(COMMANDS[command], progress=progress, **arguments):
            if done.error and len(cubes) == 1:
                raise done.error
            entry: dict[str, Any] = {"cube": done.cube, "written": list(map(str, done.written))}
            if not as_json:
                console.print_paths(*done.written)
            if done.summary:
                entry |= asdict(done.summary)
                console.say(f"{done.cube}: {done.summary}")
            if done.error:
                entry["error"] = options.explain(done.error)
                click.echo(f"Error in {done.cube}: {entry['error']}", err=True)
            entries.append(entry)
    if as_json:
        console.print_json(entries)
    failures = sum("error" in entry for entry in entries)
    if failures:
        raise click.ClickException(f"{failures} of {len(cubes)} cubes failed.")

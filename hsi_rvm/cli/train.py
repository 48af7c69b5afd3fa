"""`hsi-rvm train`"""

from pathlib import Path
from typing import Any

import click

from hsi_rvm.cli import options


def run_training(default_output: Path, as_json: bool, **arguments: Any) -> None:
    from hsi_rvm.cli import console
    from hsi_rvm.config_file import names_output
    from hsi_rvm.workflows.train.api import train

    uses_default = not arguments.get("output") and not names_output(arguments.get("config"))
    if uses_default:
        arguments["output"] = default_output
    with console.reporting() as progress:
        run = train(progress=progress, **arguments)
    if as_json:
        console.print_json(run.metrics)
    else:
        console.print_report(run.report)
        folder = default_output if uses_default else run.folder
        click.echo(f"\nWrote {folder}: start with report.html.")


@click.command()
@click.argument("cube", required=False, metavar="[CUBE|LIBRARY]")
@click.option("--labels", multiple=True, metavar="FILE", help="Training labels. May be repeated.")
@options.label_field
@click.option(
    "--target",
    multiple=True,
    metavar="FIELD",
    help="Learn this quantity, in place of classes. May be repeated.",
)
@click.option("--fractions", is_flag=True, help="Learn the share of each class in a pixel.")
@options.group_field
@click.option("--test-labels", multiple=True, metavar="FILE", help="Labels to test on.")
@options.rename
@options.min_cover
@options.config
@options.preset
@click.option(
    "--no-validate", "validate", flag_value=False, default=True, help="Skip the cross-validation."
)
@click.option("--compare", is_flag=True, help="Also test the usual methods, on the same folds.")
@options.no_align
@options.seed
@options.cube_options
@options.output("DIR", "[default: run]")
@options.jobs
@options.as_json
@options.overwrite
@options.verbosity
def train(**arguments: Any) -> None:
    """Train a model on a cube and its labels, or on a library. Measure it, and map the cube."""
    run_training(Path("run"), arguments.pop("as_json"), **options.given(arguments))

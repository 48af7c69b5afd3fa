"""`hsi-rvm suggest`"""

from typing import Any

import click

from hsi_rvm.cli import options


@click.command()
@click.argument("cube")
@options.model
@click.option("-n", type=int, default=20, show_default=True, help="How many pixels.")
@options.output("FILE", "A .gpkg or .csv file.", required=True)
@options.page
@click.option(
    "--labels", multiple=True, metavar="FILE", help="Labels so far, never to be suggested."
)
@options.label_field
@options.cube_options
@options.matching_options
@options.seed
@options.jobs
@options.overwrite
@options.verbosity
def suggest(**arguments: Any) -> None:
    """Find the most useful pixels to label next.

    Fill in the 'class' field of the points, then give them to train as another --labels.
    """
    from hsi_rvm.cli import console
    from hsi_rvm.workflows.suggest import suggest

    with console.reporting() as progress:
        progress("Searching", 0)
        suggest(**options.given(arguments))
    console.print_paths(arguments["output"], arguments["page"])

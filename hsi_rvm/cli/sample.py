"""`hsi-rvm sample`"""

from typing import Any

import click

from hsi_rvm.cli import options


@click.command()
@click.argument("class_map", metavar="MAP")
@click.option("-n", type=int, default=500, show_default=True, help="How many points.")
@options.output("FILE", "A .gpkg or .csv file.", required=True)
@options.page
@click.option("--cube", metavar="FILE", help="The map's cube, for --page.")
@options.seed
@options.overwrite
@options.verbosity
def sample(**arguments: Any) -> None:
    """Draw random points from each class of a map, to measure its accuracy and areas.

    Fill in the 'class' field of the points, then give them to evaluate as --labels.
    """
    from hsi_rvm.cli import console
    from hsi_rvm.workflows.sample import sample

    with console.reporting():
        sample(**options.given(arguments))
    console.print_paths(arguments["output"], arguments["page"])

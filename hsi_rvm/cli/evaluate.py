"""`hsi-rvm evaluate`"""

from typing import Any

import click

from hsi_rvm.cli import options


@click.command()
@click.argument("class_map", metavar="MAP")
@click.option(
    "--labels", required=True, multiple=True, metavar="FILE", help="The reference. May be repeated."
)
@options.label_field
@options.group_field
@click.option(
    "--train-labels",
    multiple=True,
    metavar="FILE",
    help="Leave these out, and count test pixels beside them. May be repeated.",
)
@click.option("--confidence", metavar="FILE", help="The map's confidence, to test its calibration.")
@click.option(
    "--cube", metavar="FILE", help="The map's cube, for the report's pictures and spectra."
)
@options.rename
@click.option("--match-ids", is_flag=True, help="Pair classes by id, whatever their names.")
@options.min_cover
@options.config
@options.output("DIR", "Write report.html and the tables.")
@options.as_json
@options.overwrite
@options.verbosity
def evaluate(as_json: bool, **arguments: Any) -> None:
    """Measure a map's accuracy on reference labels."""
    from hsi_rvm.cli import console
    from hsi_rvm.workflows.evaluate import assess_map

    with console.reporting():
        report = assess_map(**arguments)
    if as_json:
        console.print_json(report.metrics())
    else:
        console.print_report(report)

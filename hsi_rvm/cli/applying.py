"""The commands that use a model or a map."""

from pathlib import Path
from typing import Any

import click

from hsi_rvm.cli import options
from hsi_rvm.limits import DEFAULT_MEGABYTES


@click.command()
@click.argument("cubes", nargs=-1, required=True, metavar="CUBE...")
@options.model
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    metavar="MAP|DIR",
    help="A .tif, .hdr, .mat or .png file, or a folder. [default: <cube>_classes.tif]",
)
@click.option(
    "--probabilities", type=options.PATH, metavar="FILE", help="Write a band for each class."
)
@click.option(
    "--confidence", type=options.PATH, metavar="FILE", help="Write how likely the map is right."
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Leave less sure pixels unclassified.",
)
@options.mask
@options.nodata
@options.gain
@options.jobs
@click.option(
    "--memory",
    type=click.IntRange(1),
    default=DEFAULT_MEGABYTES,
    metavar="MB",
    show_default=True,
    help="Memory to stay within.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run the blocks on this Dask cluster.")
@click.option("--skip-existing", is_flag=True, help="Pass over cubes whose outputs are finished.")
@options.overwrite
@options.verbosity
def classify(**arguments: Any) -> None:
    """Map one or more cubes with a trained model.

    With several cubes, the names given to --probabilities and --confidence become endings:
    <cube>_<name> in the output folder.
    """
    from hsi_rvm.classification.batch import classify_each
    from hsi_rvm.cli import console

    failures = 0
    with console.reporting() as progress:
        for cube, written, error in classify_each(progress=progress, **arguments):
            if error and len(arguments["cubes"]) == 1:
                raise error
            if error:
                failures += 1
                click.echo(f"Error in {cube}: {options.explain(error)}", err=True)
            for path in written:
                click.echo(path)
    if failures:
        raise click.ClickException(f"{failures} of {len(arguments['cubes'])} cubes failed.")


@click.command()
@click.argument("class_map", metavar="MAP")
@click.option("--labels", required=True, metavar="FILE", help="The reference labels.")
@options.label_field
@click.option(
    "--train-labels", metavar="FILE", help="Leave these out, and count test pixels beside them."
)
@click.option("--confidence", metavar="FILE", help="The map's confidence, to test its calibration.")
@click.option(
    "--cube", metavar="FILE", help="The map's cube, for the report's pictures and spectra."
)
@click.option(
    "-o", "--output", type=options.PATH, metavar="DIR", help="Write report.html and the tables."
)
@options.as_json
@options.overwrite
@options.verbosity
def evaluate(as_json: bool, **arguments: Any) -> None:
    """Measure a map's accuracy on reference labels."""
    from hsi_rvm import evaluation
    from hsi_rvm.cli import console

    with console.reporting():
        metrics = evaluation.evaluate(**arguments)
    (console.print_json if as_json else console.print_metrics)(metrics)


@click.command()
@click.argument("cube")
@options.model
@click.option("-n", type=int, default=20, show_default=True, help="How many pixels.")
@click.option(
    "-o", "--output", required=True, type=options.PATH, metavar="FILE", help="A .gpkg or .csv file."
)
@click.option(
    "--labels", multiple=True, metavar="FILE", help="Labels so far, never to be suggested."
)
@options.label_field
@options.mask
@options.nodata
@options.gain
@options.seed
@options.jobs
@options.overwrite
@options.verbosity
def suggest(output: Path, seed: int | None, **arguments: Any) -> None:
    """Find the most useful pixels to label next.

    Fill in the 'class' field of the points, then give them to train as another --labels.
    """
    from hsi_rvm import suggestion
    from hsi_rvm.cli import console

    with console.reporting() as progress:
        progress("Searching", 0)
        suggestion.suggest(output=output, seed=seed or 0, **arguments)
    click.echo(output)


@click.command()
@click.argument("file", metavar="CUBE|LABELS|MODEL")
@options.as_json
@options.verbosity
def info(file: str, as_json: bool) -> None:
    """Show what is understood of a cube, a label file or a model."""
    from hsi_rvm.cli import console
    from hsi_rvm.description import describe

    with console.reporting():
        facts = describe(file)
    (console.print_json if as_json else console.print_facts)(facts)


COMMANDS = [classify, evaluate, suggest, info]

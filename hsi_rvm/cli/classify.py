"""`hsi-rvm classify`"""

from typing import Any

import click

from hsi_rvm.cli import batch, options


@click.command()
@batch.cubes
@options.model
@options.output(
    "MAP|DIR",
    "A .tif, .hdr, .mat or .png map, .gpkg polygons, or a folder. [default: <cube>_classes.tif]",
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
@click.option(
    "--min-area",
    type=click.IntRange(0),
    default=0,
    metavar="PIXELS",
    help="Merge smaller patches into their largest neighbour.",
)
@batch.batch_options
def classify(**arguments: Any) -> None:
    """Map the classes of cubes, or of tables of spectra, with a trained model.

    With several cubes, the names given to --probabilities, --confidence and --novelty become
    endings: <cube>_<name> in the output folder.
    """
    batch.run_batch("classify", **arguments)

"""`hsi-rvm predict`"""

from typing import Any

import click

from hsi_rvm.cli import batch, options


@click.command()
@batch.cubes
@options.model
@options.output("FILE|DIR", "A .tif, .hdr or .mat file, or a folder. [default: <cube>_values.tif]")
@click.option(
    "--uncertainty",
    type=options.PATH,
    metavar="FILE",
    help="Write each value's standard deviation.",
)
@batch.batch_options
def predict(**arguments: Any) -> None:
    """Map quantities or fractions, with a model from `train --target` or `--fractions`."""
    batch.run_batch("predict", **arguments)

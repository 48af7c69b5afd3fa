"""Time hsi-rvm and its peers in one run, and print Markdown. Needs the `bench` extra.

With no PARTS, all run. Those on large cubes write up to 7 GB under --scratch.
"""

import logging
import tempfile
import warnings
from pathlib import Path

import click

from scripts.benchmarks import (
    speed_of_commands,
    speed_of_cubes,
    speed_of_learning,
    speed_of_library,
    speed_of_products,
)

PARTS = {
    "kernel": speed_of_learning.kernel,
    "peak": speed_of_learning.peak,
    "rvm": speed_of_learning.rvm,
    "scaling": speed_of_learning.scaling,
    "training": speed_of_learning.training,
    "startup": speed_of_cubes.startup,
    "classify": speed_of_cubes.classifying,
    "commands": speed_of_commands.commands,
    "readers": speed_of_cubes.readers,
    "products": speed_of_products.products,
    "library": speed_of_library.library,
    "memory": speed_of_cubes.memory,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--data", type=click.Path(exists=True, path_type=Path), help="See docs/benchmarks.md."
)
@click.option("--scratch", type=click.Path(exists=True), help="[default: the temporary folder]")
def main(parts, data, scratch):
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            print(f"## {part}\n\n{PARTS[part](data, Path(folder))}", flush=True)


if __name__ == "__main__":
    main()

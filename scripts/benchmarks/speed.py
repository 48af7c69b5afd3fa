"""Time hsi-rvm and its peers in one run, and print Markdown. Needs the `bench` extra.

With no PARTS, all run. `classify`, `readers` and `memory` write up to 7 GB under --scratch.
"""

import logging
import tempfile
import warnings
from pathlib import Path

import bench_commands
import bench_cubes
import bench_learning
import bench_products
import click

PARTS = {
    "kernel": bench_learning.kernel,
    "peak": bench_learning.peak,
    "rvm": bench_learning.rvm,
    "scaling": bench_learning.scaling,
    "training": bench_learning.training,
    "startup": bench_cubes.startup,
    "classify": bench_cubes.classifying,
    "commands": bench_commands.commands,
    "readers": bench_cubes.readers,
    "products": bench_products.products,
    "memory": bench_cubes.memory,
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

"""The commands that train."""

from pathlib import Path
from typing import Any

import click

from hsi_rvm.cli import options

_DEMO_CONFIG = Path(__file__).parents[1] / "data" / "indian_pines" / "demo.toml"


def _train(default_output: Path, as_json: bool, **arguments: Any) -> None:
    from hsi_rvm.cli import console
    from hsi_rvm.training.run import train

    with console.reporting() as progress:
        run = train(default_output=default_output, progress=progress, **arguments)
    if as_json:
        console.print_json(run.metrics)
    else:
        console.print_metrics(run.metrics)
        click.echo(f"\nWrote {run.folder}: start with report.html.")


@click.command()
@click.option("-o", "--output", type=options.PATH, metavar="DIR", help="[default: demo]")
@options.preset
@options.seed
@options.as_json
@options.overwrite
@options.verbosity
def demo(**arguments: Any) -> None:
    """Train on 10% of the bundled Indian Pines labels, and test on the rest."""
    _train(Path("demo"), config=_DEMO_CONFIG, **arguments)


@click.command()
@click.argument("cube", required=False)
@click.option("--labels", multiple=True, metavar="FILE", help="Training labels. May be repeated.")
@options.label_field
@click.option("--test-labels", multiple=True, metavar="FILE", help="Labels to test on.")
@click.option("--config", type=options.PATH, metavar="FILE", help="A TOML file. Flags win over it.")
@options.preset
@click.option("--no-validate", is_flag=True, help="Skip the cross-validation.")
@options.seed
@options.mask
@options.nodata
@click.option("-o", "--output", type=options.PATH, metavar="DIR", help="[default: run]")
@options.jobs
@options.as_json
@options.overwrite
@options.verbosity
def train(labels: tuple[str], test_labels: tuple[str], no_validate: bool, **arguments: Any) -> None:
    """Train a model on a cube and its labels, measure its accuracy, and map the cube."""
    arguments |= {"labels": labels or None, "test_labels": test_labels or None}
    _train(Path("run"), validate=False if no_validate else None, **arguments)

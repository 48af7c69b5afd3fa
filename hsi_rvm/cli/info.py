"""`hsi-rvm info`"""

import click

from hsi_rvm.cli import options


@click.command()
@click.argument("file", metavar="CUBE|LABELS|MODEL")
@options.as_json
@options.verbosity
def info(file: str, as_json: bool) -> None:
    """Show what is understood of a cube, a label file or a model."""
    from hsi_rvm.cli import console
    from hsi_rvm.workflows.info import info

    with console.reporting():
        facts = info(file)
    if as_json:
        console.print_json(facts)
    else:
        console.print_facts(facts)

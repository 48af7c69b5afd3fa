"""The `hsi-rvm` command, and how it ends."""

import gc
import io
import signal
import sys
from collections import Counter
from typing import Any

import click

from hsi_rvm.cli import classify, demo, evaluate, info, predict, sample, suggest, train
from hsi_rvm.cli.options import FAILURES, explain
from hsi_rvm.errors import ConfigError
from hsi_rvm.version import __version__


def _refuse_repeats(command: click.Command, ctx: click.Context, arguments: list[str]) -> None:
    """Of an option that takes one value, click would keep the last and drop the rest."""
    _, _, order = command.make_parser(ctx).parse_args(list(arguments))
    for option, count in Counter(order).items():
        takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if takes_one and count > 1:
            flag = max(option.opts, key=len)
            raise click.UsageError(f"{flag} is given {count} times, but takes one value. Keep one.")


class _Commands(click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:  # as when a shell completes a line
            _refuse_repeats(command, click.Context(command, ctx, name), arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except ConfigError as error:
            raise click.UsageError(str(error)) from error
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            if not isinstance(error, FAILURES) and ctx.meta.get("verbosity") == "verbose":
                raise
            raise click.ClickException(explain(error)) from error


@click.group(
    cls=_Commands,
    commands=[
        demo.demo,
        train.train,
        classify.classify,
        predict.predict,
        sample.sample,
        evaluate.evaluate,
        suggest.suggest,
        info.info,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def cli() -> None:
    """Turn a hyperspectral cube and a few labelled pixels into a class map."""


def main() -> None:
    # Leaving by an exception lets unfinished outputs be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # class names may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="replace")
    # Importing numba and SciPy makes a great many objects that are never garbage.
    gc.set_threshold(100_000)
    try:
        cli(prog_name="hsi-rvm")
    finally:
        gc.freeze()  # so that Python does not sweep them all as it exits

"""Results on stdout; progress and logs on stderr."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from hsi_rvm.progress import Progress, silent

if TYPE_CHECKING:
    from hsi_rvm.report.content import Report

_LEVELS = {"quiet": logging.ERROR, None: logging.WARNING, "verbose": logging.INFO}


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up now: the progress bar replaces it


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    from rich import console, progress

    columns = *progress.Progress.get_default_columns()[:3], progress.TimeElapsedColumn()
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        row = bar.add_task("Starting", total=None)

        def update(what: str, share: float) -> None:
            bar.update(row, description=what, total=1.001, completed=share)  # at 1 its clock stops

        yield update


@contextmanager
def reporting() -> Iterator[Progress]:
    """Show logs, and on a terminal a progress bar, while the work runs."""
    verbosity = click.get_current_context().meta.get("verbosity")
    log = logging.getLogger("hsi_rvm")
    log.handlers = [_Stderr()]
    log.setLevel(_LEVELS[verbosity])
    if verbosity == "quiet":
        yield silent
    elif sys.stderr.isatty():
        with _progress_bar() as update:
            yield update
    else:
        yield lambda what, share: log.info("%s: %.0f%%", what, 100 * share)


def say(text: str) -> None:
    """A line on stderr, unless the user asked for quiet."""
    logging.getLogger("hsi_rvm").warning("%s", text)


def print_paths(*paths: object) -> None:
    for path in filter(None, paths):
        click.echo(path)


def print_json(facts: Any) -> None:
    click.echo(json.dumps(facts, indent=2))


def _print_table(headings: list[str], rows: list[list[str]], name_column: int = 1) -> None:
    from rich import box, console, table

    drawn = table.Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 1, 0, 0))
    for number, heading in enumerate(headings):
        drawn.add_column(heading, justify="left" if number == name_column else "right")
    for row in rows:
        drawn.add_row(*row)
    width = None if sys.stdout.isatty() else 200
    console.Console(markup=False, emoji=False, highlight=False, width=width).print(drawn)


def _print_pairs(pairs: dict[str, str]) -> None:
    width = max(map(len, pairs))
    for title, text in pairs.items():
        click.echo(f"{title:{width}}  {text}")


def print_report(report: "Report") -> None:
    columns = report.terminal_columns()
    if columns:
        rows = zip(*columns.values(), strict=True)
        _print_table(list(columns), list(map(list, rows)))
    _print_pairs(report.headline() | report.details())
    compared = report.comparison_rows()
    if compared:
        _print_table(list(compared[0]), [list(row.values()) for row in compared], name_column=0)


def _text(value: Any) -> str:
    if isinstance(value, dict):
        entries = [f"{key or '(empty)'}: {_text(each)}" for key, each in value.items()]
        return "; ".join(entries) or "none"
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, float):
        return f"{value:.10g}"
    return "none" if value is None else str(value)


def print_facts(facts: dict[str, Any]) -> None:
    facts = dict(facts)
    classes = facts.pop("classes", [])
    fields = facts.pop("fields", {})
    facts |= facts.pop("origin", {})
    facts.pop("label_digests", None)
    centres = list(filter(None, facts.get("wavelengths_nm") or ()))
    if centres:
        facts["wavelengths_nm"] = f"{min(centres):g} to {max(centres):g}"
    if "stages" in facts:
        facts["stages"] = " -> ".join(facts["stages"])
    pairs = {key.replace("_", " "): _text(value) for key, value in facts.items()}
    pairs |= {f"field {name}": _text(counts) for name, counts in fields.items()}
    _print_pairs(pairs)
    if classes:
        _print_table(list(classes[0]), [list(map(str, entry.values())) for entry in classes])

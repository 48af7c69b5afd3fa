"""The files that describe a map and its accuracy."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hsi_rvm.assess.metrics import Confusion
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.io.table import write_csv
from hsi_rvm.legend import Legend
from hsi_rvm.report.overview import Overview, Spectra
from hsi_rvm.report.tables import CONFUSION_CORNER, details, headline

REPORT_FILES = (
    "metrics.json", "summary.csv", "per_class.csv", "per_output.csv", "confusion.csv", "map.png",
    "report.html",
)  # fmt: skip
_FIRST_COLUMNS = (
    "id", "name", "training_pixels", "test_pixels", "producers_accuracy", "users_accuracy", "f1",
    "map_pixels", "map_hectares",
)  # fmt: skip


def _confusion_rows(confusion: Confusion, names: list[str]) -> Iterable[list[Any]]:
    yield [CONFUSION_CORNER, *names, "unclassified"]
    for name, row, missed in zip(names, confusion.matrix, confusion.unclassified, strict=True):
        yield [name, *row, missed]


def _entry_rows(entries: list[dict[str, Any]]) -> Iterable[list[Any]]:
    """The classes or outputs of metrics.json, with the ends of any interval in the last columns."""
    keys = list(dict.fromkeys(key for entry in entries for key in entry))
    plain = [key for key in _FIRST_COLUMNS if key in keys]
    intervals = [key for key in keys if key.endswith("_interval")]
    plain += [key for key in keys if key not in (*plain, *intervals, "colour")]
    yield plain + [key.replace("interval", end) for key in intervals for end in ("low", "high")]
    for entry in entries:
        ends = (end for key in intervals for end in entry.get(key, (None, None)))
        yield [*(entry.get(key) for key in plain), *ends]


def write_report(
    folder: Path,
    results: Results,
    overview: Overview | None,
    spectra: Spectra | None,
    outcome: Outcome | None,
) -> None:
    """Write those of REPORT_FILES that there is something to put in."""
    from hsi_rvm.report.figure import save_panels  # Matplotlib is slow to import
    from hsi_rvm.report.page import render_report
    from hsi_rvm.report.pictures import paint

    metrics, legend = results.as_dict(), results.legend
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n", encoding="utf-8")
    write_csv(folder / "summary.csv", (headline(results) | details(results)).items())
    if results.outputs:
        write_csv(folder / "per_output.csv", _entry_rows(metrics["outputs"]))
    else:
        write_csv(folder / "per_class.csv", _entry_rows(metrics["classes"]))
    if results.accuracy:
        names = list(legend.names.values())
        write_csv(folder / "confusion.csv", _confusion_rows(results.accuracy.confusion, names))
    outcome = outcome and outcome.take(outcome.is_mapped)
    pictures = paint(overview, results, outcome) if overview else []
    if pictures:
        leading = [picture for picture in pictures if picture.leading]
        save_panels(folder / "map.png", leading, Legend() if results.outputs else legend)
    page = render_report(
        results, pictures, overview.thinning.step if overview else 1, spectra, outcome
    )
    (folder / "report.html").write_text(page, encoding="utf-8")

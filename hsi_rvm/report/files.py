"""The files that describe a map and its accuracy."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hsi_rvm.io.text import spreadsheet_text
from hsi_rvm.report.overview import Overview
from hsi_rvm.report.tables import CONFUSION_CORNER, Metrics, class_keys, details, headline

REPORT_FILES = (
    "metrics.json",
    "summary.csv",
    "per_class.csv",
    "confusion.csv",
    "map.png",
    "report.html",
)


def _write_csv(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    # Excel needs the byte order mark to read accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        safe = ([spreadsheet_text(c) if isinstance(c, str) else c for c in row] for row in rows)
        csv.writer(file).writerows(safe)


def _confusion_rows(metrics: Metrics) -> Iterable[list[Any]]:
    names, confusion = [entry["name"] for entry in metrics["classes"]], metrics["confusion"]
    yield [CONFUSION_CORNER, *names, "unclassified"]
    for name, row, missed in zip(
        names, confusion["matrix"], confusion["unclassified"], strict=True
    ):
        yield [name, *row, missed]


def write_report(folder: Path, metrics: Metrics, overview: Overview) -> None:
    """Write REPORT_FILES, and add the mapped areas to `metrics`."""
    from hsi_rvm.report.figure import save_panels  # Matplotlib is slow to import
    from hsi_rvm.report.page import render_page

    hectares = overview.grid.pixel_hectares
    for entry, pixels in zip(metrics["classes"], overview.areas.tolist(), strict=True):
        entry |= {"map_pixels": pixels} | ({"map_hectares": pixels * hectares} if hectares else {})
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=2) + "\n", encoding="utf-8")
    _write_csv(folder / "summary.csv", (headline(metrics) | details(metrics)).items())
    keys = class_keys(metrics)
    rows = ([entry[key] for key in keys] for entry in metrics["classes"])
    _write_csv(folder / "per_class.csv", [keys, *rows])
    if "confusion" in metrics:
        _write_csv(folder / "confusion.csv", _confusion_rows(metrics))
    titles = [title for title in ("False colour", "Reference", "Map") if title in overview.pictures]
    save_panels(folder / "map.png", {t: overview.pictures[t] for t in titles}, overview.legend)
    (folder / "report.html").write_text(render_page(metrics, overview), encoding="utf-8")

"""The files that describe a map and its accuracy."""

import json
from pathlib import Path

from hsi_rvm.io.csv_files import write_csv
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.report.content import Report, entry_rows
from hsi_rvm.report.held_out import HELD_OUT_FILES, write_held_out
from hsi_rvm.report.overview import Overview, Spectra

REPORT_FILES = (
    "metrics.json", "summary.csv", "per_class.csv", "per_output.csv", "confusion.csv", "map.png",
    "report.html",
)  # fmt: skip
RUN_FILES = (*HELD_OUT_FILES, "comparison.csv")  # that only `train` writes


def write_report(
    folder: Path, report: Report, overview: Overview | None, spectra: Spectra | None
) -> None:
    """Write those of REPORT_FILES and RUN_FILES that there is something to put in."""
    stop_if_cancelled()
    metrics = json.dumps(report.metrics(), indent=2)
    (folder / "metrics.json").write_text(metrics + "\n", encoding="utf-8")
    write_csv(folder / "summary.csv", (report.headline() | report.details()).items())
    for name, rows in report.csv_files().items():
        write_csv(folder / name, rows)
    if report.comparisons:
        write_csv(folder / "comparison.csv", entry_rows(report.comparison_entries()))
    held_out = report.held_out_table()
    if held_out and report.results.held_out:
        write_held_out(folder, held_out, report.results.held_out.places)
    # Matplotlib is slow to import, so it comes late and in two steps.
    stop_if_cancelled()
    from hsi_rvm.report.pictures import framed

    stop_if_cancelled()
    from hsi_rvm.report.page import render_report
    from hsi_rvm.report.panels import save_panels

    stop_if_cancelled()
    pictures = []
    if overview:
        pictures = framed(report.pictures(overview), overview, report.results.outcome)
        stop_if_cancelled()
        leading = [picture for picture in pictures if picture.leading]
        save_panels(folder / "map.png", leading, report.page_parts().map_legend)
    stop_if_cancelled()
    page = render_report(report, pictures, overview.thinning.step if overview else 1, spectra)
    (folder / "report.html").write_text(page, encoding="utf-8")

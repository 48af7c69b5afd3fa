"""report.html"""

import base64
import platform
import zlib
from importlib import metadata
from typing import Any

import numpy as np

from hsi_rvm import __version__
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.results import Results
from hsi_rvm.legend import to_hex
from hsi_rvm.report import advice, charts, tables
from hsi_rvm.report.html import render
from hsi_rvm.report.overview import SHOWN_OUTPUTS, Spectra
from hsi_rvm.report.pictures import Picture, Scale

_STEPS = 100  # at least, of a value under the pointer, over its scale
_FEWEST_SPECTRA = 10


def _readout(picture: Picture, names: list[str]) -> dict[str, Any]:
    """A picture's values as deflated 16-bit codes. 0 is nodata."""
    assert picture.values is not None
    known = np.isfinite(picture.values)
    low, step = 0.0, 1.0
    if scale := picture.scale:
        low, high = (
            float(end(picture.values, where=known, initial=scale.low)) for end in (np.min, np.max)
        )
        step = max(
            10 ** np.floor(np.log10((scale.high - scale.low) / _STEPS)), (high - low) / 60_000
        )
        low = np.floor(low / step) * step
    codes = np.where(known, np.rint((picture.values - low) / step) + 1, 0).astype("<u2")
    return {
        "title": picture.title if picture.scale else "Class",
        "names": None if picture.scale else names,
        "low": low,
        "step": step,
        "codes": base64.b64encode(zlib.compress(codes.tobytes(), 3)).decode(),
    }


def _gradient(scale: Scale) -> str:
    return ",".join(to_hex(tuple(c)) for c in scale(np.linspace(scale.low, scale.high, 9)).tolist())


def _charts(
    results: Results, spectra: Spectra | None, outcome: Outcome | None
) -> list[tuple[str, str, str]]:
    """Each chart's title, drawing and note."""
    drawn, colours = [], list(map(to_hex, results.legend.colours.values()))
    if results.outputs and outcome:
        observed, note = (
            outcome.samples.values,
            "Held-out labels. On the dashed line, the two are equal.",
        )
        if colours:
            drawn.append(
                (
                    "Predicted against observed",
                    charts.agreement_chart(observed, outcome.predicted, colours),
                    note,
                )
            )
        for n, name in enumerate([] if colours else results.outputs[:SHOWN_OUTPUTS]):
            chart = charts.agreement_chart(observed[:, [n]], outcome.predicted[:, [n]], ["#1f77b4"])
            drawn.append((f"Predicted against observed: {name}", chart, note))
    if spectra and not results.outputs:
        drawn.append(
            (
                "Mean spectra of the labelled pixels",
                charts.spectra_chart(spectra, results.legend),
                "",
            )
        )
    if spectra and len(spectra.samples) >= _FEWEST_SPECTRA:
        note = "What a linear fit to each stretch of bands alone explains of held-out labels."
        drawn.append(("Which wavelengths matter", charts.wavelengths_chart(spectra), note))
    if results.accuracy and results.accuracy.reliability:
        note = "On the dashed line, confidence equals accuracy. Larger dots hold more pixels."
        drawn.append(("Reliability", charts.reliability_chart(results.accuracy.reliability), note))
    return drawn


def render_report(
    results: Results,
    pictures: list[Picture],
    step: int,
    spectra: Spectra | None,
    outcome: Outcome | None,
) -> str:
    """The pictures show one row and column in `step`."""
    columns, training = tables.columns_of(results), results.training
    versions = {name: metadata.version(name) for name in ("numpy", "numba", "rasterio")}
    readable = [picture for picture in pictures if picture.values is not None]
    readouts = [_readout(picture, list(results.legend.names.values())) for picture in readable]
    return render(
        "report.html.j2",
        results=results,
        classes=results.legend.as_list(),
        cubes=training.origin["cubes"] if training else [],
        headline=tables.headline(results),
        details=tables.details(results),
        next_steps=advice.next_steps(results),
        settings=advice.settings_in_words(training) if training else [],
        headings=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        pictures=pictures,
        gradient=_gradient,
        scene={"shape": readable[0].rgba.shape[:2], "step": step, "readouts": readouts}
        if readable
        else None,
        charts=_charts(results, spectra, outcome),
        versions={"hsi-rvm": __version__, **versions, "Python": platform.python_version()},
    )

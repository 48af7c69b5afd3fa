"""report.html"""

import base64
import platform
import zlib
from importlib import metadata
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.legend import Legend, to_hex
from hsi_rvm.report.advice import settings_in_words
from hsi_rvm.report.content import Report
from hsi_rvm.report.html import render
from hsi_rvm.report.overview import Spectra
from hsi_rvm.report.pictures import Picture, Scale
from hsi_rvm.version import __version__

_STEPS = 100  # at least, of a value under the pointer, over its scale
_CODES = 60_000  # at most, so that they fit 16 bits


def _levels(values: Array, scale: Scale) -> tuple[float, float]:
    """The lowest value that a code stands for, and the step from one code to the next."""
    known = np.isfinite(values)
    low = float(values.min(where=known, initial=scale.low))
    high = float(values.max(where=known, initial=scale.low))
    round_step = 10 ** np.floor(np.log10((scale.high - scale.low) / _STEPS))
    step = max(round_step, (high - low) / _CODES)
    return np.floor(low / step) * step, step


def _readout(picture: Picture, names: list[str]) -> dict[str, Any]:
    """A picture's values as deflated 16-bit codes. 0 is nodata."""
    values = picture.values
    assert values is not None
    low, step = _levels(values, picture.scale) if picture.scale else (0.0, 1.0)
    codes = np.where(np.isfinite(values), np.rint((values - low) / step) + 1, 0).astype("<u2")
    return {
        "title": picture.title if picture.scale else "Class",
        "names": None if picture.scale else names,
        "low": low,
        "step": step,
        "codes": base64.b64encode(zlib.compress(codes.tobytes(), 3)).decode(),
    }


def _gradient(scale: Scale) -> str:
    stops = scale(np.linspace(scale.low, scale.high, 9)).tolist()
    return ",".join(to_hex(tuple(colour)) for colour in stops)


def _scene(pictures: list[Picture], step: int, legend: Legend) -> dict[str, Any] | None:
    """What the page's script needs to read the maps under the pointer."""
    readable = [picture for picture in pictures if picture.values is not None]
    if not readable:
        return None
    readouts = [_readout(picture, list(legend.names.values())) for picture in readable]
    return {"shape": readable[0].rgba.shape[:2], "step": step, "readouts": readouts}


def render_report(
    report: Report, pictures: list[Picture], step: int, spectra: Spectra | None
) -> str:
    """The pictures show one row and column in `step`."""
    legend = report.results.legend
    training = report.results.training
    columns = report.columns()
    versions = {name: metadata.version(name) for name in ("numpy", "numba", "rasterio")}
    return render(
        "report.html.j2",
        parts=report.page_parts(),
        classes=legend.as_list(),
        cubes=training.origin["cubes"] if training else [],
        headline=report.headline(),
        details=report.details(),
        next_steps=report.next_steps(),
        settings=settings_in_words(training) if training else [],
        headings=list(columns),
        rows=list(zip(*columns.values(), strict=True)),
        comparison=report.comparison_rows(),
        suspects=report.suspect_rows(),
        pictures=pictures,
        gradient=_gradient,
        scene=_scene(pictures, step, legend),
        charts=report.charts(spectra),
        versions={"hsi-rvm": __version__, **versions, "Python": platform.python_version()},
    )

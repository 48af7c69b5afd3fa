"""report.html: one file, with its pictures inside it."""

import base64
import io
import platform
from importlib import metadata, resources
from typing import Any

import numpy as np
from jinja2 import Environment
from matplotlib.ticker import MaxNLocator
from PIL import Image

from hsi_rvm.arrays import Array
from hsi_rvm.report import tables
from hsi_rvm.report.overview import Overview

_CAPTIONS = {
    "False colour": "",
    "Map": "",
    "Reference": "all labelled pixels",
    "Errors": "test pixels: red is wrong, grey is right",
    "Confidence": "dark is 0, yellow is 1",
}
_WIDTH, _HEIGHT = 560, 300  # of a chart's plotting area


def _data_url(picture: Array) -> str:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "png")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


class _Axis:
    def __init__(self, values: Array, start: float, end: float) -> None:
        marks = np.asarray(MaxNLocator(6).tick_values(np.nanmin(values), np.nanmax(values)))
        self._ends = (marks[0], marks[-1]), (start, end)
        self.ticks = [(self.place(mark), f"{mark:.4g}") for mark in marks]

    def place(self, values: Any) -> Any:
        return np.round(np.interp(values, *self._ends), 1)


def _spectra_chart(overview: Overview) -> dict[str, Any] | None:
    spectra, centres = overview.spectra, overview.wavelengths
    if spectra is None or np.isnan(spectra).all():
        return None
    positions = np.arange(1, spectra.shape[1] + 1) if centres is None else centres
    order = np.argsort(positions)
    order = order[np.isfinite(spectra[:, order]).any(axis=0)]
    steps = np.diff(positions[order], prepend=-np.inf)
    commands = np.where(steps > 1.9 * np.median(steps), "M", "L")  # lift the pen over missing bands
    x, y = _Axis(positions[order], 0, _WIDTH), _Axis(spectra, _HEIGHT, 0)
    paths = [
        "".join(map("{}{},{}".format, commands, x.place(positions[order]), y.place(spectrum)))
        if np.isfinite(spectrum).all()
        else ""
        for spectrum in spectra[:, order]
    ]
    return {
        "x": x,
        "y": y,
        "paths": paths,
        "label": "Band" if centres is None else "Wavelength (nm)",
    }


def render_page(metrics: tables.Metrics, overview: Overview) -> str:
    template = (resources.files(__package__) / "report.html.j2").read_text(encoding="utf-8")
    keys, unit = tables.class_keys(metrics), np.array([0.0, 1.0])
    versions = {name: metadata.version(name) for name in ("hsi-rvm", "numpy", "numba", "rasterio")}
    return (
        Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        .from_string(template)
        .render(
            metrics=metrics,
            headline=tables.headline(metrics),
            details=tables.details(metrics),
            headings=[tables.CLASS_COLUMNS[key] for key in keys],
            rows=tables.class_rows(metrics, keys),
            pictures=[
                (title, caption, _data_url(overview.pictures[title]))
                for title, caption in _CAPTIONS.items()
                if title in overview.pictures
            ],
            step=overview.step,
            spectra=_spectra_chart(overview),
            unit_x=_Axis(unit, 0, _WIDTH),
            unit_y=_Axis(unit, _HEIGHT, 0),
            width=_WIDTH,
            height=_HEIGHT,
            versions=versions | {"Python": platform.python_version()},
        )
    )

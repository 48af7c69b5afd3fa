"""The report's charts, as SVG to set into the page."""

import io
import re

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hsi_rvm.arrays import Array
from hsi_rvm.assess.metrics import Reliability
from hsi_rvm.assess.wavelengths import explained_by_stretch
from hsi_rvm.legend import Legend, to_hex
from hsi_rvm.report.overview import Spectra

_MOST_POINTS = 2000


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure((6.4, 3.8)).add_axes((0.13, 0.14, 0.84, 0.82))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(color="#e6eaee")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> str:
    text, figure = io.StringIO(), axes.get_figure(root=True)
    assert figure is not None
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": axes.get_ylabel()}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    drawing = text.getvalue()
    box = re.search(r'viewBox="[^"]*"', drawing)
    assert box is not None
    body = re.sub(r"(?s)<style.*?</style>", "", drawing[drawing.index(">", box.end()) + 1 :])
    return f'<svg role="img" {box[0]}>{body}'


def _order(spectra: Spectra) -> tuple[Array, Array]:
    """Each band's place on the axis, and the bands from left to right."""
    x = spectra.bands + 1.0 if spectra.wavelengths is None else spectra.wavelengths
    return x, np.argsort(x)


def _along_spectrum(spectra: Spectra, curves: Array, y_label: str) -> tuple[Axes, Array, Array]:
    """Axes, and x and y for curves (curves, bands) that break where bands are missing."""
    x, order = _order(spectra)
    order = order[np.isfinite(x[order])]
    steps = np.diff(x[order])
    gaps = np.flatnonzero(steps > 2.5 * np.median(steps.tolist() or [0])) + 1
    axes = _axes("Band" if spectra.wavelengths is None else "Wavelength (nm)", y_label)
    return axes, np.insert(x[order], gaps, np.nan), np.insert(curves[:, order], gaps, np.nan, 1)


def spectra_chart(spectra: Spectra, legend: Legend) -> str:
    ids = np.intersect1d(spectra.samples.target, legend.ids)
    means = np.array([spectra.values[spectra.samples.target == id_].mean(axis=0) for id_ in ids])
    axes, x, curves = _along_spectrum(spectra, means.reshape(len(ids), len(spectra.bands)), "Value")
    for id_, curve in zip(ids, curves, strict=True):
        axes.plot(x, curve, color=to_hex(legend.colours[id_]), linewidth=1.2)
    return _svg(axes)


def wavelengths_chart(spectra: Spectra) -> str:
    samples = spectra.samples
    targets = (
        samples.values
        if samples.has_values
        else samples.target[:, None] == np.unique(samples.target)
    )
    explained = explained_by_stretch(spectra.values, targets.astype(float), _order(spectra)[1])
    axes, x, (curve,) = _along_spectrum(spectra, explained[None], "Share of the labels' variance")
    axes.fill_between(x, curve, step="mid", alpha=0.7, linewidth=0)
    axes.set_ylim(bottom=0)
    return _svg(axes)


def agreement_chart(observed: Array, predicted: Array, colours: list[str]) -> str:
    """Both are (samples, outputs), with a colour for each output."""
    axes, step = _axes("Observed", "Predicted"), observed.size // _MOST_POINTS + 1
    ends = [min(observed.min(), predicted.min()), max(observed.max(), predicted.max())]
    axes.plot(ends, ends, "--", color="#8892a0", linewidth=1)
    for x, y, colour in zip(observed[::step].T, predicted[::step].T, colours, strict=True):
        axes.plot(x, y, "o", color=colour, markersize=3.5, alpha=0.55, markeredgewidth=0)
    return _svg(axes)


def reliability_chart(bins: Reliability) -> str:
    axes = _axes("Confidence", "Share of test pixels that are right")
    axes.plot([0, 1], [0, 1], "--", color="#8892a0", linewidth=1)
    axes.scatter(
        bins.confidence,
        bins.accuracy,
        12 + 300 * bins.pixels / bins.pixels.max(),
        alpha=0.8,
        clip_on=False,
    )
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return _svg(axes)

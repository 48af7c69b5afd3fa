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
from hsi_rvm.progress import stop_if_cancelled
from hsi_rvm.report.content import Chart
from hsi_rvm.report.overview import Spectra

_MOST_POINTS = 2000
_FEWEST_SPECTRA = 10


def _axes(x_label: str, y_label: str) -> Axes:
    stop_if_cancelled()
    axes = Figure((6.4, 3.8)).add_axes((0.13, 0.14, 0.84, 0.82))
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(color="#e6eaee")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _svg(axes: Axes) -> str:
    """Matplotlib's drawing, less its size and its styles, which would apply to the whole page."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    text = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": axes.get_ylabel()}):
        figure.savefig(text, format="svg", metadata=no_metadata)
    drawing = text.getvalue()
    box = re.search(r'viewBox="[^"]*"', drawing)
    assert box is not None
    body_start = drawing.index(">", box.end()) + 1
    body = re.sub(r"(?s)<style.*?</style>", "", drawing[body_start:])
    return f'<svg role="img" {box[0]}>{body}'


def _places(spectra: Spectra) -> Array:
    """Each band's place on the axis."""
    return spectra.bands + 1.0 if spectra.wavelengths is None else spectra.wavelengths


def _along_spectrum(spectra: Spectra, curves: Array, y_label: str) -> tuple[Axes, Array, Array]:
    """Axes, and x and y for curves (curves, bands) that break where bands are missing."""
    x = _places(spectra)
    order = np.argsort(x)
    order = order[np.isfinite(x[order])]
    steps = np.diff(x[order])
    usual_step = np.median(steps) if len(steps) else 0
    gaps = np.flatnonzero(steps > 2.5 * usual_step) + 1
    axes = _axes("Band" if spectra.wavelengths is None else "Wavelength (nm)", y_label)
    return axes, np.insert(x[order], gaps, np.nan), np.insert(curves[:, order], gaps, np.nan, 1)


def spectra_chart(spectra: Spectra, legend: Legend) -> str:
    ids = np.intersect1d(spectra.samples.target, legend.ids)
    means = np.array([spectra.values[spectra.samples.target == id_].mean(axis=0) for id_ in ids])
    axes, x, curves = _along_spectrum(spectra, means.reshape(len(ids), len(spectra.bands)), "Value")
    for id_, curve in zip(ids, curves, strict=True):
        axes.plot(x, curve, color=to_hex(legend.colours[id_]), linewidth=1.2)
    return _svg(axes)


def wavelengths_chart(spectra: Spectra, targets: Array) -> list[Chart]:
    """`targets` is (samples, classes or values). With too few samples there is no chart."""
    if len(targets) < _FEWEST_SPECTRA:
        return []
    order = np.argsort(_places(spectra))
    explained = explained_by_stretch(spectra.values, targets.astype(float), order)
    axes, x, (curve,) = _along_spectrum(spectra, explained[None], "Share of the labels' variance")
    axes.fill_between(x, curve, step="mid", alpha=0.7, linewidth=0)
    axes.set_ylim(bottom=0)
    note = "What a linear fit to each stretch of bands alone explains of held-out labels."
    return [Chart("Which wavelengths matter", _svg(axes), note)]


def agreement_chart(observed: Array, predicted: Array, colours: list[str]) -> str:
    """Both are (samples, values), with a colour for each value."""
    axes = _axes("Observed", "Predicted")
    step = observed.size // _MOST_POINTS + 1
    ends = [min(observed.min(), predicted.min()), max(observed.max(), predicted.max())]
    axes.plot(ends, ends, "--", color="#8892a0", linewidth=1)
    for x, y, colour in zip(observed[::step].T, predicted[::step].T, colours, strict=True):
        axes.plot(x, y, "o", color=colour, markersize=3.5, alpha=0.55, markeredgewidth=0)
    return _svg(axes)


def reliability_chart(bins: Reliability) -> str:
    axes = _axes("Confidence", "Share of test pixels that are right")
    axes.plot([0, 1], [0, 1], "--", color="#8892a0", linewidth=1)
    sizes = 12 + 300 * bins.pixels / bins.pixels.max()
    axes.scatter(bins.confidence, bins.accuracy, sizes, alpha=0.8, clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1))
    return _svg(axes)

"""The pictures and charts of a map of quantities or fractions."""

from hsi_rvm.arrays import Array
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.legend import Legend, to_hex
from hsi_rvm.report.charts import agreement_chart
from hsi_rvm.report.content import Chart
from hsi_rvm.report.overview import SHOWN_VALUES, Overview
from hsi_rvm.report.pictures import Picture, Scale, marks

_LEADING = 3  # maps that are also in map.png
_AGREEMENT = "Predicted against observed"
_NOTE = "Held-out labels. On the dashed line, the two are equal."


def _maps(values: Array, names: list[str], scales: list[Scale]) -> list[Picture]:
    shown = zip(names, values, scales, strict=False)  # an overview keeps only the first few
    return [
        Picture.of_values(name, plane, scale, leading=number < _LEADING)
        for number, (name, plane, scale) in enumerate(shown)
    ]


def _deviations(values: Array, caption: str) -> Picture:
    return Picture.of_values("Standard deviation", values, Scale.spanning("magma", values), caption)


def quantity_pictures(overview: Overview, names: list[str]) -> list[Picture]:
    values = overview.products["values"]
    scales = [Scale.spanning("viridis", plane) for plane in values]
    pictures = []
    labelled = overview.shown_labels
    if labelled and len(names) == 1:
        (scale,) = scales
        reference = marks(overview, labelled, scale(labelled.values[:, 0]))
        pictures.append(Picture("Reference", reference, "all labelled pixels", scale, leading=True))
    pictures += _maps(values, names, scales)
    pictures += map(_deviations, overview.products["uncertainty"], names)
    return pictures


def fraction_pictures(overview: Overview, names: list[str]) -> list[Picture]:
    values = overview.products["values"]
    scales = [Scale("viridis", 0, 1)] * len(values)
    largest = overview.products["uncertainty"].max(axis=0)
    return [*_maps(values, names, scales), _deviations(largest, "largest of the classes")]


def quantity_charts(outcome: Outcome, names: list[str]) -> list[Chart]:
    charts = []
    for number, name in enumerate(names[:SHOWN_VALUES]):
        observed = outcome.samples.values[:, [number]]
        svg = agreement_chart(observed, outcome.predicted[:, [number]], ["#1f77b4"])
        charts.append(Chart(f"{_AGREEMENT}: {name}", svg, _NOTE))
    return charts


def fraction_charts(outcome: Outcome, legend: Legend) -> list[Chart]:
    colours = list(map(to_hex, legend.colours.values()))
    svg = agreement_chart(outcome.samples.values, outcome.predicted, colours)
    return [Chart(_AGREEMENT, svg, _NOTE)]

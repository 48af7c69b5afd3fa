"""The pictures and charts of a class map."""

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.accuracy import Accuracy
from hsi_rvm.assess.results import Results
from hsi_rvm.legend import UNCLASSIFIED, Legend
from hsi_rvm.report.charts import reliability_chart, spectra_chart, wavelengths_chart
from hsi_rvm.report.content import Chart
from hsi_rvm.report.overview import Overview, Spectra
from hsi_rvm.report.pictures import Picture, Scale, marks, rgba

_RIGHT = (170, 178, 186)
_WRONG = (200, 30, 30)


def _colours(ids: Array, legend: Legend) -> Array:
    table = np.array(list(legend.colours.values()), np.uint8)
    places = np.searchsorted(legend.ids, ids).clip(max=len(table) - 1)
    return np.asarray(table[places])


def class_pictures(overview: Overview, results: Results) -> list[Picture]:
    legend = results.legend
    pictures = []
    labelled = overview.shown_labels
    if labelled:
        labelled = labelled.take(np.isin(labelled.target, legend.ids))
        reference = marks(overview, labelled, _colours(labelled.target, legend))
        pictures.append(Picture("Reference", reference, "all labelled pixels", leading=True))

    ids = overview.class_ids
    classified = ids != UNCLASSIFIED
    places = np.where(classified, np.searchsorted(legend.ids, ids), np.nan)
    class_map = rgba(_colours(ids, legend), classified)
    pictures.append(Picture("Map", class_map, values=places, leading=True))

    outcome = results.outcome
    if outcome and (outcome.samples.scene == 0).any():
        shown = outcome.samples.scene == 0
        right = (outcome.predicted == outcome.samples.target)[shown]
        colours = np.where(right[:, None], _RIGHT, _WRONG)
        errors = marks(overview, outcome.samples.take(shown), colours)
        pictures.append(Picture("Errors", errors, "test pixels: red is wrong, grey is right"))
    if "confidence" in overview.products:
        (confidence,) = overview.products["confidence"]
        pictures.append(Picture.of_values("Confidence", confidence, Scale("viridis", 0, 1)))
    return pictures


def class_charts(spectra: Spectra | None, legend: Legend, accuracy: Accuracy | None) -> list[Chart]:
    charts = []
    if spectra:
        charts.append(Chart("Mean spectra of the labelled pixels", spectra_chart(spectra, legend)))
        ids = spectra.samples.target
        charts += wavelengths_chart(spectra, ids[:, None] == np.unique(ids))
    if accuracy and accuracy.reliability:
        note = "On the dashed line, confidence equals accuracy. Larger dots hold more pixels."
        charts.append(Chart("Reliability", reliability_chart(accuracy.reliability), note))
    return charts

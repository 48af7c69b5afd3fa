"""A class map's figures, as metrics.json and confusion.csv hold them."""

from typing import Any

from hsi_rvm.assess.accuracy import Accuracy
from hsi_rvm.assess.mapped import MappedAreas
from hsi_rvm.assess.metrics import Confusion
from hsi_rvm.assess.results import Results
from hsi_rvm.assess.stratified import Areas
from hsi_rvm.report.content import CsvRows
from hsi_rvm.report.figures import with_intervals


def accuracy_metrics(accuracy: Accuracy, weighted: bool) -> dict[str, Any]:
    """Figures that are `weighted` by area have no kappa."""
    metrics: dict[str, Any] = {
        "test_pixels": accuracy.test_pixels,
        "test_pixels_beside_training": accuracy.beside_training,
        "unclassified_test_pixels": accuracy.unclassified,
        "coverage": accuracy.coverage,
        **with_intervals(overall_accuracy=accuracy.overall, average_accuracy=accuracy.average),
        "confusion": {
            "rows": "reference",
            "columns": "mapped",
            "matrix": accuracy.confusion.matrix.tolist(),
            "unclassified": accuracy.confusion.unclassified.tolist(),
        },
    }
    if not weighted:
        metrics |= with_intervals(kappa=accuracy.kappa)
    bins = accuracy.reliability
    if bins:
        metrics["expected_calibration_error"] = bins.expected_error
        metrics["reliability"] = {key: values.tolist() for key, values in vars(bins).items()}
    return metrics


def class_entries(
    results: Results, accuracy: Accuracy | None, mapped: MappedAreas | None, areas: Areas | None
) -> list[dict[str, Any]]:
    entries = results.legend.as_list()
    hectares = areas.hectares if areas else None
    for number, entry in enumerate(entries):
        if results.training:
            entry["training_pixels"] = results.training.pixels.get(entry["id"], 0)
            entry["training_groups"] = results.training.groups.get(entry["id"], 0)
        if accuracy:
            entry["test_pixels"] = int(accuracy.confusion.matrix[number].sum())
            entry["test_groups"] = accuracy.groups_by_class[number]
            entry |= with_intervals(**accuracy.classes[number]._asdict())
        if mapped:
            entry["map_pixels"] = int(mapped.pixels[number])
            if mapped.hectares is not None:
                entry["map_hectares"] = float(mapped.hectares[number])
        if areas:
            entry |= with_intervals(area_share=areas.shares[number])
        if hectares:
            entry |= with_intervals(hectares=hectares[number])
    return entries


def confusion_rows(confusion: Confusion, names: list[str]) -> CsvRows:
    yield ["reference (rows) / mapped (columns)", *names, "unclassified"]
    for name, row, missed in zip(names, confusion.matrix, confusion.unclassified, strict=True):
        yield [name, *row, missed]

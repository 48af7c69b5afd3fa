"""All that `train` or `evaluate` found, and the same as the documented dict."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from hsi_rvm.assess.accuracy import Accuracy
from hsi_rvm.assess.intervals import Estimate
from hsi_rvm.assess.mapped import MappedAreas
from hsi_rvm.assess.residuals import Errors, Residuals
from hsi_rvm.assess.stratified import Areas
from hsi_rvm.legend import Legend


@dataclass(frozen=True, eq=False)
class Training:
    pixels: dict[int, int]  # by class id; all are under 0 for values
    groups: dict[int, int]
    relevance_vectors: int
    origin: dict[str, Any]  # the model's own record of how it was made
    stages: list[str]
    layers: list[str]
    halo: int


@dataclass(frozen=True, eq=False)
class Results:
    protocol: str
    legend: Legend  # complete
    skipped: Counter[str]
    accuracy: Accuracy | None = None
    training: Training | None = None
    applicable_share: float | None = None  # of the map, that is no more novel than the test pixels
    mapped: MappedAreas | None = None
    outputs: list[str] = field(default_factory=list)  # the names of quantities or fractions
    residuals: Residuals | None = None
    areas: Areas | None = None  # only from a probability sample
    on_training_labels: bool = False
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def untested(self) -> list[str]:
        if self.accuracy is None:
            return []
        counts = zip(
            self.legend.names.values(), self.accuracy.confusion.tally.reference, strict=True
        )
        return [name for name, count in counts if not count]

    def as_dict(self) -> dict[str, Any]:
        """As in metrics.json."""
        metrics: dict[str, Any] = {"protocol": self.protocol}
        if self.accuracy:
            metrics |= _accuracy(self.accuracy, self.areas is not None) | {
                "untested_classes": self.untested
            }
            metrics["probability_sample"] = self.areas is not None
        if self.areas:
            metrics["unanswered_points"] = self.areas.unanswered
        if self.on_training_labels:
            metrics["on_training_labels"] = True
        if residuals := self.residuals:
            metrics["test_pixels"] = residuals.test_pixels
            metrics["test_pixels_beside_training"] = residuals.beside_training
            metrics |= _errors(residuals.overall)
        if self.applicable_share is not None:
            metrics["applicable_share"] = self.applicable_share
        if self.outputs:
            errors = self.residuals.outputs if self.residuals else [None] * len(self.outputs)
            named = zip(self.outputs, errors, strict=True)
            metrics["outputs"] = [{"name": name} | _errors(each) for name, each in named]
        else:
            entries = enumerate(self.legend.as_list())
            metrics["classes"] = [entry | self._of_class(number) for number, entry in entries]
        if self.training:
            metrics |= self.training.origin
            metrics["training_pixels"] = sum(self.training.pixels.values())
            metrics["relevance_vectors"] = self.training.relevance_vectors
        metrics["skipped_labels"] = dict(self.skipped)
        return metrics | ({"seconds": self.seconds} if self.seconds else {})

    def _of_class(self, number: int) -> dict[str, Any]:
        entry: dict[str, Any] = {}
        if self.training:
            id_ = self.legend.ids[number]
            entry["training_pixels"] = self.training.pixels.get(id_, 0)
            entry["training_groups"] = self.training.groups.get(id_, 0)
        if self.accuracy:
            entry["test_pixels"] = int(self.accuracy.confusion.matrix[number].sum())
            entry |= _figures(**self.accuracy.classes[number]._asdict())
        if self.mapped:
            entry["map_pixels"] = int(self.mapped.pixels[number])
            if self.mapped.hectares is not None:
                entry["map_hectares"] = float(self.mapped.hectares[number])
        if self.areas:
            entry |= _figures(area_share=self.areas.shares[number])
            if hectares := self.areas.hectares:
                entry |= _figures(hectares=hectares[number])
        return entry


def _figures(**estimates: Estimate | None) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, estimate in estimates.items():
        figures[name] = estimate and estimate.value
        if estimate and estimate.low is not None:
            figures[f"{name}_interval"] = [estimate.low, estimate.high]
    return figures


def _errors(errors: Errors | None) -> dict[str, Any]:
    return (
        _figures(**{name: each for name, each in errors._asdict().items() if each})
        if errors
        else {}
    )


def _accuracy(accuracy: Accuracy, weighted: bool) -> dict[str, Any]:
    metrics: dict[str, Any] = {
        "test_pixels": accuracy.test_pixels,
        "test_pixels_beside_training": accuracy.beside_training,
        "unclassified_test_pixels": accuracy.unclassified,
        "coverage": accuracy.coverage,
        **_figures(
            overall_accuracy=accuracy.overall,
            average_accuracy=accuracy.average,
        ),
        "confusion": {
            "rows": "reference",
            "columns": "mapped",
            "matrix": accuracy.confusion.matrix.tolist(),
            "unclassified": accuracy.confusion.unclassified.tolist(),
        },
    }
    if not weighted:
        metrics |= _figures(kappa=accuracy.kappa)
    if bins := accuracy.reliability:
        metrics["expected_calibration_error"] = bins.expected_error
        metrics["reliability"] = {key: values.tolist() for key, values in vars(bins).items()}
    return metrics

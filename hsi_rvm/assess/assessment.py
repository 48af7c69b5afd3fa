"""An accuracy assessment, with the protocol that it came from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.metrics import UNCLASSIFIED, Confusion, Reliability
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.legend import Legend


class Outcome(NamedTuple):
    """What became of each test pixel."""

    pixels: Pixels
    predicted: Array  # a class id, or UNCLASSIFIED
    confidence: Array | None
    distance: Array | None  # to the nearest training pixel

    @classmethod
    def joined(cls, parts: Sequence["Outcome"]) -> "Outcome":
        pixels, *columns = zip(*parts, strict=True)
        return cls(Pixels.joined(pixels), *map(np.concatenate, columns))


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def assess(outcome: Outcome, protocol: str, legend: Legend) -> dict[str, Any]:
    """The figures of metrics.json. `legend` is complete. Shares run from 0 to 1."""
    truth, predicted = outcome.pixels.ids, outcome.predicted
    confusion = Confusion.of(truth, predicted, np.array(legend.ids))
    per_class = {
        "producers_accuracy": confusion.producers,
        "users_accuracy": confusion.users,
        "f1": confusion.f1,
    }
    classes = legend.as_list()
    for n, entry in enumerate(classes):
        entry["test_pixels"] = int(confusion.matrix[n].sum() + confusion.unclassified[n])
        entry |= {key: _number(values[n]) for key, values in per_class.items()}
    distance, classified = outcome.distance, predicted != UNCLASSIFIED
    metrics: dict[str, Any] = {
        "protocol": protocol,
        "test_pixels": len(truth),
        "test_pixels_beside_training": None if distance is None else int((distance <= 1).sum()),
        "unclassified_test_pixels": int((~classified).sum()),
        "overall_accuracy": confusion.overall,
        "average_accuracy": confusion.average,
        "kappa": _number(confusion.kappa),
        "classes": classes,
        "confusion": {
            "rows": "reference",
            "columns": "mapped",
            "matrix": confusion.matrix.tolist(),
            "unclassified": confusion.unclassified.tolist(),
        },
    }
    if outcome.confidence is not None:
        bins = Reliability.of(outcome.confidence[classified], (predicted == truth)[classified])
        metrics["expected_calibration_error"] = bins.expected_error
        metrics["reliability"] = {key: values.tolist() for key, values in vars(bins).items()}
    return metrics

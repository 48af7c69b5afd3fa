"""A run's results, from its model and from what became of its test pixels."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.assess.held_out import HeldOut, Place
from hsi_rvm.assess.results import Results, Training
from hsi_rvm.compute.tiles import planar
from hsi_rvm.dataset.examples import ON_NODATA, Examples, SampleKind
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.labels import Labels
from hsi_rvm.io.text import shortened
from hsi_rvm.model.canvas import Totals
from hsi_rvm.model.model import Model
from hsi_rvm.report.content import Report
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.train.inputs import Inputs
from hsi_rvm.workflows.train.validation import Validation


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What `train` returns.

    Attributes
    ----------
    model : Model
        For `classify`, `predict`, `suggest` or `save_model`.
    metrics : dict
        As in metrics.json: the protocol, and the accuracy with its intervals if it was measured.
    held_out : dict of arrays, or None
        As in held_out.csv: each tested pixel's label and prediction, the most doubted first.
    folder : Path or None
        Where the model, the map and the report were written, if anywhere.
    """

    model: Model
    report: Report
    folder: Path | None

    def __repr__(self) -> str:
        title, figure = next(iter(self.report.headline().items()))
        score = f"{title} {figure}" if self.report.results.outcome else "not validated"
        return f"<Run of {shortened(self.model.names)}: {score}>"

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return self.report.metrics()

    @cached_property
    def held_out(self) -> dict[str, Array] | None:
        return self.report.held_out_table()


def _training(model: Model, samples: Samples) -> Training:
    ids, counts = np.unique(samples.target, return_counts=True)
    return Training(
        pixels=dict(zip(ids.tolist(), counts.tolist(), strict=True)),
        groups=dict(zip(ids.tolist(), groups_per_class(samples).tolist(), strict=True)),
        relevance_vectors=model.relevance_vectors,
        origin=model.shown_origin,
        stages=model.describe(),
        layers=[layer.name for layer in model.extractor.layers],
        halo=model.halo,
    )


def _applicable_share(model: Model, examples: Examples, mapped: Totals) -> float | None:
    """Of the maps, as `classify` would give it, or else of a sample of the scenes."""
    unlabelled = examples.training.unlabelled
    if mapped.pixels or not len(unlabelled):
        return mapped.applicable_share
    planes = model.head.alone(planar(unlabelled), model.predictor.ids)
    return float(np.mean(planes["novelty"] <= 1))


def _skipped_tests(on_nodata: int, test_labels: Labels | None) -> Counter[str]:
    left_out = Counter({ON_NODATA: on_nodata})
    if test_labels:
        left_out += test_labels.skipped
    return Counter({f"test {what}": count for what, count in left_out.items()})


def _places(inputs: Inputs) -> list[Place]:
    return [
        Place(number, Path(source.name).name, source.grid if isinstance(source, Cube) else None)
        for number, source in zip(inputs.given_order, inputs.sources, strict=True)
    ]


def assess(
    inputs: Inputs, examples: Examples, model: Model, validation: Validation, mapped: Totals
) -> Results:
    results = Results(
        validation.protocol.description,
        model.legend,
        examples.labels.skipped,
        training=_training(model, examples.training.samples),
        applicable_share=_applicable_share(model, examples, mapped),
        too_novel_pixels=mapped.too_novel if mapped.pixels else None,
    )
    outcome = validation.outcome()
    if outcome is None:
        return results
    assert outcome.novelty is not None
    has_data = np.isfinite(outcome.novelty)
    if not has_data.any():
        raise HsiRvmError(
            f"None of the test labels is left to use: all are {ON_NODATA}. Check them."
        )
    if not outcome.is_mapped.any():
        reason = "no figure, since every test label is too unlike the training labels to be mapped"
        return replace(results, protocol=f"{results.protocol}; {reason}")
    skipped = results.skipped + _skipped_tests(int((~has_data).sum()), inputs.test_labels)
    outcome = outcome.take(has_data)
    held_out = None
    if inputs.test_labels or examples.kind != SampleKind.MIXTURE:
        held_out = HeldOut.of(outcome, validation.labelled, _places(inputs))
    return replace(results, skipped=skipped, outcome=outcome, held_out=held_out)

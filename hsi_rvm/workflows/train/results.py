"""A run's results, from its model and from what became of its test pixels."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.assess.outcome import APPLICABLE_SHARE, Outcome
from hsi_rvm.assess.results import Results, Training
from hsi_rvm.dataset.examples import ON_NODATA, Examples, SampleKind
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.labels import Labels
from hsi_rvm.io.text import shortened
from hsi_rvm.model.model import Model
from hsi_rvm.report.content import Report
from hsi_rvm.report.overview import Overview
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


def _training(model: Model, samples: Samples) -> Training:
    ids, counts = np.unique(samples.target, return_counts=True)
    return Training(
        pixels=dict(zip(ids.tolist(), counts.tolist(), strict=True)),
        groups=dict(zip(ids.tolist(), groups_per_class(samples).tolist(), strict=True)),
        relevance_vectors=model.relevance_vectors,
        origin=model.origin,
        stages=model.describe(),
        layers=[layer.name for layer in model.extractor.layers],
        halo=model.halo,
    )


def _applicable_novelty(outcome: Outcome) -> float:
    """The area of applicability is no more novel than the test pixels (Meyer and Pebesma, 2021)."""
    assert outcome.novelty is not None
    return float(np.quantile(outcome.novelty, APPLICABLE_SHARE))


def _skipped_tests(outcome: Outcome, test_labels: Labels | None) -> Counter[str]:
    left_out = Counter({ON_NODATA: int((~outcome.is_mapped).sum())})
    if test_labels:
        left_out += test_labels.skipped
    return Counter({f"test {what}": count for what, count in left_out.items()})


def assess(
    inputs: Inputs,
    examples: Examples,
    model: Model,
    validation: Validation,
    overview: Overview | None,
) -> Results:
    """The overview, if there is one, is also told where the figures apply."""
    results = Results(
        validation.protocol.description,
        model.legend,
        examples.labels.skipped,
        training=_training(model, examples.training.samples),
    )
    outcome = validation.outcome()
    if outcome is None:
        return results
    if not outcome.is_mapped.any():
        raise HsiRvmError(
            f"None of the test labels is left to use: all are {ON_NODATA}. Check them."
        )
    skipped = results.skipped + _skipped_tests(outcome, inputs.test_labels)
    outcome = outcome.mapped_only()
    results = replace(results, skipped=skipped, outcome=outcome)
    if examples.kind == SampleKind.PIXEL:
        bound = _applicable_novelty(outcome)
        novelty = model.head.all_experts[-1].novelty(examples.training.unlabelled)
        if len(novelty):
            results = replace(results, applicable_share=float(np.mean(novelty <= bound)))
        if overview:
            overview.applicable_novelty = bound
    return results

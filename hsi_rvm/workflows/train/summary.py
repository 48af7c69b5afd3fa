"""A run's results, from its model and from what became of its test pixels."""

from collections import Counter
from dataclasses import replace

import numpy as np

from hsi_rvm.assess.accuracy import measure_accuracy
from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.residuals import measure_residuals
from hsi_rvm.assess.results import Results, Training
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.legend import Legend
from hsi_rvm.pipeline import defaults
from hsi_rvm.workflows.pairing import check_pairing
from hsi_rvm.workflows.train.fitting import ON_NODATA, Trained
from hsi_rvm.workflows.train.inputs import Inputs


def applicable_novelty(outcome: Outcome) -> float:
    """The area of applicability is no more novel than the test pixels (Meyer and Pebesma, 2021)."""
    assert outcome.novelty is not None
    return float(np.nanquantile(outcome.novelty, defaults.APPLICABLE_SHARE))


def _untested(trained: Trained) -> Results:
    model, samples = trained.model, trained.training.samples
    ids, counts = np.unique(samples.target, return_counts=True)
    pixels, groups = (
        dict(zip(ids.tolist(), each.tolist(), strict=True))
        for each in (counts, groups_per_class(samples))
    )
    layers = [layer.name for layer in model.extractor.layers]
    training = Training(
        pixels, groups, model.relevance_vectors, model.origin, model.describe(), layers, model.halo
    )
    protocol, skipped = trained.protocol.description, trained.labels.skipped
    return Results(protocol, model.legend, skipped, training=training, outputs=model.outputs)


def summarise(trained: Trained, inputs: Inputs, outcome: Outcome | None) -> Results:
    model, results, tested = trained.model, _untested(trained), inputs.test_labels
    if outcome is None:
        return results
    if not outcome.is_mapped.any():
        raise HsiRvmError(
            f"None of the test labels is left to use: all are {ON_NODATA}. Check them."
        )
    left_out = Counter({ON_NODATA: int((~outcome.is_mapped).sum())}) + (
        tested.skipped if tested else Counter()
    )
    skipped = results.skipped + Counter({f"test {what}": n for what, n in left_out.items()})
    results, outcome = replace(results, skipped=skipped), outcome.take(outcome.is_mapped)
    novelty = model.head.experts[-1].novelty(trained.training.unlabelled)
    if len(novelty) and trained.in_images:
        results = replace(
            results, applicable_share=float(np.mean(novelty <= applicable_novelty(outcome)))
        )
    if model.outputs:
        return replace(results, residuals=measure_residuals(outcome, bool(model.classes)))
    known = (tested or trained.labels).legend | model.legend
    legend = known.completed([*model.legend.ids, *np.unique(outcome.samples.target)])
    accuracy = measure_accuracy(outcome, np.array(legend.ids))
    if inputs.paired_by_id:
        check_pairing(
            accuracy.confusion,
            model.legend,
            Legend(),
            "Name the unnamed ids with --rename ID=NAME.",
        )
    return replace(results, legend=legend, accuracy=accuracy)

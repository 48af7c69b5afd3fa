"""Training the usual other methods on the same folds, within a bounded time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hsi_rvm.arrays import Array, ranks_within
from hsi_rvm.assess.comparison import Rival, Rivals
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.assess.splits import Fold, group_folds
from hsi_rvm.compute.threads import thread_results
from hsi_rvm.dataset.examples import Examples
from hsi_rvm.learn.sampling import members
from hsi_rvm.model.scenes import Scene
from hsi_rvm.progress import Progress, stop_if_cancelled
from hsi_rvm.quiet import without_warnings
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.task import Task
from hsi_rvm.workflows.train.validation import Validation

# An SVM's time grows faster than its rows, so these bound it.
_TRAINING_ROWS = 12_000  # of all folds together, as if there were at least three
_TUNING_SHARE = 4  # one in this many of them chooses the settings
_TEST_ROWS = 20_000
_FIRST_OF_A_CLASS = 5  # that are kept when rows are drawn
_INNER_FOLDS = 3
_PREDICTED_AT_ONCE = 2000


def _drawn(classes: Array, count: int, rng: np.random.Generator) -> Array:
    """At most `count` random rows, ascending. No class is lost, and the rest keep their shares."""
    order = rng.permutation(len(classes))
    turn = ranks_within(classes[order]).clip(max=_FIRST_OF_A_CLASS)
    return np.sort(order[np.argsort(turn, kind="stable")[:count]])


def _spectra(scenes: Sequence[Scene], samples: Samples, jobs: int | None) -> Array:
    by_scene = members(samples.scene)
    parts = [
        scenes[samples.scene[rows[0]]].spectra_at(samples.take(rows), jobs) for rows in by_scene
    ]
    return np.asarray(np.concatenate(parts)[np.argsort(np.concatenate(by_scene))])


def _inner_folds(samples: Samples, count: int, rng: np.random.Generator) -> list[Fold]:
    """Folds of whole groups within `count` of the samples, or of single ones if there are none."""
    classes = len(np.unique(samples.target))
    rows = _drawn(samples.target, max(count, _INNER_FOLDS * classes), rng)
    some = samples.take(rows)
    folds = group_folds(some, _INNER_FOLDS, seed=0, buffer=0)
    if not folds:
        singly = replace(some, group=np.arange(len(some)))
        folds = group_folds(singly, _INNER_FOLDS, seed=0, buffer=0)
    return [Fold(rows[train], rows[test]) for train, test in folds if len(train) > 1]


def _standardised(taught: Array, tested: Array) -> tuple[Array, Array]:
    """A band of a layer that has no data somewhere is given its mean there."""
    known = np.ma.masked_invalid(taught.astype(float))
    mean = known.mean(axis=0).filled(0)
    deviation = known.std(axis=0).filled(0)
    deviation[deviation == 0] = np.inf
    one, other = (np.nan_to_num((each - mean) / deviation) for each in (taught, tested))
    return one, other


def _in_parts(predict: Callable[[Array], Array], spectra: Array) -> Array:
    parts = []
    for start in range(0, len(spectra), _PREDICTED_AT_ONCE):
        stop_if_cancelled()
        parts.append(predict(spectra[start : start + _PREDICTED_AT_ONCE]))
    return np.concatenate(parts)


def _terms(most_taught: int, taught: int, all_tested: int, tested: int) -> str:
    labels = "the same labels" if taught == most_taught else f"a random {taught:,} of the labels"
    pixels = "the same pixels" if tested == all_tested else f"a random {tested:,} of the pixels"
    return f"trained on {labels} in each fold, with standardised bands, and tested on {pixels}"


def train_rivals(
    task: Task,
    examples: Examples,
    validation: Validation,
    outcome: Outcome,
    jobs: int | None,
    progress: Progress,
) -> Rivals:
    """They are tested on the pixels of `outcome`, and never see their labels."""
    from hsi_rvm.learn.peers import Lesson  # scikit-learn is slow to import

    progress("Comparing", 0)
    rng = np.random.default_rng(task.config.seed)
    protocol = validation.protocol
    labelled = examples.training.samples
    on_ground = protocol.grouped or examples.grouping.on_ground
    folds = [fold.train for fold in protocol.folds] or [np.arange(len(labelled))]
    budget = _TRAINING_ROWS // max(len(folds), 3)
    drawn = [rows[_drawn(labelled.target[rows], budget, rng)] for rows in folds]
    test_rows = rng.permutation(len(outcome.samples))[:_TEST_ROWS]
    ours = outcome.take(np.sort(test_rows))
    assert ours.fold is not None
    needed = np.unique(np.concatenate(drawn))
    taught_spectra = _spectra(examples.scenes.scenes, labelled.take(needed), jobs)
    tested_spectra = _spectra(validation.scenes, ours.samples, jobs)
    inner = [_inner_folds(on_ground.take(rows), budget // _TUNING_SHARE, rng) for rows in drawn]
    peers = task.peers()

    def predictions(job: tuple[str, int]) -> Array:
        name, fold = job
        rows = drawn[fold]
        taught = taught_spectra[np.searchsorted(needed, rows)]
        X, tested = _standardised(taught, tested_spectra[ours.fold == fold])
        y = task.targets(labelled.take(rows))
        predict = peers[name](Lesson(X, y, inner[fold], task.config.seed % 2**32))
        return _in_parts(predict, tested)

    predicted = {name: np.empty_like(ours.predicted) for name in peers}
    work = [(name, fold) for fold in np.unique(ours.fold).tolist() for name in peers]
    with without_warnings():  # of searches that were cut short, and of few rows
        found = zip(work, thread_results(predictions, work, jobs), strict=True)
        for done, ((name, fold), values) in enumerate(found, 1):
            predicted[name][ours.fold == fold] = values
            progress("Comparing", done / len(work))
    largest_fold = max(map(len, folds))
    largest_drawn = max(map(len, drawn))
    terms = _terms(largest_fold, largest_drawn, len(outcome.samples), len(ours.samples))
    return Rivals(ours, [Rival(*each) for each in predicted.items()], terms)

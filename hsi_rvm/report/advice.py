"""The settings in plain words, and what to do next."""

import numpy as np

from hsi_rvm.assess.accuracy import Accuracy
from hsi_rvm.assess.results import Results, Training

_FEW_GROUPS, _WEAK, _CONFUSED = 5, 0.8, 0.1
_LISTED = 6


def _names(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def _weight(value: float) -> str:
    return "hardly at all" if value < 0.12 else "a little" if value < 0.5 else "a lot"


def settings_in_words(training: Training) -> list[str]:
    chosen, lines = training.origin["chosen"], []
    lines.append(
        f"It learned from {sum(training.pixels.values()):,} labelled pixels, and keeps "
        f"{training.relevance_vectors:,} typical ones to compare new pixels with."
    )
    if "brightness_weight" in chosen:
        lines.append(
            "Beside the shape of a spectrum, brightness counts "
            f"{_weight(chosen['brightness_weight'])}."
        )
    for name, weight in zip(training.layers, chosen.get("layer_weights", ()), strict=False):
        lines.append(f"The layer {name} counts {_weight(weight)}.")
    if "blend" in chosen:
        near, far = (1 - chosen["blend"][end][0] for end in (0, -1))
        lines.append(
            f"Pixels within {training.halo} of each other share evidence. "
            f"Neighbours have {near:.0%} "
            f"of the say on ground like the labels, and {far:.0%} elsewhere."
        )
    elif training.halo:
        lines.append(f"Pixels within {training.halo} of each other share evidence.")
    else:
        lines.append("Each pixel is judged alone, whatever lies beside it.")
    return [*lines, f"The stages: {'; '.join(training.stages)}."]


def _confusions(accuracy: Accuracy, names: list[str]) -> list[str]:
    matrix = accuracy.confusion.matrix
    shares = matrix / matrix.sum(axis=1, keepdims=True).clip(1) * (matrix > 2)
    np.fill_diagonal(shares, 0)
    worst = np.argsort(-matrix * (shares >= _CONFUSED), axis=None, kind="stable")[:3]
    pairs = [
        f"{names[row]} as {names[col]} ({matrix[row, col]:,} of {matrix[row].sum():,})"
        for row, col in zip(*np.unravel_index(worst, matrix.shape), strict=True)
        if shares[row, col] >= _CONFUSED
    ]
    remedy = "Check the labels of each pair and add more, or merge them with --rename."
    return [f"Often mapped wrongly: {'; '.join(pairs)}. {remedy}"] if pairs else []


def _thinly_labelled(results: Results, training: Training) -> list[str]:
    """Those with one group cannot be tested. Those with a few matter if they do badly."""
    classes = results.accuracy.classes if results.accuracy else []
    found = {
        id_: each.producers_accuracy for id_, each in zip(results.legend.ids, classes, strict=False)
    }
    return [
        name
        for id_, name in results.legend.names.items()
        if (groups := training.groups.get(id_, 0)) < 2
        or (groups < _FEW_GROUPS and ((score := found.get(id_)) is None or score.value < _WEAK))
    ]


def next_steps(results: Results) -> list[str]:
    steps, training, residuals = [], results.training, results.residuals
    if results.on_training_labels:
        steps.append("Test on labels that did not train the map. These flatter it.")
    if training and not results.outputs and (names := _thinly_labelled(results, training)):
        steps.append(f"Label more polygons, apart from the others, of: {_names(names)}.")
    if results.accuracy:
        steps += _confusions(results.accuracy, list(results.legend.names.values()))
    if residuals:
        scores = zip(results.outputs, residuals.outputs, strict=True)
        if names := [name for name, errors in scores if errors.r2 and errors.r2.value < 0.5]:
            steps.append(
                f"Under half of the variance is explained for: {_names(names)}. "
                "Add labels over the whole range, or a --layer."
            )
    if results.applicable_share is not None and results.applicable_share < 0.9:
        finder = "" if results.outputs else " `hsi-rvm suggest` finds the most useful pixels."
        steps.append(
            f"{1 - results.applicable_share:.0%} of the map is unlike the labels: the purple "
            f"ground. Label some of it.{finder}"
        )
    if results.areas and results.areas.unanswered:
        steps.append(
            f"Answer the {results.areas.unanswered:,} remaining points. "
            "If they are the hard ones, the figures are too good."
        )
    if results.mapped and not results.areas:
        steps.append(
            "For figures to publish, draw points with `hsi-rvm sample`, fill them in, and give "
            "them to `hsi-rvm evaluate`."
        )
    return steps

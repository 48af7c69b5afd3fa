"""Which classes need more labels, or better ones."""

import numpy as np

from hsi_rvm.assess.accuracy import Accuracy
from hsi_rvm.assess.results import Results
from hsi_rvm.io.text import shortened
from hsi_rvm.report.advice import LISTED_NAMES

_FEW_GROUPS = 5
_WEAK = 0.8  # a producer's accuracy
_CONFUSED = 0.1  # of a class's test pixels
_FEWEST_CONFUSED = 3  # pixels
_LISTED_PAIRS = 3


def about_confusions(accuracy: Accuracy, names: list[str]) -> list[str]:
    matrix = accuracy.confusion.matrix
    totals = matrix.sum(axis=1, keepdims=True)
    is_frequent = (matrix >= _FEWEST_CONFUSED) & (matrix / totals.clip(1) >= _CONFUSED)
    np.fill_diagonal(is_frequent, False)
    cells = sorted(np.argwhere(is_frequent), key=lambda cell: -matrix[*cell])
    pairs = [
        f"{names[row]} as {names[col]} ({matrix[row, col]:,} of {matrix[row].sum():,})"
        for row, col in cells[:_LISTED_PAIRS]
    ]
    remedy = "Check the labels of each pair and add more, or merge them with --rename."
    return [f"Often mapped wrongly: {'; '.join(pairs)}. {remedy}"] if pairs else []


def about_thin_classes(results: Results, accuracy: Accuracy | None) -> list[str]:
    """Those with one group cannot be tested. Those with a few matter if they do badly."""
    if results.training is None:
        return []
    names = []
    for number, (id_, name) in enumerate(results.legend.names.items()):
        groups = results.training.groups.get(id_, 0)
        score = accuracy.classes[number].producers_accuracy if accuracy else None
        is_weak = score is None or score.value < _WEAK
        if groups < 2 or (groups < _FEW_GROUPS and is_weak):
            names.append(name)
    if not names:
        return []
    return [f"Label more polygons, apart from the others, of: {shortened(names, LISTED_NAMES)}."]

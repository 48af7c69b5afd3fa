"""Fitting classes: accuracy on real ground, and the smallest problems."""

import numpy as np
import pytest
from indian_pines import CUBE, TRUTH
from scenes import ROOT
from scipy import ndimage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from hsi_rvm import classify, train


@pytest.mark.parametrize(("preset", "least"), [("paper", 0.72), ("spectral", 0.855)])
def test_the_other_presets_on_indian_pines(preset, least):
    config = ROOT / "configs" / "indian_pines_paper.toml"
    assert train(config=config, preset=preset).metrics["overall_accuracy"] > least


@pytest.mark.parametrize("preset", ["auto", "paper"])
@pytest.mark.parametrize("shape", [(1, 2, 3), (6, 1, 1), (3, 3, 300)])
def test_the_smallest_problems(shape, preset):
    cube = np.random.default_rng(0).random(shape) + 1
    labels = np.arange(shape[0] * shape[1]).reshape(shape[:2]) % 2 + 1
    model = train(cube, labels, preset=preset, output="run").model
    np.testing.assert_allclose(
        classify(cube, model, probabilities=True).probabilities.sum(axis=2), 1, 1e-5
    )


def test_new_fields_are_mapped_better_than_by_lda():
    folds, gained = np.full(TRUTH.shape, -1), 0
    for id_ in range(1, 17):
        fields, count = ndimage.label(id_ == TRUTH, np.ones((3, 3)))
        folds = np.where((fields > 0) & (count > 1), fields % 3, folds)
    for new in (folds == number for number in range(3)):
        seen = (TRUTH > 0) & ~new & (np.random.default_rng(0).random(TRUTH.shape) < 0.3)
        ours = classify(CUBE, train(CUBE, TRUTH * seen, validate=False).model).classes[new]
        lda = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(
            CUBE[seen], TRUTH[seen]
        )
        gained += (ours == TRUTH[new]).sum() - (lda.predict(CUBE[new]) == TRUTH[new]).sum()
    assert gained / (folds >= 0).sum() > 0.03

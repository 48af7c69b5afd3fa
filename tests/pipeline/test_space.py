"""The features that a sample of the scenes defines."""

import numpy as np
import pytest
from fits import space_of, spectra_of
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from hsi_rvm.config import ContextSettings
from hsi_rvm.defaults import CLASS_CONTEXT
from hsi_rvm.pipeline.space import planned_context

SPECTRA = spectra_of(np.arange(600) % 6, np.linspace(0.5, 2, 600)).astype(np.float32)


def test_shade_changes_brightness_and_hardly_any_shape():
    space = space_of(SPECTRA)
    lit = space.extractor.on_rows(SPECTRA[300:])
    change = np.abs(space.extractor.on_rows(0.7 * SPECTRA[300:]) - lit).mean(axis=0)
    spread = lit.std(axis=0)
    assert (change > spread)[space.kinds == "brightness"].all()
    assert (change < 0.1 * spread)[space.kinds == "bands"][:5].all()


def test_the_plain_channels_are_principal_components():
    space = space_of(SPECTRA)
    plain = space.extractor.on_rows(SPECTRA)[:, space.kinds == "plain"]
    expected = PCA(5).fit_transform(scale(SPECTRA.astype(float)))
    np.testing.assert_allclose(np.abs(plain[:, :5]), np.abs(expected), atol=1e-3)


def test_without_whitening_the_channels_are_standard_scores():
    features = space_of(SPECTRA, method="none").extractor.on_rows(SPECTRA)
    np.testing.assert_allclose(features, scale(SPECTRA.astype(float)), atol=1e-4)


@pytest.mark.parametrize("kind", ["bands", "plain", "brightness"])
def test_each_kind_is_weighted_to_a_spread_of_one(kind):
    space = space_of(SPECTRA)
    weighted = space.extractor.on_rows(SPECTRA) * space.weights(kind, -0.25)
    assert weighted.var(axis=0).sum() == pytest.approx(1, abs=0.05)


def test_the_users_settings_trim_the_usual_context():
    def plan(**settings):
        return planned_context(ContextSettings(**settings), CLASS_CONTEXT)

    assert plan() == CLASS_CONTEXT
    assert plan(vote=False) == (CLASS_CONTEXT.mix, ())
    assert plan(mix=(1, 2, 0, 0)) == ((1, 2, 0, 0), CLASS_CONTEXT.smoothing)
    assert plan(mix="none") is plan(mix=(1, 0, 0, 0)) is None

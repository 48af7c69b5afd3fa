"""The metrics in which experts compare pixels."""

import numpy as np
import pytest
from fits import fit_of, spectra_of
from scipy.spatial.distance import pdist

from hsi_rvm.pipeline.views import Metric, plain_view, spectral_view, value_view

CLASSES = np.arange(200) % 4
BRIGHTNESS = np.random.default_rng(1).uniform(0.5, 2, 200)


def test_labels_typically_lie_about_one_apart_in_each():
    fit = fit_of(spectra_of(CLASSES, BRIGHTNESS), CLASSES)
    metric = Metric(0.2, 0.5)
    views = [
        spectral_view(fit.space, fit.features, CLASSES, 200, metric),
        value_view(fit.space, fit.features, metric),
        plain_view(fit.space, fit.features, metric),
    ]
    for view in views:
        assert np.median(pdist(view.on_rows(fit.features))) == pytest.approx(1, abs=0.2)


def test_what_varies_within_the_classes_is_played_down():
    fit = fit_of(spectra_of(CLASSES, BRIGHTNESS), CLASSES)

    def share_of_brightness(classes):
        view = spectral_view(fit.space, fit.features, classes, 200, Metric(brightness=1))
        lengths = np.linalg.norm(view.metric, axis=0)
        return lengths[0] / lengths[1:].sum()

    by_brightness = (BRIGHTNESS > 1).astype(int)
    assert share_of_brightness(CLASSES) < 0.75 * share_of_brightness(by_brightness)

"""The metric and the recipe of the spectral expert."""

import numpy as np
from fits import fit_of, spectra_of, training_set

from hsi_rvm.pipeline.class_selection import select_metric, spectral_recipe


def test_brightness_counts_only_where_it_parts_the_classes():
    classes = np.arange(120) % 2
    in_shade = spectra_of(0 * classes, np.where(classes, 1, 0.8))
    lit_anyhow = spectra_of(classes, np.random.default_rng(0).uniform(0.5, 2, 120))
    parting, idle = (select_metric(fit_of(each, classes)) for each in (in_shade, lit_anyhow))
    assert parting.brightness > 2 * idle.brightness


def test_larger_groups_get_a_smoother_kernel():
    def power(size):
        groups = np.arange(4 * size) // size
        return spectral_recipe(training_set(np.zeros((len(groups), 1)), groups % 2, groups)).power

    assert 1 < power(1) == power(9) < power(50) < power(2000) < 2

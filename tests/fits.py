"""Inputs for single stages of the pipeline, made without a cube."""

import numpy as np

from hsi_rvm.config import Config, WhiteningSettings
from hsi_rvm.features.feature_table import FeatureTable
from hsi_rvm.features.scene_spectra import TableRows
from hsi_rvm.model.blend import Evidence
from hsi_rvm.pipeline.fit import Fit
from hsi_rvm.pipeline.held_out import Trial
from hsi_rvm.pipeline.space import fit_space
from hsi_rvm.pipeline.training_set import TrainingSet
from hsi_rvm.samples import Samples


def training_set(features, classes, groups=None, unlabelled=None):
    rows = np.arange(len(classes))
    samples = Samples.at(rows, 0 * rows, classes, rows if groups is None else groups)
    no_walks = np.zeros((len(rows), 0, 0), int)
    table = FeatureTable(features.astype(np.float32), no_walks, rows, rows, rows >= 0)
    return TrainingSet(samples, table, table.store[:0] if unlabelled is None else unlabelled)


def space_of(spectra, **whitening):
    sample = TableRows(spectra.astype(np.float32), np.ones(len(spectra), bool))
    return fit_space(sample, WhiteningSettings(**whitening))


def fit_of(spectra, classes, groups=None):
    space = space_of(spectra)
    features = space.extractor.on_rows(spectra.astype(np.float32))
    return Fit.start(space, training_set(features, classes, groups), Config(), jobs=1)


def spectra_of(classes, brightness=1.0, seed=0):
    """A wave of its own for each class, with a little noise."""
    waves = 3 + np.sin(np.outer(classes + 2, np.linspace(0, 3, 30)))
    noise = np.random.default_rng(seed).normal(0, 0.05, waves.shape)
    return np.reshape(brightness, (-1, 1)) * waves + noise


def opinion(classes, accuracy, confidence, seed):
    """Probabilities (2, pixels) that are this often right, and always this sure."""
    is_right = np.random.default_rng(seed).random(len(classes)) < accuracy
    second = np.where(is_right == (classes == 1), confidence, 1 - confidence)
    return np.array([1 - second, second], np.float32)


def trial_of(classes, spectral, context=None, remoteness=0.0):
    """Each pixel is a group of its own, and has a familiar spectrum."""
    distances = np.zeros_like(spectral)
    evidence = Evidence(spectral, [], context, distances, np.full(len(classes), remoteness))
    return Trial(evidence, classes, np.ones(len(classes)), independent=True)

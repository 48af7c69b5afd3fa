"""What a model remembers of its scenes, to tell whether another cube is like them."""

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.features.familiarity import Familiarity
from hsi_rvm.features.radiometry import Radiometry
from hsi_rvm.features.scene_spectra import Patches, SceneSpectra


def fit_familiarity(sample: SceneSpectra) -> Familiarity:
    spectra = sample.drawn(defaults.LARGE_SAMPLE)
    statistics = sample.thinned(patches=64).statistics()
    matrix, variances = statistics.whitening("bands", defaults.LEADING_COMPONENTS)
    metric = matrix * variances[:, None] ** defaults.FINE_POWER / statistics.deviation
    features = ((spectra - statistics.mean) @ metric.T).astype(np.float32)
    scene = Radiometry.of(spectra, features, defaults.PROTOTYPES)
    # A library's mean spectrum is no scene's, so a cube's difference from it says nothing of gain.
    # For a scene's, nothing tells how much of it does.
    return Familiarity(scene, radiometric_share=0.5 if isinstance(sample, Patches) else 0.0)

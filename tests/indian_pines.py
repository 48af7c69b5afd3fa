"""Indian Pines, and a tenth of its labels to train on."""

import numpy as np
from scenes import PINES
from scipy.io import loadmat

CUBE = loadmat(PINES / "Indian_pines_corrected.mat")["indian_pines_corrected"].astype(np.float32)
TRUTH = loadmat(PINES / "Indian_pines_gt.mat")["indian_pines_gt"]
DRAWN = np.random.default_rng(0).random(TRUTH.shape) < 0.1
TEST = (TRUTH > 0) & ~DRAWN

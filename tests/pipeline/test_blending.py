"""The blend's weights, from made-up held-out evidence."""

import numpy as np
from fits import opinion, trial_of

from hsi_rvm.pipeline.blending import fit_blend

CLASSES = np.arange(400) % 2
GOOD = opinion(CLASSES, 0.98, 0.9, seed=1)
POOR = opinion(CLASSES, 0.55, 0.9, seed=2)


def context_weights(trial):
    return fit_blend([trial], with_own=True).weights[:, -1]


def test_the_better_opinion_gets_the_say():
    assert context_weights(trial_of(CLASSES, POOR, GOOD))[0] > 0.7
    assert context_weights(trial_of(CLASSES, GOOD, POOR))[0] < 0.3


def test_the_context_has_no_say_on_wholly_new_ground_however_good_it_seems():
    assert context_weights(trial_of(CLASSES, POOR, GOOD, remoteness=5))[-1] == 0


def test_labels_that_cannot_choose_leave_the_opinions_even():
    trial = trial_of(CLASSES, POOR, GOOD)._replace(worth=np.zeros(400))
    np.testing.assert_allclose(context_weights(trial)[:-1], 0.5)

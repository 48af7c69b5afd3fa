"""The errors of predicted quantities against scikit-learn's."""

import numpy as np
import pytest
from mixed_scene import BIOMASS, CUBE, SEEN
from sklearn.metrics import r2_score, root_mean_squared_error

from hsi_rvm import predict, train


@pytest.mark.parametrize("output", [None, "run"])
def test_metrics_agree_with_scikit_learn(output):
    run = train(CUBE, np.where(SEEN, BIOMASS, np.nan), test_labels=BIOMASS, output=output)
    found = predict(CUBE, run.model, uncertainty=True)
    truth, values = BIOMASS[~SEEN], found.values[~SEEN]
    assert run.metrics["rmse"] == pytest.approx(root_mean_squared_error(truth, values), 1e-4)
    assert run.metrics["r2"] == pytest.approx(r2_score(truth, values), 1e-4)
    assert run.metrics["bias"] == pytest.approx(np.mean(values - truth), abs=1e-4)
    within = np.abs(values - truth) <= 1.645 * found.uncertainty[~SEEN]
    assert run.metrics["interval_coverage"] == pytest.approx(within.mean(), abs=1e-3)

"""Rows of a table that give each other away are held out together, and no others."""

import numpy as np
import pytest
from scenes import read_csv

from hsi_rvm import open_cube, predict, train
from hsi_rvm.assess.related_rows import replicate_pairs
from hsi_rvm.regions import connected
from hsi_rvm.samples import Samples


def replicated(seed=0):
    """Four shuffled scans of each of 45 samples, whose class has nothing to do with them."""
    rng = np.random.default_rng(seed)
    sample = rng.permutation(180) // 4
    X = 5 + rng.normal(size=(45, 20))[sample] + rng.normal(0, 0.03, (180, 20))
    return X, sample % 2 + 1, sample


def test_shuffled_replicates_share_a_group():
    X, y, sample = replicated()
    run = train(X, y)
    assert "near-duplicates" in run.metrics["protocol"]
    pairs = np.unique([sample[run.held_out["row"]], run.held_out["group"]], axis=1)
    assert pairs.shape[1] == run.metrics["test_groups"] == 45
    assert run.metrics["overall_accuracy"] < 0.72


def test_a_series_is_held_out_in_runs():
    rng = np.random.default_rng(0)
    X = 50 + rng.normal(size=(240, 20)).cumsum(axis=0)
    run = train(X, 0.1 + rng.normal(size=240).cumsum(), target="moisture")
    assert "runs of" in run.metrics["protocol"]
    np.testing.assert_array_equal(run.held_out["group"], run.held_out["row"] // 40)


@pytest.mark.parametrize("kind", ["classes", "sorted values"])
def test_independent_rows_stay_apart_in_any_order(kind):
    level = np.arange(120) // 40 + 1 if kind == "classes" else np.linspace(0.5, 3, 120)
    X = (
        5
        + np.outer(level, np.sin(np.arange(20)))
        + np.random.default_rng(0).normal(0, 0.05, (120, 20))
    )
    metrics = train(X, level).metrics
    assert "held-out table rows" in metrics["protocol"]
    assert metrics["test_groups"] > 100


def test_error_bars_hold_on_a_new_day_without_a_group_field(shared):
    path = shared / "soil_moisture/spectra.csv"
    columns = read_csv(path)
    day = np.array([cell[:10] for cell in columns["datetime"]])
    X = open_cube(path).read()
    y = np.array(columns["soil_moisture"], float)
    within = []
    for new in (day == each for each in np.unique(day)):
        model = train(X[~new], y[~new], target="moisture", validate=False).model
        found = predict(X[new], model, uncertainty=True, max_novelty=np.inf)
        within += list(np.abs(found.values - y[new]) < 1.645 * found.uncertainty)
    assert np.mean(within) > 0.75


@pytest.mark.parametrize(("samples", "scans"), [(1200, 3), (12, 30)])
def test_replicates_are_found_among_many_rows(samples, scans):
    rng = np.random.default_rng(0)
    sample = rng.permutation(samples * scans) // scans
    X = rng.normal(size=(samples, 20))[sample] + rng.normal(0, 0.02, (len(sample), 20))
    pairs = replicate_pairs(Samples.of_rows(np.arange(len(X))), X.__getitem__)
    assert (sample[pairs[0]] == sample[pairs[1]]).all()
    assert connected(len(X), pairs).max() < 1.05 * samples


def test_an_outlier_does_not_make_replicates_of_the_rest():
    X = np.random.default_rng(0).normal(size=(15, 20))
    X[3] += 30
    assert not replicate_pairs(Samples.of_rows(np.arange(15)), X.__getitem__).size


def test_blocks_do_not_part_related_rows():
    X, y, _ = replicated()
    metrics = train(X, y, split={"block_size": 16}).metrics
    assert metrics["test_groups"] == 45 and "blocks" not in metrics["protocol"]


def test_replicates_do_not_chain_the_runs_together():
    rng = np.random.default_rng(0)
    sample = np.arange(120) // 3
    X = 5 + rng.normal(size=(40, 20))[sample] + rng.normal(0, 0.03, (120, 20))
    run = train(X, sample % 2 + 1)
    assert run.metrics["test_groups"] == 12
    assert np.unique([sample[run.held_out["row"]], run.held_out["group"]], axis=1).shape[1] == 40

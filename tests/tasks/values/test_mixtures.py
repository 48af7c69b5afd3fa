"""Fractions learned from synthetic mixtures of pure labels."""

from pathlib import Path

import numpy as np
from libraries import KINDS, X, write_sli
from mixed_scene import CUBE, SEEN, SHARES
from scenes import read_raster

from hsi_rvm import predict, train


def test_fractions_from_pure_pixels_alone():
    pure = (SHARES.argmax(axis=2) + 1) * (SHARES.max(axis=2) == 1) * SEEN
    run = train(CUBE, pure, fractions=True, output="run")
    assert np.sqrt(np.mean((read_raster("run/map.tif") - SHARES) ** 2)) < 0.04
    assert "synthetic" in run.metrics["protocol"] and not Path("run/map_2.tif").exists()


def test_fractions_from_a_library_by_mixing():
    run = train(write_sli(), label_field="kind", fractions=True)
    assert "synthetic mixture" in run.metrics["protocol"]
    pure = np.array([X[np.array(KINDS) == kind].mean(axis=0) for kind in run.model.names])
    shares = np.random.default_rng(0).dirichlet(np.full(4, 0.4), 500)
    assert np.sqrt(np.mean((predict(shares @ pure, run.model).values - shares) ** 2)) < 0.08

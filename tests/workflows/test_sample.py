"""Drawing a stratified sample of a map."""

import numpy as np
from biased_map import MAPPED, answered
from scipy.stats import chisquare

from hsi_rvm import sample
from hsi_rvm.io import grid
from scripts.common.sample_files import write_tiff


def test_the_draw(monkeypatch):
    mapped = np.ones((200, 100), "u1")
    mapped[:2], mapped[2, :3], mapped[-50:] = 2, 3, 0
    points = sample(mapped, 300)
    assert np.bincount(points["stratum"]).tolist() == [0, 247, 50, 3]
    assert len(set(zip(points["row"], points["col"], strict=True))) == 300
    np.testing.assert_array_equal(mapped[points["row"], points["col"]], points["stratum"])
    assert chisquare(np.bincount(points["col"][points["stratum"] == 1] // 10)).pvalue > 0.01
    assert (sample(mapped, 300, seed=1)["row"] != points["row"]).any()
    monkeypatch.setattr(grid, "_PIXELS_AT_ONCE", 700)
    np.testing.assert_array_equal(sample(mapped, 300)["row"], points["row"])
    assert len(sample(mapped[:3, :4], 100)["row"]) == 12


def test_refusals(refused):
    write_tiff("map.tif", MAPPED)
    refused(["sample", "map.tif", "-n", 5, "-o", "p.csv"], "two points")
    refused(["sample", "map.tif", "-n", 10**9, "-o", "p.csv"], "limit")
    refused(["sample", "map.tif", "-o", "p.shp"], ".gpkg")
    refused(["sample", "map.tif", "-o", "p.csv", "--page", "p.html"], "--cube")
    refused(["sample", write_tiff("empty.tif", 0 * MAPPED), "-o", "p.csv"], "no classified pixel")
    refused(["sample", write_tiff("cover.tif", MAPPED / 7), "-o", "p.csv"], "class map")
    points = sample(MAPPED, 50)
    points["stratum_w"][0] = 0.9
    refused(["evaluate", "map.tif", "--labels", answered(points)], "stratum_w")

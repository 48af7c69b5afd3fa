"""Separate scans are separate ground, unless their labels or their names say otherwise."""

import numpy as np
import pytest
from scenes import make_scene

from hsi_rvm import train
from hsi_rvm.dataset.ground import Grounds
from hsi_rvm.dataset.grouping import in_groups
from hsi_rvm.io.grid import Grid
from hsi_rvm.samples import Samples
from scripts.common.sample_files import write_tiff

RNG = np.random.default_rng(0)


def scan(number, shift=True):
    """Two patches of one class. Each scan has a spectrum of its own, which tells no class."""
    cube = 5 + RNG.normal(size=12) + RNG.normal(0, 0.2, (12, 16, 12))
    labels = np.zeros((12, 16), "u1")
    labels[1:5, 1:5] = labels[7:11, 1 : 3 + shift * (number // 2)] = number % 2 + 1
    return {"cube": cube, "labels": labels}


@pytest.mark.parametrize("order", [range(20), [*range(0, 20, 2), *range(1, 20, 2)]])
def test_scans_of_one_size_are_held_out_whole(order):
    run = train(scenes=list(map(scan, order)), preset="spectral", align=False)
    assert "held-out scans" in run.metrics["protocol"]
    pairs = np.unique([run.held_out["scene"], run.held_out["group"]], axis=1)
    assert pairs.shape[1] == len(np.unique(pairs[1])) == 20
    assert np.mean(run.held_out["label"] == run.held_out["predicted"]) < 0.8


def test_scans_with_the_same_labels_are_one_ground_until_each_is_named():
    scenes = [scan(number, shift=False) for number in range(8)]
    assert train(scenes=scenes, preset="paper").metrics["classes"][0]["training_groups"] == 2
    named = [each | {"ground": number} for number, each in enumerate(scenes)]
    metrics = train(scenes=named, preset="paper").metrics
    assert metrics["classes"][0]["training_groups"] == 4
    assert "held-out scans" in metrics["protocol"]


def test_two_dates_with_other_labels_share_their_groups_by_a_name():
    scene = make_scene(60, 60)
    labels = scene.truth * (np.indices((60, 60)) % 15 // 5 == 1).all(axis=0)
    fewer = labels * (np.arange(60) % 15 > 5)
    scenes = [{"cube": scene.cube, "labels": each} for each in (labels, fewer)]
    assert train(scenes=scenes, preset="paper").metrics["test_groups"] == 32
    named = [each | {"ground": "farm"} for each in scenes]
    assert train(scenes=named, preset="paper").metrics["test_groups"] == 16


def test_one_name_does_not_part_scenes_that_overlap_on_the_map():
    scene = make_scene(60, 60)
    labels = scene.truth * (np.indices((60, 60)) % 15 // 5 == 1).all(axis=0)
    one = {"cube": write_tiff("a.tif", scene.cube), "labels": labels}
    assert train(scenes=[one, one | {"ground": "b"}], preset="paper").metrics["test_groups"] == 16
    parted = [one | {"ground": "a"}, one | {"ground": "b"}]
    assert train(scenes=parted, preset="paper").metrics["test_groups"] == 32


def test_a_region_stays_whole_where_another_date_has_another_class_in_part_of_it():
    dates = np.zeros((2, 9, 9), int)
    dates[0, 2:7, 4] = 1
    dates[1, 3:6, 1:8] = 2
    scene, row, col = np.nonzero(dates)
    samples = Samples.at(row, col, dates[scene, row, col], scene=scene)
    grounds = Grounds([Grid(9, 9)] * 2, {0: "farm", 1: "farm"})
    assert not in_groups(samples, grounds).samples.group.any()

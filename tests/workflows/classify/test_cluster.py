"""Mapping on a Dask cluster, and losing parts of it."""

from pathlib import Path

import numpy as np
import pytest
from mixed_scene import BIOMASS, CUBE, SEEN
from scenes import make_scene, write_envi
from scipy import ndimage

from hsi_rvm import HsiRvmError, classify, predict, train


def test_a_scheduler_that_is_not_there(refused, trained):
    pytest.importorskip("distributed")
    arguments = ["classify", trained / "cube.tif", "--model", trained / "run"]
    refused([*arguments, "--scheduler", "nonsense://x"], "No Dask scheduler")


def test_a_dask_cluster_that_loses_a_worker(model, large):
    distributed = pytest.importorskip("distributed")
    cube = write_envi("x.img", np.tile(large, (8, 1, 1)))
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        import os

        victims = list(client.run(os.getpid).values())[:1]

        def kill_one(_, share):
            if share > 0 and victims:
                os.kill(victims.pop(), 9)

        found = classify(
            cube, model, scheduler=cluster.scheduler_address, memory=370, progress=kill_one
        )
    assert not victims
    np.testing.assert_array_equal(found.classes, classify(cube, model).classes)


@pytest.mark.parametrize("lost", ["workers", "scheduler", "input"])
def test_a_dask_job_that_cannot_go_on_says_why(trained, lost, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("hsi_rvm.workflows.classify.cluster._PATIENCE", 2)
    cube = write_envi("x.img", np.tile(make_scene(300, 330).cube, (30, 1, 1)))
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        harm = {"workers": lambda: cluster.scale(0), "scheduler": cluster.close}
        pending = [harm.get(lost, Path("x.img").unlink)]

        def progress(_, share):
            if share > 0 and pending:
                pending.pop()()

        with pytest.raises(HsiRvmError, match="x.img" if lost == "input" else "Dask"):
            address = cluster.scheduler_address
            classify(
                cube, trained / "run", "m.tif", scheduler=address, memory=370, progress=progress
            )
    assert not Path("m.tif").exists()


def test_values_do_not_depend_on_blocks_layout_or_dask():
    distributed = pytest.importorskip("distributed")
    smooth = ndimage.uniform_filter(BIOMASS, 5)
    model = train(CUBE, np.where(SEEN, smooth, np.nan), validate=False).model
    assert model.halo == 4
    large = np.tile(CUBE, (5, 1, 1))
    whole = predict(large, model, jobs=1, uncertainty=True)
    with distributed.LocalCluster(
        n_workers=2, processes=False, dashboard_address=None, host="127.0.0.1", protocol="tcp"
    ) as cluster:
        options = [{"jobs": 3}, {"scheduler": cluster.scheduler_address}]
        for cube, more in zip((np.asfortranarray(large), large), options, strict=True):
            other = predict(cube, model, uncertainty=True, **more)
            np.testing.assert_array_equal(other.values, whole.values)
            np.testing.assert_array_equal(other.uncertainty, whole.uncertainty)

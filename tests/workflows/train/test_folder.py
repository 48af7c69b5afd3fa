"""Training into a folder that is in use, or that holds an earlier run."""

from pathlib import Path

import pytest
from running import QUICK

from hsi_rvm import HsiRvmError, train


def test_a_second_run_into_one_folder_is_refused(scene):
    refusals = []

    def start_another(stage, _):
        if stage == "Mapping" and not refusals:
            with pytest.raises(HsiRvmError, match=r"(?i)another") as caught:
                train(scene.cube, scene.sparse, output="run", overwrite=True, **QUICK)
            refusals.append(caught)

    train(scene.cube, scene.sparse, output="run", progress=start_another, **QUICK)
    assert refusals and Path("run/model.npz").exists()


def test_overwriting_a_run_from_its_config_or_with_fewer_scenes(run, trained):
    one = {"cube": trained / "cube.tif", "labels": trained / "labels.tif"}
    train(scenes=[one, one], output="run", **QUICK)
    run("train", "--config", "run/config.toml", "--overwrite")
    assert Path("run/map_2.tif").exists()
    train(**one, output="run", overwrite=True, **QUICK)
    assert not list(Path("run").glob("map_2*"))

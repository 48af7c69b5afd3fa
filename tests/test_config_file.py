"""Config files: presets over them, their resolved copies, and their errors."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from named_classes import QUICK, SCENE
from scenes import EASY, read_raster

from hsi_rvm import load_model, train
from scripts.common.sample_files import write_tiff


def test_a_config_with_several_scenes_and_its_resolved_copy(run):
    Path("in").mkdir()
    write_tiff("in/a.tif", EASY.cube, EASY.wavelengths)
    write_tiff("in/b.tif", EASY.cube[..., ::-1], EASY.wavelengths[::-1])
    write_tiff("in/a_gt.tif", EASY.sparse * (EASY.sparse < 5))
    write_tiff("in/b_gt.tif", EASY.sparse * (EASY.sparse >= 5))
    Path("in/c.toml").write_text(
        'preset = "Paper"\nseed = 4\ndrop_bands = [1, "3-4"]\ndrop_wavelengths = [[795, 825]]\n'
        '[classes]\n5 = {name = "Reed", colour = "#102030"}\n'
        '[[scenes]]\ncube = "a.tif"\nlabels = "a_gt.tif"\n'
        '[[scenes]]\ncube = "b.tif"\nlabels = "b_gt.tif"\n'
    )
    assert "1, 3-4, 21-22" in run("train", "--config", "in/c.toml", "--seed", 2).stderr
    model = load_model("run")
    assert (model.origin["seed"], model.legend.names[5], model.legend.colours[5]) == (
        2,
        "Reed",
        (16, 32, 48),
    )
    assert (read_raster("run/map_2.tif") == EASY.truth).mean() > 0.95
    run("train", "--config", "run/config.toml", "-o", "again")
    assert Path("again/model.npz").read_bytes() == Path("run/model.npz").read_bytes()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("prest = 1", "Did you mean 'preset'"),
        ("[rvm]\nkernal = 1", "Did you mean 'kernel'"),
        ("[split]\nseed = 1", "at the top"),
        ("[split]\nfraction = 10", "split.fraction"),
        ("[split]\nfraction = 0.1\nper_class = 3", "Keep one"),
        ("preset = fast", "not valid TOML"),
        ('cube = "C:\\Users"', "single quotes"),
        ('drop_bands = ["9-3"]', "low to high"),
        ("seed = 1", "needs a cube"),
    ],
)
def test_bad_configs(refused, text, cause):
    Path("c.toml").write_text(text)
    refused(["train", "--config", "c.toml"], cause, status=2)


@pytest.mark.usefixtures("three_class_cube")
def test_another_preset_over_a_runs_config(run):
    train("cube.tif", write_tiff("y.tif", SCENE.sparse), output="run", validate=False)
    as_paper = "train", "cube.tif", "--labels", "y.tif", "--preset", "paper"
    run("train", "--config", "run/config.toml", "--preset", "paper", "-o", "again")
    run(*as_paper, "--no-validate", "-o", "paper")
    assert Path("again/model.npz").read_bytes() == Path("paper/model.npz").read_bytes()
    assert load_model("again").extractor.whitening is None
    Path("c.toml").write_text("[teacher]\nenabled = true")
    said = run(
        *as_paper,
        "--config",
        "c.toml",
        "-o",
        "c",
    )
    assert "override the preset 'paper': teacher.enabled" in said.stderr


@pytest.mark.usefixtures("three_class_cube")
def test_a_config_marks_the_arrays_that_it_cannot_hold(refused):
    mask, labels = np.arange(45)[:, None].repeat(45, 1) < 40, write_tiff("y.tif", SCENE.sparse)
    train("cube.tif", labels, mask=mask, test_labels=SCENE.truth, output="run", **QUICK)
    assert tomllib.loads(Path("run/config.toml").read_text())["missing"] == ["mask", "test_labels"]
    refused(
        ["train", "--config", "run/config.toml", "-o", "again"], "mask and test_labels", status=2
    )
    train(config="run/config.toml", mask=mask, test_labels=SCENE.truth, output="again")
    assert Path("again/model.npz").read_bytes() == Path("run/model.npz").read_bytes()

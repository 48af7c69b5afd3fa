"""Training on a cube of any format, or on a library."""

import json
from pathlib import Path

import numpy as np
import pytest
from libraries import KINDS, NAMES, SCENE, named, write_sli
from scenes import write_envi, write_mat73
from scipy.io import savemat

from hsi_rvm import classify, train
from scripts.common.sample_files import write_tiff


@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_every_format_gives_the_same_map(scene, preset):
    savemat("v5.mat", {"cube": scene.cube})
    cubes = ["v5.mat", write_mat73("v73.mat", cube=scene.cube), write_tiff("x.tif", scene.cube)]
    cubes += [
        write_envi(f"{name}.img", scene.cube, interleave=name) for name in ("bsq", "bil", "bip")
    ]
    maps = [
        classify(cube, train(cube, scene.sparse, preset=preset, validate=False).model).classes
        for cube in cubes
    ]
    assert all((each == maps[0]).all() for each in maps)


def test_a_library_maps_a_cube_by_wavelength(run):
    metrics = json.loads(run("train", write_sli(), "--label-field", "kind", "--json").stdout)
    assert metrics["overall_accuracy"] > 0.97 and metrics["test_pixels_beside_training"] == 0
    assert [each["training_groups"] for each in metrics["classes"]] == [
        KINDS.count(k) for k in sorted(set(KINDS))
    ]
    assert metrics["classes"][0]["colour"] == "#010203"
    assert Path("run/report.html").exists() and not Path("run/map.tif").exists()
    result = classify(write_tiff("x.tif", SCENE.cube[..., ::-1], SCENE.wavelengths[::-1]))
    assert np.mean(named(result) == np.vectorize(NAMES.get)(SCENE.truth)) > 0.97
    run("train", "--config", "run/config.toml", "-o", "again")

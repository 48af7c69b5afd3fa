"""Bringing scenes and libraries to one set of bands and one radiometry."""

from pathlib import Path

import numpy as np
from libraries import NAMES, SCENE, named, write_sli, write_table
from scenes import box, make_scene, read_raster, write_vectors

from hsi_rvm import classify, train
from scripts.common.sample_files import write_tiff


def test_training_aligns_a_darker_scene_but_not_one_of_other_materials():
    scene = make_scene(45, 45, noise=60)
    first = {"cube": write_tiff("a.tif", scene.cube), "labels": write_tiff("y.tif", scene.sparse)}
    dark = {"cube": write_tiff("b.tif", scene.cube / 6), "labels": "y.tif"}
    model = train(scenes=[first, dark], validate=False, output="run").model
    assert (read_raster("run/map_2.tif") == scene.truth).mean() > 0.98
    assert (classify("b.tif", model).classes == scene.truth).mean() > 0.98
    tinted = {
        "cube": write_tiff("c.tif", scene.cube * np.linspace(0.8, 1.2, 24)),
        "labels": write_tiff("z.tif", np.where(scene.sparse, 77, 0).astype(np.uint8)),
    }
    model = train(scenes=[first, tinted], validate=False).model
    assert (classify("c.tif", model).classes == 77).mean() > 0.98


def test_a_library_beside_a_scenes_labels():
    cube = write_tiff("x.tif", SCENE.cube, SCENE.wavelengths)
    polygons = write_vectors("v.gpkg", [box(2, 6, 2, 6), box(2, 6, 17, 21)], kind=["water", "soil"])
    truth = np.vectorize(NAMES.get)(SCENE.truth)
    for labels in ([polygons, write_sli()], ["library.sli"]):
        run = train(cube, labels, label_field="kind", output="run", overwrite=True, validate=False)
        assert np.mean(named(classify(cube, run.model)) == truth) > 0.97
        assert Path("run/map.tif").exists() and not Path("run/map_2.tif").exists()


def test_bands_that_the_library_lacks_are_dropped():
    wider = np.dstack([SCENE.cube, SCENE.cube[..., :3]])
    cube = write_tiff("x.tif", wider, [*SCENE.wavelengths, 1500, 1520, 1540])
    run = train(cube, write_table("t.csv"), label_field="kind", validate=False)
    assert run.metrics["dropped_bands"] == {"not in t": "25-27"}


def test_a_library_of_another_sensor_gets_the_plainer_model():
    between = (SCENE.cube[..., 1:] + SCENE.cube[..., :-1]) / 2
    cube = write_tiff("x.tif", between, SCENE.wavelengths[:-1] + 10)
    alone = train(write_sli(), label_field="kind", validate=False, drop_bands=[1, 24]).model
    beside = train(cube, "library.sli", label_field="kind", output="run").model
    for model in (alone, beside):
        result = classify(cube, model)
        assert np.mean(named(result) == np.vectorize(NAMES.get)(SCENE.truth)) > 0.95
        assert result.summary.mean_confidence < 0.85
    assert classify(cube, alone).summary.fallback

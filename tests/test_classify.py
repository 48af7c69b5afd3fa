import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import spectral
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from scenes import (
    CRS,
    TRANSFORM,
    box,
    make_scene,
    read_raster,
    write_envi,
    write_tiff,
    write_vectors,
)
from scipy.io import loadmat

from hsi_rvm import HsiRvmError, classify, load_model, open_cube, train
from hsi_rvm.io.cubes.tiling import tile
from hsi_rvm.workflows.classify.job import Job, map_block
from hsi_rvm.workflows.classify.planning import plan_blocks


@pytest.fixture(scope="module")
def model(trained):
    return load_model(trained / "run")


@pytest.fixture(scope="module")
def large():
    return make_scene(300, 330).cube


def job_for(model, cube, *extras):
    return Job(model.match(cube), ("classes", *extras))


def test_the_products(run, trained, scene, model):
    run(
        "classify",
        trained / "cube.tif",
        "--model",
        trained / "run",
        "--probabilities",
        "p.tif",
        "--confidence",
        "c.tif",
    )
    with rasterio.open("cube_classes.tif") as dataset:
        assert (dataset.crs, dataset.transform, dataset.nodata) == (CRS, TRANSFORM, 0)
        assert dataset.profile["tiled"] and dataset.compression
        assert dataset.colormap(1)[9][:3] == model.legend.colours[9]
    with rasterio.open("p.tif") as dataset:
        assert dataset.descriptions == ("Class 1", "Class 2", "Class 5", "Class 9")
    classes, shares, confidence = map(read_raster, ("cube_classes.tif", "p.tif", "c.tif"))
    assert (classes == scene.truth).mean() > 0.85
    np.testing.assert_array_equal(classes, read_raster(trained / "run" / "map.tif"))
    np.testing.assert_allclose(shares.sum(axis=2), 1, atol=1e-5)
    np.testing.assert_array_equal(np.array([1, 2, 5, 9])[shares.argmax(axis=2)], classes)
    np.testing.assert_array_equal(shares.max(axis=2), confidence)
    doubtful = classify(scene.cube, model, min_confidence=0.8).classes
    np.testing.assert_array_equal(doubtful, classes * (confidence >= 0.8))


def test_other_formats_keep_ids_names_and_place(run, trained, model):
    expected = read_raster(trained / "run" / "map.tif")
    for name in ("m.hdr", "m.png", "m.mat"):
        run("classify", trained / "cube.tif", "--model", trained / "run", "-o", name)
        assert (
            json.loads(
                run("evaluate", name, "--labels", trained / "run" / "map.tif", "--json").stdout
            )["overall_accuracy"]
            == 1
        )
    for name in ("m.img", "m.png"):
        with rasterio.open(name) as dataset:
            assert (dataset.crs.to_epsg(), dataset.transform, dataset.nodata) == (
                32633,
                TRANSFORM,
                0,
            )
            assert dataset.colormap(1)[5][:3] == model.legend.colours[5]
            np.testing.assert_array_equal(dataset.read(1), expected)
    assert spectral.open_image("m.hdr").metadata["class names"][9] == "Class 9"
    np.testing.assert_array_equal(loadmat("m.mat")["classes"], expected)
    classify(trained / "cube.tif", model, probabilities="p.hdr")
    np.testing.assert_allclose(read_raster("p.img").sum(axis=2), 1, atol=1e-5)


def test_class_zero_is_distinct_from_nodata(run, scene):
    cube = scene.cube.copy()
    cube[-5:] = 0
    write_vectors(
        "v.gpkg", [box(0, 9, 0, 9), box(0, 9, 15, 24), box(66, 68, 0, 2)], kind=[0, 255, 0]
    )
    result = run("train", write_tiff("x.tif", cube), "--labels", "v.gpkg", "--no-validate")
    assert "4 pixels on nodata" in result.stderr
    with rasterio.open("run/map.tif") as dataset:
        assert np.unique(dataset.read(1)).tolist() == [0, 255, dataset.nodata]
    metrics = json.loads(run("evaluate", "run/map.tif", "--labels", "v.gpkg", "--json").stdout)
    assert metrics["confusion"]["unclassified"] == [4, 0]
    assert metrics["classes"][0]["producers_accuracy"] > 0.9


def test_control_points_and_rpcs_carry_over(scene, model):
    gcps = [GroundControlPoint(r, c, 10 + c, 50 - r) for r, c in [(0, 0), (0, 9), (9, 0)]]
    terms = [1.0] + [0.0] * 19
    rpcs = RPC(0, 1, 50, 1, terms, terms, 0, 1, 10, 1, terms, terms, 0, 1)
    write_tiff("x.tif", scene.cube, transform=None, crs="EPSG:4326", gcps=gcps, rpcs=rpcs)
    classify("x.tif", model, "m.tif")
    with rasterio.open("m.tif") as dataset:
        assert [(p.row, p.x) for p in dataset.gcps[0]] == [(0, 10), (0, 19), (9, 10)]
        assert (dataset.gcps[1], dataset.rpcs.lat_off) == ("EPSG:4326", 50)


def test_a_large_output_is_a_bigtiff():
    from hsi_rvm.io.grid import Grid
    from hsi_rvm.io.outputs.formats import open_writer
    from hsi_rvm.io.outputs.product import Product

    with open_writer(Path("big.tif"), Grid(24_000, 24_000), Product("c", ["c"])):
        pass
    assert Path("big.tif").read_bytes()[:3] == b"II+"


@pytest.mark.parametrize("size", [(37, 1000), (100, 64), (1000, 129)])
def test_blocks_join_without_seams(model, large, size):
    cube = open_cube(large)
    job, whole = (
        job_for(model, cube, "probabilities"),
        classify(cube, model, probabilities=True, jobs=1),
    )
    for block in tile(cube, *size):
        window, products, *_ = map_block(job, block)
        np.testing.assert_array_equal(products["classes"][0], whole.classes[window.slices])
        found = products["probabilities"].transpose(1, 2, 0)
        np.testing.assert_allclose(found, whole.probabilities[window.slices], atol=1e-5)


def test_a_crop_and_float64_give_the_same_map(model, large):
    whole, halo = classify(large, model).classes, model.halo
    crop = classify(large[20:220, 33:233], model).classes[halo:-halo, halo:-halo]
    np.testing.assert_array_equal(crop, whole[20 + halo : 220 - halo, 33 + halo : 233 - halo])
    experts = [
        replace(each, reducer=each.reducer.astype(float), machine=each.machine.astype(float))
        for each in model.head.experts
    ]
    double = replace(model, head=replace(model.head, experts=tuple(experts)))
    assert (classify(large, double).classes == whole).mean() > 0.999


def test_plans_cover_the_cube_and_respect_memory(model):
    cube = open_cube(np.broadcast_to(make_scene(1, 1).cube, (9000, 7000, 24)))
    job = Job(model.match(cube, force=True, gain=1), ("classes", "probabilities"))
    (roomy, many), (tight, few) = plan_blocks(job, 16, 8000), plan_blocks(job, 16, 400)
    assert many == 16 > few and len(tight) > len(roomy)
    assert {sum(np.prod(block.shape) for block in blocks) for blocks in (roomy, tight)} == {
        63_000_000
    }
    with pytest.raises(HsiRvmError, match="too little"):
        plan_blocks(job, 1, 100)


def test_nodata_and_masks_are_unclassified_and_harm_no_neighbour(model, scene):
    keep = np.ones(scene.truth.shape, bool)
    keep[20:30, :50] = keep[50] = False
    masked = classify(scene.cube, model, mask=keep, confidence=True)
    holed = classify(np.where(keep[..., None], scene.cube, np.nan), model)
    np.testing.assert_array_equal(masked.classes, holed.classes)
    np.testing.assert_array_equal(masked.classes > 0, keep)
    np.testing.assert_array_equal(np.isfinite(masked.confidence), keep)
    assert not classify(np.zeros_like(scene.cube), model).classes.any()


def test_a_cloud_gets_low_confidence(model, scene):
    cloudy = scene.cube.copy()
    cloudy[10:20, 10:20] = 9000 + cloudy[10:20, 10:20] // 10
    confidence = classify(cloudy, model, confidence=True).confidence
    assert confidence[10:20, 10:20].max() < 0.35 < 0.8 < np.median(confidence)


def test_bands_are_matched_by_wavelength(model, scene):
    expected = classify(scene.cube, model).classes
    order = np.random.default_rng(0).permutation(25)
    more = np.dstack([scene.cube, scene.cube[..., 0]])[..., order]
    shuffled = open_cube(more, wavelengths=np.append(scene.wavelengths, 2000)[order] / 1000)
    np.testing.assert_array_equal(classify(shuffled, model).classes, expected)
    finer = open_cube(scene.cube.repeat(2, axis=2), wavelengths=395 + 10 * np.arange(48))
    assert (classify(finer, model).classes == expected).mean() > 0.99
    with pytest.raises(HsiRvmError, match="between 800 and 860 nm"):
        classify(open_cube(scene.cube[..., :20], wavelengths=scene.wavelengths[:20]), model)


def test_units(run, refused, trained, scene, model):
    expected = classify(scene.cube, model).classes
    arguments = ["classify", write_tiff("unit.tif", scene.cube / 1e4), "--model", trained / "run"]
    refused(arguments, "other units", "--gain 10000")
    run(*arguments, "--gain", 10000)
    assert (read_raster("unit_classes.tif") == expected).mean() > 0.999
    declared = write_envi("x.img", scene.cube, "reflectance scale factor = 10000")
    np.testing.assert_array_equal(classify(declared, model).classes, expected)
    scaled = train(declared, scene.sparse, preset="paper", validate=False).model
    one, other, third = (
        classify(cube, scaled).classes for cube in (declared, scene.cube, "unit.tif")
    )
    assert (one == other).all() and (one == third).mean() > 0.999


def test_bad_input(refused, trained, scene):
    cube, model = trained / "cube.tif", ["--model", trained / "run"]
    write_tiff("few.tif", scene.cube[..., :9])
    write_tiff("mine.tif", scene.cube)
    refused(["classify", cube], "run does not exist", "Train first")
    refused(["classify", "few.tif", *model], "9 bands", "24")
    refused(["classify", cube, *model, "-o", "m.jpg"], ".tif")
    refused(["classify", cube, *model, "--confidence", "c.png"], "PNG")
    refused(["classify", cube, *model, "-o", "few.tif"], "--overwrite")
    refused(["classify", "mine.tif", *model, "-o", "mine.tif", "--overwrite"], "is an input")
    refused(["classify", cube, *model, "-o", "a.tif", "--confidence", "a.tif"], "Two outputs")
    write_envi("e.dat", scene.cube)
    refused(["classify", "e.dat", *model, "-o", "e.img", "--overwrite"], "e.hdr is an input")


def test_many_cubes(run, trained, scene):
    cubes = [write_tiff("a.tif", scene.cube), "missing.tif", write_tiff("b.tif", scene.cube)]
    arguments = [
        "classify",
        *cubes,
        "--model",
        trained / "run",
        "-o",
        "maps",
        "--confidence",
        "sure.tif",
    ]
    assert "1 of 3 cubes failed" in run(*arguments, status=1).stderr
    assert len(list(Path("maps").glob("[ab]_*.tif"))) == 4
    write_tiff("missing.tif", scene.cube)
    written = run(*arguments, "--skip-existing").stdout.split()
    assert [Path(path).name for path in written] == ["missing_sure.tif", "missing_classes.tif"]


def command(trained, cube, *more):
    return [sys.executable, "-m", "hsi_rvm", "classify", cube, "--model", trained / "run", *more]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize(
    ("name", "limit"), [("m.tif", 900), ("m.tif", 4000), ("m.hdr", 4000), ("m.mat", 900)]
)
def test_a_full_disk_harms_nothing(trained, large, name, limit):
    import resource

    classify(write_tiff("x.tif", large), trained / "run")  # compiles what the command needs
    Path(name).write_text("earlier")
    result = subprocess.run(
        command(trained, "x.tif", "-o", name, "--overwrite"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "free space" in result.stderr
    assert "Traceback" not in result.stderr
    assert Path(name).read_text() == "earlier"
    assert {path.name for path in Path().iterdir()} == {"x.tif", name}


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("number", [2, 9, 15])
def test_a_signal_leaves_nothing_that_looks_finished(trained, large, number):
    import signal

    write_envi("x.img", np.tile(large, (6, 4, 1)))
    Path("m.tif").write_text("earlier")
    process = subprocess.Popen(
        command(trained, "x.img", "-o", "m.tif", "--overwrite"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not list(Path().glob(".*/m.tif")):
        time.sleep(0.01)
    process.send_signal(number)
    assert process.wait() != 0
    assert Path("m.tif").read_text() == "earlier"
    assert bool(list(Path().glob(".*"))) == (number == 9)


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

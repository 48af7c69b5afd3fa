"""Batches, reruns and failures, and what a run leaves in the process."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scenes import ROOT, make_scene, read_raster, write_envi, write_tiff
from sklearn.datasets import load_iris
from threadpoolctl import threadpool_info, threadpool_limits

from hsi_rvm import RVC, RVR, HsiRvmError, classify, evaluate, open_cube, suggest, train

QUICK = {"validate": False, "reducer": {"components": 12, "landmarks": 32}}


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_an_empty_tile_gives_an_empty_map(run, trained, scene):
    write_tiff("a.tif", scene.cube * 0 - 1, nodata=-1)
    write_tiff("b.tif", scene.cube)
    run("classify", "a.tif", "b.tif", "--model", trained / "run", "-o", "maps")
    assert not read_raster("maps/a_classes.tif").any() and read_raster("maps/b_classes.tif").all()
    assert not classify("b.tif", trained / "run", mask=scene.truth * 0).classes.any()
    with pytest.raises(HsiRvmError, match="no unlabelled pixel"):
        suggest("a.tif", trained / "run")


def test_only_a_map_of_the_same_model_and_cube_is_skipped(run, trained, scene):
    Path("other").mkdir()
    write_tiff("x.tif", scene.cube)
    write_tiff("other/x.tif", scene.cube[::-1])
    train(scene.cube, scene.sparse, output="second", **QUICK)

    def written(cube, model):
        run("classify", cube, "--model", model, "-o", "m.tif", "--skip-existing", "--overwrite")
        return Path("m.tif").stat().st_mtime_ns

    assert written("x.tif", trained / "run") == written("x.tif", trained / "run")
    assert len({written("x.tif", m) for m in (trained / "run", "second")}) == 2
    assert len({written(cube, "second") for cube in ("x.tif", "other/x.tif")}) == 2


def test_a_model_remembers_its_nodata(scene):
    cube = scene.cube.copy()
    cube[:5, :, 3:9] = 32767
    model = train(cube, scene.sparse, nodata=32767, **QUICK).model
    assert np.array_equal(classify(cube, model).classes == 0, cube[..., 3] == 32767)


def test_the_compiled_cache_is_keyed_on_all_compiled_source():
    shutil.copytree(ROOT / "hsi_rvm", "hsi_rvm", ignore=shutil.ignore_patterns("data", "__py*"))
    header = "from hsi_rvm.compute.jit import compiled\n"
    Path("hsi_rvm/learn/caller.py").write_text(
        f"{header}from hsi_rvm.compute.callee import part\n@compiled(int)\ndef outer(): return "
        "part()"
    )
    for value in "12":
        source = f"{header}@compiled(int)\ndef part(): return {value}"
        Path("hsi_rvm/compute/callee.py").write_text(source)
        code = "import sys; sys.dont_write_bytecode = True\n"
        assert python(code + "from hsi_rvm.learn.caller import outer; print(outer())") == value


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


def test_a_narrow_window_of_a_wide_envi_file_takes_little_memory():
    cube = open_cube(write_envi("x.img", np.ones((40, 20000, 30), "i2"), interleave="bil"))
    tracemalloc.start()
    assert cube.read((0, 40, 50, 60)).sum() == 40 * 10 * 30
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**23


def test_too_many_labels_are_refused_before_the_cube_is_read():
    class Unreadable:
        def strips(self, windows):
            pytest.fail("the cube was read")

    cube = open_cube(np.broadcast_to(np.float32(1), (1800, 1800, 8)))
    object.__setattr__(cube, "reader", Unreadable())
    with pytest.raises(HsiRvmError, match="limit of 3,000,000"):
        train(cube, (np.arange(1800**2).reshape(1800, 1800) // 900 % 2 + 1).astype("u1"))


def test_odd_arguments(refused, trained, scene):
    cube, model = trained / "cube.tif", trained / "run"
    refused(["classify", cube, "--model", model, "--gain", "nan"], "gain")
    for labels in (str(trained / "labels.tif"), scene.sparse):
        found = suggest(cube, model, labels=labels)
        assert len(found["row"]) and not scene.sparse[found["row"], found["col"]].any()


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["x.csv", "x.gpkg"])
def test_suggest_on_a_full_disk(trained, name):
    suggest(trained / "cube.tif", trained / "run")  # so that nothing is left to compile
    message = python(
        "import resource, hsi_rvm\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
        f"cube, model = {str(trained / 'cube.tif')!r}, {str(trained / 'run')!r}\n"
        f"try: hsi_rvm.suggest(cube, model, output={name!r})\n"
        "except hsi_rvm.HsiRvmError as error: print(error)"
    )
    assert name in message and not list(Path().iterdir())


@pytest.mark.parametrize("solver", ["sequential", "mackay"])
@pytest.mark.parametrize("weight", [1 / 150, 1e5, 1e12])
def test_uniform_weights_of_any_size(solver, weight):
    X, y = load_iris(return_X_y=True)
    assert RVC(solver=solver).fit(X, y, weight).score(X, y) > 0.95
    assert RVR(solver=solver).fit(X[:, :3], X[:, 3], weight).score(X[:, :3], X[:, 3]) > 0.9


def test_many_rows_of_few_values():
    X = np.random.default_rng(0).integers(0, 5, (200_000, 2))
    assert RVC().fit(X, X.sum(axis=1) % 3, 20).score(X, X.sum(axis=1) % 3) == 1


def test_a_refused_refit_keeps_the_model():
    X, y = load_iris(return_X_y=True)
    expected = (fitted := RVC().fit(X, y)).predict(X)
    with pytest.raises(HsiRvmError):
        fitted.fit(X[:, :2], y * 0)
    assert np.array_equal(fitted.predict(X), expected)


def test_concurrent_fits_leave_blas_as_it_was():
    X, y = load_iris(return_X_y=True)
    RVC().fit(X, y)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(lambda _: RVC().fit(X, y), range(12)))
        assert threadpool_info() == before


def test_reading_leaves_the_warning_filters(trained):
    code = (
        "import warnings, rasterio\nbefore = list(warnings.filters)\nimport hsi_rvm\n"
        f"hsi_rvm.open_cube({str(trained / 'cube.tif')!r}).read()\n"
        "print(warnings.filters == before)"
    )
    assert python(code) == "True"


def test_evaluate_counts_and_percentages_share_one_base(scene):
    mapped = scene.truth.copy()
    mapped[:35] = 0
    found = evaluate(mapped, scene.truth)
    assert (found["overall_accuracy"], found["coverage"], found["test_pixels"]) == (1, 0.5, 35 * 90)

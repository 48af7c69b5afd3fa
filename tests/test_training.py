import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
import shapely.affinity
from scenes import (
    PINES,
    ROOT,
    box,
    make_scene,
    read_raster,
    write_envi,
    write_mat73,
    write_tiff,
    write_vectors,
)
from scipy.io import loadmat, savemat
from sklearn.metrics import roc_auc_score

from hsi_rvm import classify, load_model, open_cube, save_model, train

EASY = make_scene(40, 45, noise=40)


def test_demo_reaches_its_accuracy_and_writes_everything(run):
    assert "Corn-notill" in run("demo").stdout
    metrics = json.loads(Path("demo/metrics.json").read_text())
    assert metrics["overall_accuracy"] > 0.99
    assert metrics["expected_calibration_error"] < 0.05
    assert metrics["relevance_vectors"] <= 540
    assert metrics["test_pixels_beside_training"] > 4000
    names = {"model.npz", "map.tif", "map.png", "report.html", "per_class.csv", "confusion.csv"}
    assert names < {path.name for path in Path("demo").iterdir()}


@pytest.mark.parametrize(("preset", "least"), [("paper", 0.72), ("spectral", 0.855)])
def test_the_other_presets_on_indian_pines(preset, least):
    config = ROOT / "configs" / "indian_pines_paper.toml"
    assert train(config=config, preset=preset).metrics["overall_accuracy"] > least


def test_a_missing_class_gets_low_confidence():
    truth = loadmat(PINES / "Indian_pines_gt.mat")["indian_pines_gt"]
    labels = truth * (truth != 8) * (np.random.default_rng(0).random(truth.shape) < 0.05)
    cube = open_cube(PINES / "Indian_pines_corrected.mat")
    confidence = classify(
        cube, train(cube, labels, validate=False).model, confidence=True
    ).confidence
    assert roc_auc_score(truth[truth > 0] != 8, confidence[truth > 0]) > 0.9


def test_context_counts_only_where_it_helps(trained):
    assert load_model(trained / "run").head.blend.weights[0, 0] < 0.2
    speckled = make_scene(50, 50, field=1)
    order = np.random.default_rng(0).permutation(2500)
    cube, labels = speckled.cube.reshape(2500, -1)[order], speckled.truth.ravel()[order]
    run = train(cube.reshape(50, 50, -1), labels.reshape(50, 50), split={"fraction": 0.2})
    alone = train(
        cube.reshape(50, 50, -1), labels.reshape(50, 50), split={"fraction": 0.2}, preset="spectral"
    )
    assert run.metrics["overall_accuracy"] > alone.metrics["overall_accuracy"] - 0.02


def test_test_labels_change_nothing_in_the_model(scene):
    wrong = np.where(scene.truth == 1, 77, 1)
    for name, test_labels in (("a", scene.truth), ("b", wrong)):
        train(scene.cube, scene.sparse, test_labels=test_labels, output=name)
    train(scene.cube, scene.sparse, output="c", jobs=1)
    train(scene.cube, scene.sparse, output="other", seed=1, validate=False)
    a, b, c, other = (Path(name, "model.npz").read_bytes() for name in ("a", "b", "c", "other"))
    assert a == b == c != other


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


def test_labels_alone_are_validated_on_held_out_regions():
    metrics = train(EASY.cube, EASY.truth, preset="paper").metrics
    assert "held-out regions" in metrics["protocol"]
    assert metrics["training_pixels"] == EASY.truth.size
    assert metrics["overall_accuracy"] > 0.95
    blocks = train(EASY.cube, EASY.truth, preset="paper", split={"block_size": 10}).metrics
    assert blocks["test_pixels_beside_training"] == 0


def test_validation_exposes_labels_that_only_position_explains():
    cube = make_scene(96, 96, ids=range(1, 65), field=12, noise=20).cube
    classes = np.random.default_rng(0).integers(1, 3, (8, 8))
    labels = np.kron(classes, np.pad(np.ones((4, 4), int), 4))
    assert train(cube, labels).metrics["overall_accuracy"] < 0.75


def test_tiny_classes_train_and_are_reported_untested(run):
    labels = EASY.sparse.astype(np.uint16) * (EASY.sparse != 9)
    labels[tuple(np.argwhere(EASY.truth == 9)[0])] = 900
    output = run("train", write_tiff("x.tif", EASY.cube), "--labels", write_tiff("y.tif", labels))
    assert re.search("Not tested +Class 900", output.stdout)
    assert (read_raster("run/map.tif")[EASY.truth == 9] == 900).mean() > 0.5


@pytest.mark.parametrize("preset", ["auto", "paper"])
@pytest.mark.parametrize("shape", [(1, 2, 3), (6, 1, 1), (3, 3, 300)])
def test_the_smallest_problems(shape, preset):
    cube = np.random.default_rng(0).random(shape) + 1
    labels = np.arange(shape[0] * shape[1]).reshape(shape[:2]) % 2 + 1
    model = train(cube, labels, preset=preset, output="run").model
    np.testing.assert_allclose(
        classify(cube, model, probabilities=True).probabilities.sum(axis=2), 1, 1e-5
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"reducer": {"method": "none"}, "rvm": {"kernel": "wavelet", "multi_class": "ovo"}},
        {
            "reducer": {"method": "pca"},
            "rvm": {"kernel": "poly", "solver": "mackay", "max_basis": 40},
        },
        {"reducer": {"method": "rbf"}, "rvm": {"kernel": "linear"}, "teacher": {"enabled": False}},
        {"whitening": {"method": "none"}, "context": {"mix": [1, 0, 1, 0], "vote": True}},
        {"calibration": {"enabled": False}, "teacher": {"gamma": 1, "ridge": 0.1}},
    ],
)
def test_any_stages_save_and_load(settings):
    model = train(EASY.cube, EASY.sparse, validate=False, **settings).model
    save_model(model, "m.npz")
    before, after = (classify(EASY.cube, m, probabilities=True) for m in (model, "m.npz"))
    np.testing.assert_array_equal(before.probabilities, after.probabilities)
    assert (after.classes == EASY.truth).mean() > 0.95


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


def test_bad_training_input(refused, trained):
    cube, labels = trained / "cube.tif", trained / "labels.tif"
    savemat("small.mat", {"gt": np.ones((5, 6))})
    write_vectors("far.gpkg", [box(900, 910, 0, 5)], kind=[1])
    write_vectors("one.gpkg", [box(0, 5, 0, 5)], kind=[1])
    refused(["train", "no.tif", "--labels", labels], "no.tif does not exist")
    refused(["train", cube, "--labels", "small.mat"], "5 x 6", "70 x 90")
    refused(["train", cube, "--labels", "far.gpkg"], "1 features outside the cube")
    refused(["train", cube, "--labels", "one.gpkg"], "only one class")
    refused(["train", cube, "--labels", labels, "--test-labels", labels], "also training pixels")
    refused(["train", cube, "--labels", labels, "-o", trained / "run"], "--overwrite")


AWKWARD = ["=SUM(A1)", "a, {b}", "<script>é</script> [red]", "; $x^$"]


def test_class_names_stay_text_everywhere(run):
    shapes = [box(0, 4, 15 * n, 15 * n + 4) for n in range(3)] + [box(15, 19, 15, 19)]
    shapes += [shapely.affinity.translate(shape, 0, -30 * 8) for shape in shapes]
    write_vectors("v.gpkg", shapes, name=AWKWARD * 2)
    printed = run("train", write_tiff("x.tif", EASY.cube), "--labels", "v.gpkg").stdout
    assert "[red]" in printed
    page = Path("run/report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and "&lt;script&gt;é" in page and "http" not in page
    for table in ("per_class.csv", "confusion.csv"):
        cells = {
            cell
            for row in csv.reader(Path("run", table).read_text("utf-8-sig").splitlines())
            for cell in row
        }
        assert {"'=SUM(A1)", *AWKWARD[1:]} < cells and "=SUM(A1)" not in cells
    for name in ("m.tif", "m.hdr", "m.mat", "m.png"):
        run("classify", "x.tif", "-o", name)
        found = json.loads(run("info", name, "--json").stdout)["classes"]
        assert sorted(entry["name"] for entry in found) == sorted(AWKWARD)


def test_real_scenes_train_in_one_command(shared, run):
    potsdam, berlin = shared / "enmap_potsdam", shared / "berlin_enmap_sim"
    run(
        "train",
        potsdam / "cube.tif",
        "--labels",
        potsdam / "points.gpkg",
        "--label-field",
        "level_2",
    )
    run("classify", potsdam / "tile.tif")  # it declares a scale factor that the mosaic lost
    tile = read_raster("tile_classes.tif")
    assert (tile == read_raster("run/map.tif")[96:128, 64:96]).mean() > 0.9
    shapefile = berlin / "LandCov_BerlinUrbanGradient.shp"
    cube = berlin / "EnMAP_BerlinUrbanGradient.bsq"
    run(
        "train", cube, "--labels", shapefile, "--label-field", "Level_2", "--no-validate", "-o", "b"
    )
    assert load_model("b").legend.names[1] == "Roof"

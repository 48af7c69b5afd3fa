"""Ground that is unlike the labels is measured, left unclassified and counted."""

import json
from pathlib import Path

import numpy as np
import pytest
import rasterio
from laboratory import BELT, scan_of, tray
from scenes import make_scene, read_raster
from scipy.io import loadmat
from scipy.spatial.distance import cdist

from hsi_rvm import HsiRvmError, classify, predict, train
from hsi_rvm.io.csv_files import write_csv
from hsi_rvm.model.expert import View
from hsi_rvm.model.novelty import Novelty, ambiguity
from scripts.common.sample_files import TRANSFORM, write_tiff
from scripts.common.scenes import other_scenes

SCENE = make_scene(noise=80)
RIVER = np.zeros(SCENE.truth.shape, bool)
RIVER[:, 40:50] = True
HOLE = np.zeros_like(RIVER)
HOLE[:5, :5] = True
WATER = np.random.default_rng(0).normal(np.linspace(1500, 200, 24), 80, SCENE.cube.shape)
CUBE = np.where(HOLE[..., None], np.nan, np.where(RIVER[..., None], WATER, SCENE.cube)).astype("f4")
LABELS = SCENE.sparse * ~RIVER * ~HOLE


@pytest.fixture(scope="module")
def river_model():
    return train(CUBE, LABELS, validate=False).model


def test_the_formula():
    rng = np.random.default_rng(0)
    labels, centres, X = (rng.normal(size=(count, 4)).astype("f4") for count in (9, 5, 200))
    to_classes = rng.uniform(1, 2, (3, 200))
    novelty = Novelty(View(0, 4), labels, centres, (0.5, 3.0), edge=1.7, limit=None)

    nearest, second, _ = np.sort(to_classes, axis=0)
    to_label, to_centre = (cdist(X, each, "sqeuclidean").min(axis=1) for each in (labels, centres))
    score = to_label * np.sqrt(nearest / second / to_centre.clip(0.5, 3))
    found = novelty(X.T, ambiguity(to_classes))
    np.testing.assert_allclose(found, np.sqrt(score) / 1.7, rtol=1e-4)


@pytest.mark.parametrize("preset", ["auto", "spectral", "paper"])
def test_a_river_that_no_label_shows_stays_unclassified(preset):
    model = train(CUBE, LABELS, preset=preset, validate=False).model
    result = classify(CUBE, model, novelty=True)
    np.testing.assert_array_equal(result.classes == 0, RIVER | HOLE)
    np.testing.assert_array_equal(np.isnan(result.novelty), HOLE)
    assert (result.summary.pixels, result.summary.too_novel_pixels) == ((~HOLE).sum(), RIVER.sum())
    assert np.mean(result.novelty[~RIVER & ~HOLE] <= 1) == pytest.approx(0.95, abs=0.04)


def test_the_report_and_classify_state_one_figure(run):
    write_tiff("cube.tif", CUBE)
    run("train", "cube.tif", "--labels", write_tiff("labels.tif", LABELS))
    result = run("classify", "cube.tif", "--novelty", "novelty.tif", "--json")
    with rasterio.open("novelty.tif") as written:
        assert (written.transform, written.descriptions) == (TRANSFORM, ("novelty",))
        share = np.mean(written.read(1)[~HOLE] <= 1)
    (summary,) = json.loads(result.stdout)
    metrics = json.loads(Path("run/metrics.json").read_text("utf-8"))
    assert summary["too_novel_pixels"] == metrics["too_novel_pixels"] == RIVER.sum()
    assert summary["applicable_share"] == metrics["applicable_share"] == share
    assert f"{1 - share:.0%} unlike the labels; 700 too novel" in result.stderr
    assert f"{1 - share:.0%} of the map is unlike" in Path("run/report.html").read_text("utf-8")
    np.testing.assert_array_equal(read_raster("run/map.tif") == 0, RIVER | HOLE)


@pytest.mark.parametrize("limit", [0.7, 1, np.inf])
def test_max_novelty_moves_the_line(river_model, limit):
    result = classify(CUBE, river_model, novelty=True, max_novelty=limit)
    np.testing.assert_array_equal(result.classes > 0, result.novelty <= limit)
    window = river_model.match(CUBE).predict((0, 30, 30, 60), ["classes", "novelty"], limit)
    np.testing.assert_array_equal(window["classes"], result.classes[:30, 30:60])
    np.testing.assert_array_equal(window["novelty"], result.novelty[:30, 30:60])


@pytest.mark.parametrize("limit", [0, -1, np.nan])
def test_a_limit_that_maps_nothing_is_refused(river_model, limit):
    with pytest.raises(HsiRvmError, match=r"max_novelty.*above 0"):
        classify(CUBE, river_model, max_novelty=limit)


def test_a_river_gets_no_value():
    model = train(CUBE, np.where(LABELS, CUBE[..., 3] / 7, np.nan), validate=False).model
    np.testing.assert_array_equal(np.isnan(predict(CUBE, model).values), RIVER | HOLE)
    np.testing.assert_array_equal(np.isnan(predict(CUBE, model, max_novelty=np.inf).values), HOLE)


def test_test_labels_on_it_are_counted_apart():
    test = np.where(RIVER, 1, SCENE.truth) * (LABELS == 0)
    metrics = train(CUBE, LABELS, test_labels=test).metrics
    assert metrics["unclassified_test_pixels"] == RIVER.sum()
    assert metrics["skipped_labels"] == {"test pixels on nodata": HOLE.sum()}
    assert "too unlike" in train(CUBE, LABELS, test_labels=test * RIVER).metrics["protocol"]


@pytest.mark.parametrize("squares", [1, 3])
def test_a_grey_panel_is_none_of_the_classes(squares):
    cube, truth = tray(0)
    labels = np.zeros_like(truth)
    for top in range(0, 16 * squares, 16):
        labels[top : top + 10, :10] = truth[top : top + 10, :10]
    model = train(cube, labels, validate=False).model
    panel = scan_of(np.full((20, 20, len(BELT)), 0.4), 1)
    assert not classify(panel, model).classes.any()
    assert (classify(tray(1)[0], model).classes == truth).mean() > 0.99


def test_real_water_that_no_label_shows(shared):
    water = {"Potsdam": 6, "Jasper Ridge": 2}
    for scene in (each for each in other_scenes(shared) if each.name in water):
        labels, _ = scene.polygons(3, 0)
        is_water = scene.truth == water[scene.name]
        model = train(scene.cube, labels * ~is_water, validate=False).model
        is_unclassified = classify(scene.cube, model).classes == 0
        assert is_unclassified[is_water].mean() > 0.6
        assert is_unclassified[(scene.truth > 0) & ~is_water].mean() < 0.03


def test_faint_channels_count_only_beyond_their_edge():
    origin = np.zeros((1, 1), "f4")
    novelty = Novelty(View(0, 1), origin, origin[:0], (1.0, 1.0), 2.0, None, (1, 3), 5.0)
    features = np.array([[1, 1, 8], [3, 6, 6], [3, 8, 8]], "f4")
    np.testing.assert_allclose(novelty(features), [0.5, 2, 4], rtol=1e-5)


@pytest.mark.parametrize("with_cube", [True, False])
def test_a_clean_library_maps_a_noisy_cube(with_cube):
    clean = make_scene(noise=8)
    places = clean.sparse > 0
    rows = zip(clean.truth[places], clean.cube[places], strict=True)
    write_csv(Path("library.csv"), [["class", *clean.wavelengths], *([k, *x] for k, x in rows)])
    cube = write_tiff("cube.tif", SCENE.cube, SCENE.wavelengths)
    inputs = [cube, "library.csv"] if with_cube else ["library.csv"]
    model = train(*inputs, label_field="class", validate=False).model
    assert np.mean(classify(cube, model).classes > 0) > 0.99


def test_a_mottled_foreign_material_is_not_taken_for_another_sensor(shared):
    crops = loadmat(shared / "materials" / "crops.mat")
    cloth, wood, panel = (crops[name][:30, :30] / 255 for name in ("cloth", "wood", "panel"))
    labels = np.tile(np.repeat([1, 2], 30), (30, 1))
    result = classify(wood, train(np.hstack([cloth, panel]), labels, validate=False).model)
    assert not result.summary.fallback and not result.classes.any()

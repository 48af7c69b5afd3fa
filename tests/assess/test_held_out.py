"""Each tested label's prediction and doubt, in Python, in the files and on the page."""

import re
from pathlib import Path

import geopandas
import numpy as np
import pytest
from affine import Affine
from mixed_scene import BIOMASS, CUBE, SEEN
from pyproj import Transformer
from scenes import centre, make_scene, read_csv, read_raster

from hsi_rvm import classify, defaults, limits, train
from scripts.common.sample_files import CRS, TRANSFORM, write_tiff

SCENE = make_scene(75, 90, noise=120)
SQUARES = SCENE.truth * (np.indices((75, 90)) % 15 // 3 == 2).all(axis=0)


def suspects(folder):
    page = Path(folder, "report.html").read_text(encoding="utf-8")
    section = page.partition("<h2>Labels to check</h2>")[2].partition("</table>")[0]
    return [re.findall("<td.*?>(.*?)</td>", row) for row in section.split("<tr>")[2:]]


def test_a_wrong_polygon_comes_first_with_its_place_and_its_true_class():
    labels = SQUARES.copy()
    assert labels[22, 37] == 1
    labels[21:24, 36:39] = 5
    classes = {1: {"name": "=water"}, 5: {"name": "<b>reed"}}
    run = train(write_tiff("cube.tif", SCENE.cube), labels, classes=classes, output="run")
    table = run.held_out
    assert set(zip(table["row"][:9] // 3, table["col"][:9] // 3, strict=True)) == {(7, 12)}
    np.testing.assert_array_equal(table["label_id"], labels[table["row"], table["col"]])
    assert np.mean(table["label"] == table["predicted"]) == run.metrics["overall_accuracy"]
    assert len(np.unique([table["group"], table["fold"]], axis=1).T) == 30
    assert set(table["fold"]) == {0, 1, 2}

    place = centre(22, 37)
    ((where, *cells, _),) = suspects("run")
    assert where == f"row 22, col 37 (x {place.x:.9g}, y {place.y:.9g})"
    assert cells == ["&lt;b&gt;reed", "=water", "9"]
    assert "Folds" in Path("run/report.html").read_text(encoding="utf-8")

    written = read_csv("run/held_out.csv")
    assert list(written) == list(table) and written["predicted"][0] == "'=water"
    np.testing.assert_array_equal(np.array(written["doubt"], float), table["doubt"])
    points = geopandas.read_file("run/held_out.gpkg")
    assert points.crs == CRS and list(points["label"]) == list(table["label"])
    assert list(points.geometry) == list(map(centre, table["row"], table["col"]))


@pytest.mark.parametrize("output", [None, "run"])
def test_given_test_labels_are_doubted_by_the_saved_models_probabilities(output):
    test = np.zeros_like(SQUARES)
    test[1::15, 1::15] = 2
    run = train(SCENE.cube, SQUARES, test_labels=test, output=output)
    mapped = classify(SCENE.cube, run.model, probabilities=True)
    at = run.held_out["row"], run.held_out["col"]
    np.testing.assert_allclose(run.held_out["doubt"], 1 - mapped.probabilities[*at, 1], atol=1e-4)
    np.testing.assert_array_equal(run.held_out["predicted_id"], mapped.classes[at])
    assert not Path("run/held_out.gpkg").exists()


def test_a_mistyped_quantity_comes_first():
    values = np.where(SEEN, BIOMASS, np.nan)
    row, col = np.argwhere(SEEN)[40]
    values[row, col] += 3 * np.ptp(BIOMASS)
    table = train(CUBE, values, target="biomass", output="run").held_out
    assert (table["row"][0], table["col"][0]) == (row, col)
    assert table["label"][0] == pytest.approx(values[row, col])
    assert abs(table["predicted"][0] - BIOMASS[row, col]) < np.ptp(BIOMASS) / 3
    assert suspects("run")[0][:2] == [f"row {row}, col {col}", f"biomass {values[row, col]:.4g}"]


def test_points_of_scenes_in_two_zones_lie_in_one():
    elsewhere = {"crs": "EPSG:32632", "transform": TRANSFORM @ Affine.translation(500, 0)}
    scenes = [
        {"cube": write_tiff("a.tif", SCENE.cube), "labels": SQUARES},
        {"cube": write_tiff("b.tif", SCENE.cube, **elsewhere), "labels": SQUARES},
    ]
    table = train(scenes=scenes, preset="paper", output="run").held_out
    points = geopandas.read_file("run/held_out.gpkg").geometry[table["cube"] == "b.tif"]
    own = table["scene"] == 1
    moved = Transformer.from_crs("EPSG:32632", CRS, always_xy=True)
    np.testing.assert_allclose(
        [points.x, points.y], moved.transform(table["x"][own], table["y"][own])
    )


def test_the_files_are_bounded_and_none_is_left_by_a_later_run(monkeypatch):
    monkeypatch.setattr(limits, "HELD_OUT_ROWS", 50)
    inputs = write_tiff("cube.tif", SCENE.cube), SQUARES
    run = train(*inputs, preset="paper", compare=True, output="run")
    assert len(read_csv("run/held_out.csv")["row"]) == 50 < len(run.held_out["row"])
    assert train(*inputs, validate=False, output="run", overwrite=True).held_out is None
    assert not [*Path("run").glob("held_out*"), *Path("run").glob("comparison*")]
    assert read_raster("run/map.tif").shape == SQUARES.shape


def test_a_polygon_is_one_label_though_only_scattered_pixels_are_tested(monkeypatch):
    monkeypatch.setattr(defaults, "LARGE_SAMPLE", 600)
    labels = SCENE.truth * (np.indices((75, 90)) % 15 > 2).all(axis=0)
    labels[18:30, 33:45] = 5
    assert train(SCENE.cube, labels).report.details()["Doubted labels"].startswith("1:")

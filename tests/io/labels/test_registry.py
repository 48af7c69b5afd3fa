"""A class is known by its name wherever it has one."""

import json
from pathlib import Path

import numpy as np
import pytest
from label_files import image, read
from named_classes import CORNERS, IDS, NAMES, QUICK, SCENE, polygons
from scenes import centre, write_envi, write_vectors

from hsi_rvm import HsiRvmError, classify, evaluate, train
from scripts.common.sample_files import write_tiff


def points(path, **fields):
    return write_vectors(path, [centre(row + 9, col + 9) for row, col in CORNERS], **fields)


def share_named_rightly(model):
    result = classify("cube.tif", model)
    return np.mean(np.vectorize(result.legend.names.get)(result.classes) == NAMES[SCENE.truth])


@pytest.mark.usefixtures("three_class_cube")
@pytest.mark.parametrize("column", ["id", "code", "team"])
def test_names_win_over_a_number_column(column):
    polygons("a.gpkg", **{column: IDS})
    polygons("b.gpkg", 6, **{column: IDS % 3 + 1})
    run = train(
        "cube.tif", "a.gpkg", test_labels="b.gpkg", label_field="cover", output="run", **QUICK
    )
    assert run.metrics["overall_accuracy"] == 1
    assert evaluate("run/map.tif", "b.gpkg", label_field="cover")["overall_accuracy"] == 1
    both = train("cube.tif", ["a.gpkg", "b.gpkg"], label_field="cover", **QUICK).model
    assert len(both.legend.ids) == 3 and share_named_rightly(both) > 0.99


@pytest.mark.usefixtures("three_class_cube")
@pytest.mark.parametrize(
    "configured", [{1: "water", 2: "forest", 3: "soil"}, {1: "water"}, {1: "lake"}]
)
def test_the_config_gives_a_name_its_id(configured):
    classes = {id_: {"name": name} for id_, name in configured.items()}
    model = train(
        "cube.tif", polygons("a.gpkg", code=IDS), label_field="cover", classes=classes, **QUICK
    ).model
    assert share_named_rightly(model) > 0.99
    assert all(model.legend.names.get(id_, name) == name for id_, name in configured.items())


def envi_labels(name, image, names):
    return write_envi(name, image.astype(np.uint8), f"class names = {{Unclassified, {names}}}")


@pytest.mark.usefixtures("three_class_cube")
def test_two_rasters_with_their_classes_in_another_order():
    top = np.arange(45)[:, None] < 20
    first = envi_labels("a.img", SCENE.sparse * top, "forest, soil, water")
    second = envi_labels(
        "b.img", np.array([0, 3, 1, 2])[SCENE.sparse] * ~top, "soil, water, forest"
    )
    assert share_named_rightly(train("cube.tif", [first, second], **QUICK).model) > 0.99
    renamed = train("cube.tif", first, classes={3: {"name": "lake"}}, **QUICK).model
    assert renamed.legend.names == {1: "forest", 2: "soil", 3: "lake"}


@pytest.mark.usefixtures("three_class_cube")
def test_unnamed_reference_ids_are_paired_only_when_that_is_credible(run, refused):
    train("cube.tif", polygons("a.gpkg"), output="run", **QUICK)
    assert evaluate("run/map.tif", write_tiff("same.tif", SCENE.truth))["overall_accuracy"] > 0.99
    other = np.array([0, 1, 3, 4], np.uint8)[SCENE.truth]
    other[:5][other[:5] == 1] = 2
    command = ["evaluate", "run/map.tif", "--labels", write_tiff("other.tif", other), "--json"]
    refused(command, "1 forest, 2 soil, 3 water", "4 Class 4", "--rename")
    mapping = [
        f"--rename={n}={name}" for n, name in enumerate(["forest", "forest", "soil", "water"], 1)
    ]
    assert json.loads(run(*command, *mapping).stdout)["overall_accuracy"] > 0.99
    assert json.loads(run(*command, "--match-ids").stdout)["overall_accuracy"] < 0.4
    with pytest.raises(HsiRvmError, match="do not seem to agree"):
        train("cube.tif", "a.gpkg", test_labels="other.tif", **QUICK)


@pytest.mark.usefixtures("three_class_cube")
def test_classes_merge_by_renaming():
    rename = {"Forest": "land", "soil": "land"}
    run = train("cube.tif", polygons("a.gpkg"), rename=rename, output="run", **QUICK)
    assert run.model.legend.names == {1: "land", 2: "water"}
    assert evaluate("run/map.tif", "a.gpkg", config="run/config.toml")["overall_accuracy"] == 1
    train("cube.tif", "a.gpkg", output="three", **QUICK)
    merged = evaluate("three/map.tif", "a.gpkg", rename=rename)
    assert [entry["name"] for entry in merged["classes"]] == ["land", "water"]
    assert merged["overall_accuracy"] == 1


@pytest.mark.usefixtures("three_class_cube")
@pytest.mark.parametrize("answers", [IDS, IDS.astype(str).astype(object)])
@pytest.mark.parametrize("first", [False, True])
def test_answers_may_give_the_printed_ids_and_only_they_count(answers, first):
    files = [
        polygons("a.gpkg"),
        points("p.gpkg", **{"class": answers, "predicted": NAMES[IDS % 3 + 1]}),
    ]
    model = train("cube.tif", files[:: -1 if first else 1], label_field="cover", **QUICK).model
    assert model.legend.names == {1: "forest", 2: "soil", 3: "water"}
    assert model.origin["training_pixels"] == [51, 51, 51] and share_named_rightly(model) > 0.99


def test_names_in_a_second_file_take_the_first_files_ids(cube):
    write_vectors("a.gpkg", [centre(0, 0), centre(1, 1)], code=[4, 8], name=["soil", "water"])
    Path("b.csv").write_text("Filled in\n\nClass;Row;Col\nWATER;2;2\n;3;3\n4;5;5\nroof;6;6\n")
    labels = read(cube, "b.csv", "a.gpkg")
    assert np.diag(image(labels))[:7].tolist() == [4, 8, 8, 0, 0, 4, 9]

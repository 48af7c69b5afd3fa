"""A class is known by its name wherever it has one."""

import json
import tomllib
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from affine import Affine
from scenes import (
    TRANSFORM,
    box,
    centre,
    make_scene,
    read_raster,
    write_envi,
    write_tiff,
    write_vectors,
)

from hsi_rvm import HsiRvmError, classify, evaluate, load_model, train

SCENE = make_scene(45, 45, ids=(1, 2, 3), noise=40)
NAMES = np.array(["", "forest", "soil", "water"], object)
CORNERS = [(row, col) for row in range(3, 45, 15) for col in range(3, 45, 15)]
IDS = np.array([SCENE.truth[corner] for corner in CORNERS])
QUICK = {"preset": "paper", "validate": False}


@pytest.fixture(autouse=True)
def _cube(_in_an_empty_folder):
    write_tiff("cube.tif", SCENE.cube)


def polygons(path, shift=0, names=NAMES, **fields):
    shapes = [box(row + shift, row + shift + 4, col, col + 4) for row, col in CORNERS]
    return write_vectors(path, shapes, cover=names[IDS], **fields)


def points(path, **fields):
    return write_vectors(path, [centre(row + 9, col + 9) for row, col in CORNERS], **fields)


def share_named_rightly(model):
    result = classify("cube.tif", model)
    return np.mean(np.vectorize(result.legend.names.get)(result.classes) == NAMES[SCENE.truth])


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


def test_two_rasters_with_their_classes_in_another_order():
    top = np.arange(45)[:, None] < 20
    first = envi_labels("a.img", SCENE.sparse * top, "forest, soil, water")
    second = envi_labels(
        "b.img", np.array([0, 3, 1, 2])[SCENE.sparse] * ~top, "soil, water, forest"
    )
    assert share_named_rightly(train("cube.tif", [first, second], **QUICK).model) > 0.99
    renamed = train("cube.tif", first, classes={3: {"name": "lake"}}, **QUICK).model
    assert renamed.legend.names == {1: "forest", 2: "soil", 3: "lake"}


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


def test_classes_merge_by_renaming():
    rename = {"Forest": "land", "soil": "land"}
    run = train("cube.tif", polygons("a.gpkg"), rename=rename, output="run", **QUICK)
    assert run.model.legend.names == {1: "land", 2: "water"}
    assert evaluate("run/map.tif", "a.gpkg", config="run/config.toml")["overall_accuracy"] == 1
    train("cube.tif", "a.gpkg", output="three", **QUICK)
    merged = evaluate("three/map.tif", "a.gpkg", rename=rename)
    assert [entry["name"] for entry in merged["classes"]] == ["land", "water"]
    assert merged["overall_accuracy"] == 1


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


@pytest.mark.parametrize("fill", [np.uint8(255), np.uint16(65535)])
def test_the_largest_value_is_unlabelled_unless_it_is_named(run, fill):
    write_tiff("y.tif", np.where(SCENE.sparse, SCENE.sparse, fill))
    assert (
        f"value {fill}, taken as unlabelled"
        in run("train", "cube.tif", "--labels", "y.tif", "--no-validate").stderr
    )
    assert (read_raster("run/map.tif") == SCENE.truth).mean() > 0.99
    named = train("cube.tif", "y.tif", classes={int(fill): {"name": "rest"}}, **QUICK)
    assert named.model.legend.ids == [1, 2, 3, fill]


@pytest.mark.parametrize(
    ("encoding", "names"), [("cp1251", ["лес", "луг"]), ("gbk", ["水体", "草地"])]
)
def test_text_in_another_encoding_is_refused(refused, encoding, names):
    Path("y.csv").write_bytes(f"row,col,class\n1,1,{names[0]}\n1,20,{names[1]}\n".encode(encoding))
    Path("y.txt").write_bytes(f"; ROI name: {names[0]}\n".encode(encoding))
    for name in ("y.csv", "y.txt"):
        refused(["train", "cube.tif", "--labels", name], "UTF-8", "line")


def test_a_shapefile_without_its_encoding_and_two_unicode_forms():
    names = np.array(["", "水体", "草地", "forêt"], object)
    polygons("a.shp", names=names)
    Path("a.cpg").unlink()
    polygons("b.gpkg", 6, np.array([unicodedata.normalize("NFD", name) for name in names], object))
    model = train("cube.tif", ["a.shp", "b.gpkg"], **QUICK).model
    assert sorted(model.legend.names.values()) == sorted(names[1:])
    assert model.origin["training_pixels"] == [96, 96, 96]


def test_raster_labels_on_a_finer_and_wider_grid_are_kept_or_counted():
    fine = np.zeros((50 * 6, 45 * 6), np.uint8)
    fine[: 45 * 6 : 6, ::6] = SCENE.sparse
    fine[-1, :7] = 1
    labels = write_tiff("y.tif", fine, transform=TRANSFORM @ Affine.scale(1 / 6))
    metrics = train("cube.tif", labels, **QUICK).metrics
    assert metrics["training_pixels"] == np.count_nonzero(SCENE.sparse)
    assert metrics["skipped_labels"] == {"pixels outside the cube": 7}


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


def test_a_config_marks_the_arrays_that_it_cannot_hold(refused):
    mask, labels = np.arange(45)[:, None].repeat(45, 1) < 40, write_tiff("y.tif", SCENE.sparse)
    train("cube.tif", labels, mask=mask, test_labels=SCENE.truth, output="run", **QUICK)
    assert tomllib.loads(Path("run/config.toml").read_text())["missing"] == ["mask", "test_labels"]
    refused(
        ["train", "--config", "run/config.toml", "-o", "again"], "mask and test_labels", status=2
    )
    train(config="run/config.toml", mask=mask, test_labels=SCENE.truth, output="again")
    assert Path("again/model.npz").read_bytes() == Path("run/model.npz").read_bytes()

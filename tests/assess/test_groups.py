"""Which samples are held out together."""

from dataclasses import replace

import numpy as np
import pytest
from affine import Affine
from random_samples import pixels_of
from scenes import box, make_scene, write_vectors

from hsi_rvm import train
from hsi_rvm.assess.groups import grouped
from scripts.common.sample_files import TRANSFORM, write_tiff


def test_a_mosaic_is_held_out_in_squares_without_cutting_a_polygon():
    speckled = grouped(pixels_of(np.random.default_rng(0).integers(1, 4, (64, 64))))
    assert len(np.unique(speckled.group)) == 16
    fields = grouped(pixels_of(make_scene(field=7).truth))
    pairs = np.unique([fields.row // 7 * 100 + fields.col // 7, fields.group], axis=1)
    assert pairs.shape[1] == 10 * 13 > len(np.unique(fields.group)) > 10


# Each field has its own spectrum and a class by chance, so only the same field can predict it.
FIELDS = make_scene(96, 96, ids=range(1, 65), field=12, noise=20).cube
CLASSES = np.random.default_rng(0).integers(1, 3, (8, 8))


@pytest.mark.parametrize("shift", [0, 24])
def test_two_dates_of_the_same_ground_are_one_group(shift):
    labels = np.kron(CLASSES, np.pad(np.ones((4, 4), np.uint8), 4)).astype(np.uint8)
    moved = {"transform": TRANSFORM @ Affine.translation(shift, 0)}
    scenes = [
        {"cube": write_tiff("a.tif", FIELDS), "labels": write_tiff("a_gt.tif", labels)},
        {
            "cube": write_tiff("b.tif", FIELDS[:, shift:] + np.int16(1), **moved),
            "labels": write_tiff("b_gt.tif", labels[:, shift:], **moved),
        },
    ]
    metrics = train(scenes=scenes).metrics
    assert sum(entry["training_groups"] for entry in metrics["classes"]) == 64
    assert metrics["overall_accuracy"] < 0.75


def test_a_group_field_keeps_the_parts_of_a_field_together(run, refused):
    cells = [(row, col, at) for row in range(8) for col in range(8) for at in (1, 5, 9)]
    shapes = [
        box(12 * row + at, 12 * row + at + 2, 12 * col + 4, 12 * col + 6) for row, col, at in cells
    ]
    fields = {
        "crop": [CLASSES[row, col] for row, col, _ in cells],
        "plot": [f"{r}-{c}" for r, c, _ in cells],
    }
    inputs = write_tiff("x.tif", FIELDS), write_vectors("v.gpkg", shapes, **fields)
    grouped = train(*inputs, group_field="PLOT").metrics
    assert (
        grouped["overall_accuracy"]
        < 0.75
        < train(*inputs, label_field="crop").metrics["overall_accuracy"]
    )
    assert "'PLOT' groups" in grouped["protocol"]
    with_blocks = train(*inputs, group_field="PLOT", split={"block_size": 4}).metrics
    assert with_blocks["test_groups"] == 64
    refused(
        ["train", "x.tif", "--labels", "v.gpkg", "--label-field", "crop", "--group-field", "tree"],
        "'tree'",
    )


def test_no_block_holds_most_of_a_class_that_lies_in_one_place():
    labels = np.random.default_rng(0).integers(1, 4, (64, 64))
    labels[18:46, 18:46] = 4
    pixels = grouped(pixels_of(labels))
    lake = pixels.group[pixels.target == 4]
    assert np.bincount(lake).max() < len(lake) / 3


def test_touching_polygons_of_one_class_in_a_mosaic_stay_whole_and_apart():
    pixels = pixels_of(make_scene(96, 96, field=24).truth)
    parcel = 1 + pixels.row // 24 * 8 + pixels.col // 12
    groups = grouped(replace(pixels, group=parcel)).group
    assert len(np.unique([parcel, groups], axis=1).T) == 32
    assert len(np.unique(groups)) > 16

"""The tiles of one scene get one correction, and other cubes in the batch keep their own."""

import json
from pathlib import Path

import numpy as np
import pytest
from affine import Affine
from indian_pines import CUBE, DRAWN, TRUTH
from laboratory import absorbed, tray
from scenes import read_raster

from hsi_rvm import predict, save_model, train
from scripts.common.sample_files import TRANSFORM, write_tiff

RATIO = CUBE[..., 40] / CUBE[..., 28]
TILT = np.linspace(0.75, 0.85, 200, dtype=np.float32)
TILES = [np.s_[top : top + 15, left : left + 15] for top in (0, 60, 125) for left in (10, 60, 100)]


@pytest.fixture(scope="module")
def ratio_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("ratio") / "model.npz"
    save_model(
        train(CUBE, np.where(DRAWN & (TRUTH > 0), RATIO, np.nan), validate=False).model, path
    )
    return path


def predicted(run, model, cubes, step=0):
    """Each cube lies `step` columns on from the last."""
    names = [
        write_tiff(
            f"{number}.tif", cube, transform=TRANSFORM * Affine.translation(number * step, 0)
        )
        for number, cube in enumerate(cubes)
    ]
    entries = json.loads(run("predict", *names, "--model", model, "--json").stdout)
    values = [read_raster(entry["written"][0]) for entry in entries]
    return [entry["corrected"] for entry in entries], values


def test_tiles_show_no_seams(run, ratio_model):
    tiles = [(CUBE * TILT)[tile] for tile in TILES]
    assert len({predict(tile, ratio_model).summary.corrected for tile in tiles}) > 1
    corrections, values = predicted(run, ratio_model, tiles, step=15)
    assert len(set(corrections)) == 1 and corrections[0].startswith("gain 0.7")
    steps = [np.nanmean(found - RATIO[tile]) for found, tile in zip(values, TILES, strict=True)]
    assert np.abs(steps).max() < 0.03


def test_a_batch_may_mix_scenes(run, ratio_model):
    halves = [CUBE[:70], CUBE[70:]]
    cubes = [half * gain for gain in (1, TILT, 1.3) for half in halves]
    corrections, values = predicted(run, ratio_model, cubes)
    assert corrections[:2] == ["nothing"] * 2
    assert corrections[2] == corrections[3] != corrections[4] == corrections[5]
    errors = np.vstack(values) - np.tile(RATIO, (3, 1))
    assert np.nanmedian(np.abs(errors)) < 0.03 and np.isnan(errors).mean() < 0.01


def test_a_change_of_its_own_is_not_corrected_for_the_others_sake(run):
    save_model(train(*tray(0), validate=False).model, "model.npz")
    cube, labels = tray(1)
    one_item = cube[3:16, 3:16]
    names = [
        write_tiff("lamp.tif", absorbed(cube, 8)),
        write_tiff("item.tif", absorbed(one_item, 8)),
    ]
    Path("broken.tif").write_bytes(Path("lamp.tif").read_bytes()[:900])
    run("classify", *names, "broken.tif", "--model", "model.npz", status=1)
    assert (read_raster("lamp_classes.tif") == labels).mean() > 0.99
    assert not read_raster("item_classes.tif").any()


def test_a_tile_of_one_material_follows_its_neighbours(run):
    save_model(train(*tray(0), validate=False).model, "model.npz")
    cube = absorbed(tray(1)[0], 8)
    beside = TRANSFORM * Affine.translation(48, 0)
    names = [write_tiff("a.tif", cube), write_tiff("b.tif", cube[3:16, 3:16], transform=beside)]
    run("classify", *names, "--model", "model.npz")
    assert (read_raster("b_classes.tif") == 2).all()

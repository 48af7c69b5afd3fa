"""Labels that are quantities, or the share of each class."""

import json

import numpy as np
import rasterio.features
import shapely
from affine import Affine
from mixed_scene import BIOMASS, CUBE, FINE, SEEN, SHARES, write_plots
from scenes import box, write_vectors

from hsi_rvm.workflows.train.inputs import open_inputs
from hsi_rvm.workflows.train.settings import RunSettings
from scripts.common.sample_files import TRANSFORM, write_tiff


def labels_of(cube, labels, **settings):
    return open_inputs(RunSettings.of(settings | {"cube": cube, "labels": labels})).labels


def test_missing_constant_and_wrong_targets(run, refused):
    cube, patchy = write_tiff("x.tif", CUBE), BIOMASS[SEEN].copy()
    patchy[:7], patchy[7] = np.nan, -9999
    count = SEEN.sum()
    write_plots(
        patchy=patchy, flat=np.full(count, 2.5), none=np.full(count, np.nan), note=["wet"] * count
    )
    command = ["train", cube, "--labels", "plots.gpkg", "--no-validate", "--target"]
    refused([*command, "flat"], "2.5 in every label")
    refused([*command, "none"], "without a value")
    refused([*command, "note"], "wet")
    refused([*command, "height"], "no field 'height'", "patchy")
    metrics = json.loads(run(*command, "PATCHY", "--json").stdout)
    assert metrics["skipped_labels"] == {"features without a value or shape": 8}


def test_values_of_polygons_are_averaged_by_cover():
    write_vectors("v.gpkg", [box(0, 1, 0, 1.75), box(0, 1, 1.75, 3.25)], depth=[10.0, 30.0])
    labels = labels_of(write_tiff("x.tif", CUBE), "v.gpkg", target="depth")
    np.testing.assert_allclose(labels.samples.values[:, 0], [10, 15, 30], atol=1.1)


def test_a_raster_that_is_mostly_whole_is_no_quantity_unless_named(refused):
    cube, labels = write_tiff("x.tif", CUBE), write_tiff("y.tif", BIOMASS * SEEN)
    refused(["train", cube, "--labels", labels], "--target")
    assert len(labels_of(cube, labels, target="mass").samples) == 4200


def test_every_source_of_fractions_gives_the_same_shares():
    cube, fine = write_tiff("x.tif", CUBE), TRANSFORM @ Affine.scale(1 / 4)
    shapes = list(rasterio.features.shapes(FINE.astype("u1"), transform=fine))
    write_vectors(
        "v.gpkg", [shapely.geometry.shape(s) for s, _ in shapes], kind=[int(k) for _, k in shapes]
    )
    for labels, tolerance in (
        (write_tiff("f.tif", SHARES), 1e-6),
        (write_tiff("percent.tif", 100 * SHARES), 1e-6),
        (write_tiff("fine.tif", FINE.astype("u1"), transform=fine), 1e-6),
        (write_tiff("bare.tif", FINE.astype("u1"), transform=None, crs=None), 1e-6),
        ("v.gpkg", 0.1),
    ):
        found = labels_of(cube, labels, fractions=True).samples.values
        np.testing.assert_allclose(found, SHARES.reshape(-1, 3), atol=tolerance)

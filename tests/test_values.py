import json
from pathlib import Path

import numpy as np
import pytest
import rasterio.features
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st
from scenes import TRANSFORM, box, centre, read_csv, read_raster, write_tiff, write_vectors
from scipy import ndimage
from scipy.optimize import minimize
from sklearn.metrics import r2_score, root_mean_squared_error

from hsi_rvm import load_model, predict, train
from hsi_rvm.model.value_head import nearest_fractions
from hsi_rvm.workflows.train.inputs import open_inputs
from hsi_rvm.workflows.train.settings import RunSettings

RNG = np.random.default_rng(0)
FINE = ndimage.gaussian_filter(RNG.normal(size=(3, 240, 280)), (0, 5, 5)).argmax(axis=0) + 1
SHARES = np.eye(3)[FINE - 1].reshape(60, 4, 70, 4, 3).mean(axis=(1, 3))
PURE = 3000 + 900 * np.sin(np.arange(1, 4)[:, None] * np.linspace(1, 6, 24))
CUBE = (SHARES @ PURE + RNG.normal(0, 40, (60, 70, 24))).astype(np.int16)
BIOMASS = 50 + 200 * SHARES[..., 0] ** 2 + 30 * SHARES[..., 1] + RNG.normal(0, 8, (60, 70))
SEEN = RNG.random((60, 70)) < 0.04


def labels_of(cube, labels, **settings):
    return open_inputs(RunSettings.of(settings | {"cube": cube, "labels": labels})).labels


def write_plots(path="plots.gpkg", **fields):
    return write_vectors(path, [centre(*place) for place in np.argwhere(SEEN)], **fields)


@pytest.fixture(scope="module")
def amounts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amounts")
    plots = write_plots(folder / "plots.gpkg", biomass=BIOMASS[SEEN])
    train(write_tiff(folder / "cube.tif", CUBE), plots, target="biomass", output=folder / "run")
    return folder


def test_a_quantity_and_its_error_bars(amounts, run):
    run("predict", amounts / "cube.tif", "--model", amounts / "run", "--uncertainty", "sd.hdr")
    values, deviations = read_raster("cube_values.tif"), read_raster("sd.img")
    with rasterio.open("cube_values.tif") as written:
        assert (written.descriptions, written.dtypes, written.transform) == (
            ("biomass",),
            ("float32",),
            TRANSFORM,
        )
    np.testing.assert_array_equal(values, read_raster(amounts / "run/map.tif"))
    errors = (values - BIOMASS)[~SEEN]
    assert errors.std() < 11 and 0.85 < np.mean(np.abs(errors) <= 1.645 * deviations[~SEEN]) < 0.96
    low, high = json.loads((amounts / "run/metrics.json").read_text())["rmse_interval"]
    assert low < errors.std() * 1.1 and errors.std() < high
    assert "Predicted against observed" in (amounts / "run/report.html").read_text("utf-8")
    assert read_csv(amounts / "run/per_output.csv")["name"] == ["biomass"]


@pytest.mark.parametrize("output", [None, "run"])
def test_metrics_agree_with_scikit_learn(output):
    run = train(CUBE, np.where(SEEN, BIOMASS, np.nan), test_labels=BIOMASS, output=output)
    found = predict(CUBE, run.model, uncertainty=True)
    truth, values = BIOMASS[~SEEN], found.values[~SEEN]
    assert run.metrics["rmse"] == pytest.approx(root_mean_squared_error(truth, values), 1e-4)
    assert run.metrics["r2"] == pytest.approx(r2_score(truth, values), 1e-4)
    assert run.metrics["bias"] == pytest.approx(np.mean(values - truth), abs=1e-4)
    within = np.abs(values - truth) <= 1.645 * found.uncertainty[~SEEN]
    assert run.metrics["interval_coverage"] == pytest.approx(within.mean(), abs=1e-3)


def test_values_do_not_depend_on_blocks_layout_or_dask():
    distributed = pytest.importorskip("distributed")
    smooth = ndimage.uniform_filter(BIOMASS, 5)
    model = train(CUBE, np.where(SEEN, smooth, np.nan), validate=False).model
    assert model.halo == 4
    large = np.tile(CUBE, (5, 1, 1))
    whole = predict(large, model, jobs=1, uncertainty=True)
    with distributed.LocalCluster(
        n_workers=2, processes=False, dashboard_address=None, host="127.0.0.1", protocol="tcp"
    ) as cluster:
        options = [{"jobs": 3}, {"scheduler": cluster.scheduler_address}]
        for cube, more in zip((np.asfortranarray(large), large), options, strict=True):
            other = predict(cube, model, uncertainty=True, **more)
            np.testing.assert_array_equal(other.values, whole.values)
            np.testing.assert_array_equal(other.uncertainty, whole.uncertainty)


def test_each_command_names_the_other(amounts, trained, refused):
    refused(["classify", amounts / "cube.tif", "--model", amounts / "run"], "hsi-rvm predict")
    refused(["predict", trained / "cube.tif", "--model", trained / "run"], "hsi-rvm classify")
    refused(["suggest", amounts / "cube.tif", "--model", amounts / "run", "-o", "s.csv"], "classes")
    refused(["predict", amounts / "cube.tif", "--model", amounts / "run", "-o", "x.gpkg"], ".tif")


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


@pytest.mark.parametrize("count", [5, 12])
@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_a_handful_of_values(count, preset):
    labels = np.full((60, 70), np.nan)
    labels.flat[: 311 * count : 311] = BIOMASS.flat[: 311 * count : 311]
    run = train(CUBE, labels, preset=preset, output="run")
    assert np.isfinite(read_raster("run/map.tif")).all() and run.metrics["rmse"] > 0


def test_several_quantities_from_a_table(run):
    rows = np.column_stack([BIOMASS[SEEN], 100 * SHARES[SEEN][:, 2], CUBE[SEEN]])
    heading = ",".join(["mass", "cover", *map(str, range(400, 880, 20))])
    np.savetxt("t.csv", rows, delimiter=",", header=heading, comments="")
    metrics = json.loads(
        run("train", "t.csv", "--target", "mass", "--target", "cover", "--json").stdout
    )
    assert "rmse" not in metrics and all(each["r2"] > 0.95 for each in metrics["outputs"])
    run("predict", "t.csv")
    assert list(read_csv("t_values.csv"))[2:] == [
        "predicted_mass",
        "predicted_cover",
        "deviation_mass",
        "deviation_cover",
    ]
    cover = predict(CUBE).values[..., 1]
    assert (cover.min(), cover.max()) == (0, 100)


def test_values_of_polygons_are_averaged_by_cover():
    write_vectors("v.gpkg", [box(0, 1, 0, 1.75), box(0, 1, 1.75, 3.25)], depth=[10.0, 30.0])
    labels = labels_of(write_tiff("x.tif", CUBE), "v.gpkg", target="depth")
    np.testing.assert_allclose(labels.samples.values[:, 0], [10, 15, 30], atol=1.1)


def test_a_raster_that_is_mostly_whole_is_no_quantity_unless_named(refused):
    cube, labels = write_tiff("x.tif", CUBE), write_tiff("y.tif", BIOMASS * SEEN)
    refused(["train", cube, "--labels", labels], "--target")
    assert len(labels_of(cube, labels, target="mass").samples) == 4200


@given(st.lists(st.floats(-2, 2), min_size=2, max_size=6))
def test_the_nearest_fractions(values):
    constraint = {"type": "eq", "fun": lambda x: x.sum() - 1}
    best = minimize(
        lambda x: ((x - values) ** 2).sum(),
        np.zeros(len(values)),
        bounds=[(0, 1)] * len(values),
        constraints=constraint,
        tol=1e-12,
    )
    np.testing.assert_allclose(
        nearest_fractions(np.array(values)[:, None])[:, 0], best.x, atol=1e-4
    )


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


def test_fractions_are_named_and_sum_to_one(run, refused):
    with rasterio.open(
        write_tiff("f.tif", np.where(SEEN[..., None], SHARES, np.nan)), "r+"
    ) as dataset:
        dataset.descriptions = "tree", "soil", "water"
    run("train", write_tiff("x.tif", CUBE), "--labels", "f.tif", "--fractions")
    assert load_model("run").names == ["tree", "soil", "water"]
    found = read_raster("run/map.tif")
    assert found.min() >= 0 and np.allclose(found.sum(axis=2), 1, atol=1e-5)
    assert np.sqrt(np.mean((found - SHARES) ** 2)) < 0.02
    assert predict("x.tif").to_xarray().value.sel(output="soil").shape == (60, 70)
    refused(
        [
            "train",
            "x.tif",
            "--labels",
            write_tiff("g.tif", 3 * SHARES),
            "--fractions",
            "-o",
            "other",
        ],
        "add up to 1",
    )


def test_fractions_from_pure_pixels_alone():
    pure = (SHARES.argmax(axis=2) + 1) * (SHARES.max(axis=2) == 1) * SEEN
    run = train(CUBE, pure, fractions=True, output="run")
    assert np.sqrt(np.mean((read_raster("run/map.tif") - SHARES) ** 2)) < 0.04
    assert "synthetic" in run.metrics["protocol"] and not Path("run/map_2.tif").exists()


def test_soil_moisture_by_its_own_file(shared):
    metrics = train(shared / "soil_moisture/spectra.csv", target="soil_moisture").metrics
    assert metrics["test_pixels"] == 679 and metrics["r2"] > 0.85

"""Quantities and fractions, from their labels to their maps."""

import json

import numpy as np
import pytest
import rasterio
from mixed_scene import BIOMASS, CUBE, SEEN, SHARES
from scenes import read_csv, read_raster

from hsi_rvm import load_model, predict, train
from scripts.common.sample_files import TRANSFORM, write_tiff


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


@pytest.mark.parametrize("count", [5, 12])
@pytest.mark.parametrize("preset", ["auto", "paper"])
def test_a_handful_of_values(count, preset):
    labels = np.full((60, 70), np.nan)
    labels.flat[: 311 * count : 311] = BIOMASS.flat[: 311 * count : 311]
    run = train(CUBE, labels, preset=preset, output="run")
    assert np.isfinite(read_raster("run/map.tif")).mean() > 0.95 and run.metrics["rmse"] > 0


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


def test_soil_moisture_by_its_own_file(shared):
    metrics = train(shared / "soil_moisture/spectra.csv", target="soil_moisture").metrics
    assert metrics["test_pixels"] + sum(metrics["skipped_labels"].values()) == 679
    assert metrics["test_pixels"] > 670 and metrics["r2"] > 0.7
    assert "runs of" in metrics["protocol"]

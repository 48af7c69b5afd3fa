"""Accuracy and true area from a stratified sample."""

import numpy as np
import pytest
from affine import Affine
from biased_map import MAPPED, TRUTH, answered
from pyproj import Geod, Transformer

from hsi_rvm import evaluate, sample
from scripts.common.sample_files import write_tiff


def half_widths(entries, name):
    return [entry[name] - entry[f"{name}_interval"][0] for entry in entries]


def test_the_worked_example_of_olofsson_and_others():
    """Their tables 8 and 9, with a hundredth as many pixels of ten times the side."""
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    pixels, drawn = np.array([2000, 1500, 32000, 64500]), counts.sum(axis=1)
    mapped = np.repeat([1, 2, 3, 4], pixels).reshape(250, 400).astype("u1")
    write_tiff("map.tif", mapped, transform=Affine(300, 0, 440000, 0, -300, 5800000))
    strata = np.repeat(range(4), drawn)
    flat = np.concatenate(
        [start + np.arange(n) for start, n in zip(pixels.cumsum() - pixels, drawn, strict=True)]
    )
    points = {
        "row": flat // 400,
        "col": flat % 400,
        "stratum": strata + 1,
        "stratum_n": drawn[strata],
    }
    points |= {"stratum_w": pixels[strata] / 1e5, "stratum_ha": 9 * pixels[strata]}
    metrics = evaluate(
        "map.tif", answered(points, np.repeat(np.tile([1, 2, 3, 4], 4), counts.ravel()))
    )
    classes = metrics["classes"]
    assert [each["map_hectares"] for each in classes] == [18_000, 13_500, 288_000, 580_500]
    assert [round(each["hectares"]) for each in classes] == [21_158, 11_686, 285_770, 581_386]
    np.testing.assert_allclose(
        half_widths(classes, "hectares"), [6158, 3756, 15_510, 16_282], atol=1
    )
    assert [round(each["users_accuracy"], 2) for each in classes] == [0.88, 0.73, 0.93, 0.96]
    assert np.round(half_widths(classes, "users_accuracy"), 2).tolist() == [0.07, 0.10, 0.04, 0.02]
    assert [round(each["producers_accuracy"], 2) for each in classes] == [0.75, 0.85, 0.93, 0.96]
    assert round(metrics["overall_accuracy"], 2) == 0.95
    assert round(half_widths([metrics], "overall_accuracy")[0], 2) == 0.02
    # Their equation 7, written out.
    shares = counts / drawn[:, None]
    variances, totals = (
        pixels[:, None] ** 2 * shares * (1 - shares) / (drawn[:, None] - 1),
        pixels @ shares,
    )
    producers, own = pixels * np.diag(shares) / totals, np.diag(variances)
    errors = (
        np.sqrt((1 - producers) ** 2 * own + producers**2 * (variances.sum(axis=0) - own)) / totals
    )
    np.testing.assert_allclose(half_widths(classes, "producers_accuracy"), 1.96 * errors)


def test_intervals_hold_the_true_area_of_a_biased_map():
    true, held = np.array([np.mean(id_ == TRUTH) for id_ in (1, 2, 3, 7)]), []
    for seed in range(200):
        classes = evaluate(MAPPED, answered(sample(MAPPED, 400, seed=seed)))["classes"]
        low, high = np.array([each["area_share_interval"] for each in classes]).T
        held.append((low <= true) & (true <= high))
    assert np.mean(MAPPED == 7) > 2 * true[3] and 0.92 <= np.mean(held) <= 0.98


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:4326", Affine(0.1, 0, 10, 0, -0.5, 75)),
        ("EPSG:3857", Affine(100, 0, 1.4e6, 0, -100, 6.9e6)),
    ],
)
def test_hectares_are_true_ones(crs, transform):
    mapped = np.repeat([1, 2], 60)[:, None].repeat(50, axis=1).astype("u1")
    path, true = write_tiff("map.tif", mapped, crs=crs, transform=transform), []
    for top in (0, 60):
        along = np.linspace(0, 50, 200)
        ring = transform @ (np.append(along, along[::-1]), np.repeat([top + 60, top], 200))
        degrees = Transformer.from_crs(crs, 4326, always_xy=True).transform(*ring)
        true.append(Geod(ellps="WGS84").polygon_area_perimeter(*degrees)[0] / 1e4)
    points = sample(path, 2000)
    northern = points["row"] < 30
    classes = evaluate(path, answered(points, np.where(northern, 3, points["stratum"])))["classes"]
    np.testing.assert_allclose([each["map_hectares"] for each in classes[:2]], true, rtol=1e-3)
    assert sum(each["hectares"] for each in classes) == pytest.approx(sum(true), 1e-3)
    # Small pixels are drawn less often.
    assert (classes[2]["hectares"] < 0.45 * true[0]) == (crs == "EPSG:4326")

"""Predictions for crops, for nodata and for the rows of a table."""

from dataclasses import replace

import numpy as np
from libraries import IDS, PICKED, X
from running import QUICK
from scenes import make_scene

from hsi_rvm import classify, train


def test_a_crop_and_float64_give_the_same_map(model, large):
    whole, halo = classify(large, model).classes, model.halo
    crop = classify(large[20:220, 33:233], model).classes[halo:-halo, halo:-halo]
    np.testing.assert_array_equal(crop, whole[20 + halo : 220 - halo, 33 + halo : 233 - halo])
    experts = [
        replace(each, reducer=each.reducer.astype(float), machine=each.machine.astype(float))
        for each in model.head.experts
    ]
    double = replace(model, head=replace(model.head, experts=tuple(experts)))
    assert (classify(large, double).classes == whole).mean() > 0.999


def test_nodata_and_masks_are_unclassified_and_harm_no_neighbour(model, scene):
    keep = np.ones(scene.truth.shape, bool)
    keep[20:30, :50] = keep[50] = False
    masked = classify(scene.cube, model, mask=keep, confidence=True)
    holed = classify(np.where(keep[..., None], scene.cube, np.nan), model)
    np.testing.assert_array_equal(masked.classes, holed.classes)
    np.testing.assert_array_equal(masked.classes > 0, keep)
    np.testing.assert_array_equal(np.isfinite(masked.confidence), keep)
    assert not classify(np.zeros_like(scene.cube), model).classes.any()


def test_a_model_remembers_its_nodata(scene):
    cube = scene.cube.copy()
    cube[:5, :, 3:9] = 32767
    model = train(cube, scene.sparse, nodata=32767, **QUICK).model
    assert np.array_equal(classify(cube, model).classes == 0, cube[..., 3] == 32767)


def test_rows_are_never_neighbours(trained):
    order = np.random.default_rng(1).permutation(300)
    sorted_fit, shuffled_fit = (
        train(X[rows], IDS[rows], validate=False).model for rows in (np.argsort(IDS), order)
    )
    assert sorted_fit.halo == 0
    np.testing.assert_allclose(
        sorted_fit.extractor.whitening, shuffled_fit.extractor.whitening, rtol=0.02, atol=0.5
    )
    noisy = make_scene().cube.reshape(-1, 24)[PICKED]
    first, second = (
        classify(rows, trained / "run", confidence=True).confidence
        for rows in (noisy, noisy[order])
    )
    np.testing.assert_array_equal(first[order], second)

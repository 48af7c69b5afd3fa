"""Windows of a cube, from a model that was matched to it once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import make_scene

from hsi_rvm import HsiRvmError, classify, predict, train
from scripts.common.sample_files import write_tiff


@pytest.fixture(scope="module", params=["C", "F"])
def matched_and_whole(request, scene, model):
    """On a cube that needs alignment and has a hole, stored by rows or by columns."""
    cube = scene.cube * np.linspace(0.8, 1.1, 24, dtype=np.float32)
    cube[30:34, 40:50] = np.nan
    cube = np.asarray(cube, order=request.param)
    return model.match(cube), classify(cube, model, probabilities=True, confidence=True)


@settings(max_examples=15)
@given(st.integers(0, 69), st.integers(1, 80), st.integers(0, 89), st.integers(1, 99))
def test_any_window_is_that_of_the_whole_map(matched_and_whole, top, rows, left, cols):
    matched, whole = matched_and_whole
    assert matched.verdict == whole.summary.verdict == "aligned"
    products = ["classes", "confidence", "probabilities"]
    found = matched.predict((top, top + rows, left, left + cols), products)
    for name in products:
        expected = getattr(whole, name)[top : top + rows, left : left + cols]
        np.testing.assert_array_equal(found[name], expected)


def test_threads_may_share_one(matched_and_whole):
    matched, whole = matched_and_whole
    windows = [(top, top + 10, 0, 90) for top in range(0, 70, 10)]
    with ThreadPoolExecutor(4) as pool:
        strips = [each["classes"] for each in pool.map(matched.predict, windows)]
    np.testing.assert_array_equal(np.vstack(strips), whole.classes)


def test_only_the_window_and_its_halo_are_read(model, windows_read):
    matched = model.match(make_scene(600, 500).cube)
    windows_read.clear()
    matched.predict((300, 310, 200, 230))
    tops, bottoms, lefts, rights = np.transpose(windows_read)
    halo = model.halo
    assert [tops.min(), bottoms.max()] == [300 - halo, 310 + halo]
    assert [lefts.min(), rights.max()] == [200 - halo, 230 + halo]


def test_values_come_with_their_uncertainty(scene):
    labels = np.where(scene.sparse, scene.cube[..., 3] / 7, np.nan)
    model = train(scene.cube, labels, target="biomass", validate=False).model
    whole = predict(scene.cube, model, uncertainty=True)
    found = model.match(scene.cube).predict((5, 20, 30, 60))
    np.testing.assert_array_equal(found["values"], whole.values[5:20, 30:60])
    np.testing.assert_array_equal(found["uncertainty"], whole.uncertainty[5:20, 30:60])


@pytest.mark.parametrize(
    ("window", "products", "cause"),
    [
        ((-1, 5, 0, 5), None, "starts outside"),
        ((5, 5, 0, 5), None, "empty"),
        ((70, 80, 0, 5), None, "starts outside"),
        ((0, 5.5, 0, 5), None, "four whole numbers"),
        ((0, 5), None, "four whole numbers"),
        (None, "values", "no product 'values'"),
    ],
)
def test_a_bad_request_names_its_cause(scene, model, window, products, cause):
    with pytest.raises(HsiRvmError, match=cause):
        model.match(scene.cube).predict(window, products)


def test_a_file_that_has_changed_since_it_was_matched_is_refused(scene, model):
    matched = model.match(write_tiff("cube.tif", scene.cube))
    write_tiff("cube.tif", scene.cube * 1.6)
    with pytest.raises(HsiRvmError, match=r"cube\.tif has changed"):
        matched.predict()

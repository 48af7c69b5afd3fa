"""Spatial context, and the walks along its links, against their definitions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hsi_rvm.defaults import SCALES
from hsi_rvm.features.context import Context
from hsi_rvm.features.walks import walk

GUIDE = np.array([0.7, 0.4], np.float32)


def streamed(image, valid, scales):
    context = Context(GUIDE, 2.0, 0.5, 3, scales)
    lines = zip(np.ascontiguousarray(image.transpose(0, 2, 1)), valid.copy(), strict=True)
    links = context.empty_links(valid.shape)
    stacked = [np.concatenate(line) for line in context.stream(lines, links)]
    return np.array(stacked).transpose(0, 2, 1), links


def hop_by_definition(values, image, valid, step):
    out = np.zeros(values.shape)
    for pixel in np.ndindex(valid.shape):
        total, weight = 0.5 * values[pixel], 0.5
        for direction in ((0, 1), (0, -1), (1, 0), (-1, 0)):
            path = np.array(pixel) + np.outer(range(step + 1), direction)
            if (path >= 0).all() and (path < valid.shape).all() and valid[tuple(path.T)].all():
                gaps = np.linalg.norm(np.diff(image[tuple(path.T)][:, :2], axis=0) * GUIDE, axis=1)
                link = np.exp(-(gaps - 1).clip(0) / 2).prod()
                total, weight = total + link * values[tuple(path[-1])], weight + link
        out[pixel] = total / weight
    return out


def random_image(rows, cols):
    rng = np.random.default_rng(rows * 100 + cols)
    return rng.normal(size=(rows, cols, 3)).astype(np.float32), rng.random((rows, cols)) < 0.9


@given(st.integers(1, 9), st.integers(1, 9))
def test_the_stream_is_the_definition(rows, cols):
    image, valid = random_image(rows, cols)
    scales = [image]
    for steps in SCALES[:2]:
        scales.append(scales[-1])
        for step in steps:
            scales[-1] = hop_by_definition(scales[-1], image, valid, step)
    np.testing.assert_allclose(streamed(image, valid, SCALES[:2])[0], np.dstack(scales), atol=1e-4)


@given(st.integers(1, 40), st.integers(1, 40))
def test_rows_and_columns_are_alike_to_the_last_bit(rows, cols):
    image, valid = random_image(rows, cols)
    turned = streamed(image.swapaxes(0, 1), valid.T, SCALES)[0]
    np.testing.assert_array_equal(turned.swapaxes(0, 1), streamed(image, valid, SCALES)[0])


def test_walks_average_to_the_smoothing():
    image, valid = random_image(12, 14)
    smoothed, (along, back, own_weight) = streamed(image, valid, SCALES[:2])
    starts, steps = np.argwhere(valid)[::9], np.array(SCALES[0] + SCALES[1])
    chances = np.random.default_rng(0).random((len(starts), 20_000, len(steps)), np.float32)
    ends = walk(back, along, own_weight, starts, steps, chances)
    found = image[ends[..., 0], ends[..., 1]].mean(axis=1)
    np.testing.assert_allclose(found, smoothed[*starts.T, 6:], atol=0.03)

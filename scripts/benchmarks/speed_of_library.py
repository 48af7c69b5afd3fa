"""The part of speed.py that times refits, windows and cancelling, on a small and a large cube."""

import threading
import time

import numpy as np

from hsi_rvm import Dataset, train
from scripts.benchmarks.speed_of_cubes import mirrored, write_cube
from scripts.common.scenes import indian_pines
from scripts.common.tables import markdown
from scripts.common.timing import timed

WINDOW_SIDES = (64, 256, 1024)


class Watched(threading.Event):
    """Never set. A fit would stop at its next look, so the longest gap is the longest wait."""

    def __init__(self):
        super().__init__()
        self.looks = []

    def is_set(self):
        self.looks.append(time.perf_counter())
        return False


def longest_wait(*inputs, **settings):
    cancel = Watched()
    cancel.is_set()
    train(*inputs, cancel=cancel, **settings)
    cancel.is_set()
    return np.diff(sorted(cancel.looks)).max()


def window_seconds(matched, side, rng):
    """The median over some random places."""
    corners = rng.integers(matched.cube.shape[0] - side, size=(7, 2))
    windows = [(top, top + side, left, left + side) for top, left in corners]
    return np.median([timed(matched.predict, window)[0] for window in windows])


def scattered(truth, count, rng):
    return truth * (rng.random(truth.shape) < count / np.count_nonzero(truth))


def library(_data, scratch):
    pines = indian_pines()
    rng = np.random.default_rng(0)
    rows = []
    for side in (1120, 3540):
        path = write_cube(scratch, mirrored(pines.spectra.astype(np.int16), side), "BIL")
        truth = mirrored(pines.truth.astype(np.uint8), side)
        labels = scattered(truth, 2000, rng)
        dataset = Dataset(path)
        first, _ = timed(train, dataset, labels, validate=False)
        labels[600:605, 600:605] = truth[600:605, 600:605]
        refit, run = timed(train, dataset, labels, validate=False)
        matching, matched = timed(run.model.match, path)
        windows = [window_seconds(matched, each, rng) for each in WINDOW_SIDES]
        waits = [
            longest_wait(path, each, output=scratch / "run", overwrite=True)
            for each in (labels, scattered(truth, 300_000, rng))
        ]
        seconds = [first, refit, matching, *windows, *waits]
        rows.append([f"{path.stat().st_size / 1e9:.1f} GB", *(f"{each:.2f}" for each in seconds)])
    headings = ["first fit", "refit", "`match`", *(f"{each} x {each}" for each in WINDOW_SIDES)]
    return markdown(["seconds", *headings, "to stop", "with 300,000 labels"], rows)

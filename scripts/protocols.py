"""The scenes, splits and peers that the scripts share."""

import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from hsi_rvm import open_cube
from hsi_rvm.assess.metrics import Confusion
from hsi_rvm.assess.splits import Pixels, distances, random_split
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.label_files import read_labels
from hsi_rvm.io.survey import survey
from hsi_rvm.legend import Legend

ROOT = Path(__file__).parents[1]
PINES = ROOT / "hsi_rvm" / "data" / "indian_pines"
HSI_RVM = [Path(sys.executable).with_name("hsi-rvm")]
SVM_GRID = {"C": [1, 10, 100, 1000, 10000], "gamma": [0.0002, 0.001, 0.005, 0.02]}


@dataclass(eq=False)
class Scene:
    """A cube small enough for memory. `truth` is 0 where there is no label."""

    name: str
    cube: Cube
    truth: np.ndarray
    legend: Legend

    @classmethod
    def load(cls, name, cube, labels, field=None, known=None):
        opened = open_cube(cube)
        found = read_labels([labels], opened, field, known or Legend())
        truth = np.zeros(opened.grid.shape, int)
        truth[found.rows, found.cols] = found.ids
        scene = cls(
            name, opened, truth, (found.legend | (known or Legend())).completed(found.counts)
        )
        truth[~scene.valid] = 0
        return scene

    @cached_property
    def spectra(self):
        return self.cube.read()[..., survey(self.cube).usable()].astype(float)

    @cached_property
    def valid(self):
        return np.isfinite(self.spectra).all(axis=2) & self.spectra.any(axis=2)

    def largest(self, count):
        ids, sizes = np.unique(self.truth[self.truth > 0], return_counts=True)
        kept = ids[np.argsort(-sizes)[:count]]
        truth = self.truth * np.isin(self.truth, kept)
        return Scene(
            f"{self.name}, {count} largest classes", self.cube, truth, self.legend.completed(kept)
        )

    def random(self, size, seed):
        """Training and test label images, for a fraction of each class or a count."""
        how = {"fraction": size} if size < 1 else {"count": int(size)}
        chosen = random_split(pixels_of(self.truth), seed, **how).train
        train = np.zeros_like(self.truth)
        train[chosen.rows, chosen.cols] = chosen.ids
        return train, self.truth - train

    def alternate_blocks(self, side=16, parity=0, buffer=0):
        rows, cols = np.indices(self.truth.shape) // side
        train = self.truth * ((rows + cols) % 2 == parity)
        test = self.truth - train
        near = distances(pixels_of(test), pixels_of(train)) <= buffer
        test[tuple(axis[near] for axis in np.nonzero(test))] = 0
        return train, test

    def standardised(self, train, test):
        """X and y for training, then for testing."""
        scaler = StandardScaler().fit(self.spectra[train > 0])
        X, held = (scaler.transform(self.spectra[part > 0]) for part in (train, test))
        return X, train[train > 0], held, test[test > 0]


def pixels_of(labels):
    rows, cols = np.nonzero(labels)
    return Pixels.of_one_scene(rows, cols, labels[rows, cols])


def indian_pines():
    return Scene.load(
        "Indian Pines", PINES / "Indian_pines_corrected.mat", PINES / "Indian_pines_gt.mat"
    )


def salinas_a(data):
    folder = data / "salinas_a"
    return Scene.load("Salinas-A", folder / "SalinasA_corrected.mat", folder / "SalinasA_gt.mat")


def tuned_svm(X, y, standardise=True):
    """scikit-learn's SVC after a 20-point, 3-fold grid search.

    Features that are already weighted are only scaled as a whole, to the spread of 200 bands.
    """
    factor = np.sqrt(200 / X.var(axis=0).sum())
    scaler = StandardScaler() if standardise else FunctionTransformer(lambda Z: Z * factor)
    return make_pipeline(scaler, GridSearchCV(SVC(), SVM_GRID, cv=3)).fit(X, y)


def confusion(truth, predicted):
    return Confusion.of(truth, predicted, np.union1d(truth, predicted))


def timed(function, *arguments, **settings):
    started = time.perf_counter()
    result = function(*arguments, **settings)
    return time.perf_counter() - started, result


def spread(values, digits=2):
    """The mean, and the standard deviation if there are several values."""
    mean = f"{np.mean(values):.{digits}f}"
    return f"{mean} ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else mean


def markdown(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    cells = (
        [str(cell).replace("|", "\\|").replace("<", "&lt;") for cell in line] for line in lines
    )
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def quickest(function, *arguments, **settings):
    """The best of three runs, so that compiling and loading are left out."""
    return min((timed(function, *arguments, **settings) for _ in range(3)), key=lambda run: run[0])


class Process(NamedTuple):
    seconds: float
    megabytes: int
    output: str


# A child starts with its parent's peak memory, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - started, peak >> (20 if sys.platform == "darwin" else 10))
"""


def measured(*command):
    """Run a whole process."""
    printed = subprocess.check_output(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, command)], text=True
    )
    *output, last = printed.splitlines()
    seconds, megabytes = last.split()
    return Process(float(seconds), int(megabytes), "\n".join(output))

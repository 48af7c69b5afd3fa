"""The scenes, and the splits of their labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import ndimage
from sklearn.preprocessing import StandardScaler

from hsi_rvm import open_cube, train
from hsi_rvm.assess.groups import grouped
from hsi_rvm.assess.metrics import Confusion
from hsi_rvm.assess.splits import distances, group_folds, random_split
from hsi_rvm.features.walks import Walks
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.fields import as_text
from hsi_rvm.io.labels.cover import combine_classes
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelRequest
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.legend import Legend
from hsi_rvm.samples import Samples

ROOT = Path(__file__).parents[2]
PINES = ROOT / "hsi_rvm" / "data" / "indian_pines"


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
        files = read_files([labels], opened, LabelRequest(field))
        found = combine_classes(files, ClassRegistry(known or Legend()), 0.5)
        truth = np.zeros(opened.grid.shape, int)
        truth[found.samples.row, found.samples.col] = found.samples.target
        scene = cls(name, opened, truth, found.legend.completed(np.unique(found.samples.target)))
        truth[~scene.valid] = 0
        return scene

    @cached_property
    def spectra(self):
        return self.cube.read()[..., sample_patches(self.cube).usable()].astype(float)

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
        pixels = pixels_of(self.truth)
        chosen = pixels.take(random_split(pixels, seed, **how).train)
        train = np.zeros_like(self.truth)
        train[chosen.row, chosen.col] = chosen.target
        return train, self.truth - train

    def alternate_blocks(self, side=16, parity=0, buffer=0):
        rows, cols = np.indices(self.truth.shape) // side
        train = self.truth * ((rows + cols) % 2 == parity)
        test = self.truth - train
        near = distances(pixels_of(test), pixels_of(train)) <= buffer
        test[tuple(axis[near] for axis in np.nonzero(test))] = 0
        return train, test

    def polygons(self, side, seed, count=3):
        """Squares well inside each class, apart from each other, and the test pixels beyond 2."""
        rng, train = np.random.default_rng(seed), np.zeros_like(self.truth)
        for id_ in self.legend.ids:
            own = self.truth == id_
            depth = ndimage.uniform_filter(own.astype(float), side) * own
            for _ in range(count):
                if not depth.any() or 3 * (train == id_).sum() > own.sum():
                    break
                centre = np.zeros(own.shape, bool)
                centre[*rng.choice(np.argwhere(depth >= 0.8 * depth.max()))] = True
                train[ndimage.maximum_filter(centre, side) & own] = id_
                depth[ndimage.maximum_filter(centre, 3 * side)] = 0
        return train, self.truth * ~ndimage.maximum_filter(train > 0, 5)

    def new_fields(self, seed):
        """Three splits that each hold out a third of every class's regions, if it has several."""
        samples = grouped(pixels_of(self.truth))
        for fold in group_folds(samples, 3, seed, buffer=0):
            test = np.zeros_like(self.truth)
            test[samples.row[fold.test], samples.col[fold.test]] = samples.target[fold.test]
            yield self.truth - test, test

    def features(self, model, labels):
        """What the model's experts see of the labelled pixels, side by side."""
        pixels = pixels_of(labels)
        unwalked = np.zeros(len(pixels), bool)
        scene = model.match(self.cube).scene
        table = scene.features_at(model.extractor, pixels, unwalked, Walks((), 0, 0), None)
        return np.hstack([expert.view.on_rows(table.features) for expert in model.head.experts])

    def standardised(self, train, test):
        """X and y for training, then for testing."""
        scaler = StandardScaler().fit(self.spectra[train > 0])
        X, held = (scaler.transform(self.spectra[part > 0]) for part in (train, test))
        return X, train[train > 0], held, test[test > 0]


def fit(*inputs, **settings):
    return train(*inputs, validate=False, **settings).model


def pixels_of(labels):
    rows, cols = np.nonzero(labels)
    return Samples.at(rows, cols, labels[rows, cols])


def indian_pines():
    return Scene.load(
        "Indian Pines", PINES / "Indian_pines_corrected.mat", PINES / "Indian_pines_gt.mat"
    )


def salinas_a(data):
    folder = data / "salinas_a"
    return Scene.load("Salinas-A", folder / "SalinasA_corrected.mat", folder / "SalinasA_gt.mat")


def potsdam(data):
    folder = data / "enmap_potsdam"
    return Scene.load("Potsdam", folder / "cube.tif", folder / "labels.tif")


def other_scenes(data):
    names = {
        "houston2018": "Houston 2018",
        "neon_crowns": "NEON crowns",
        "jasper_ridge": "Jasper Ridge",
    }
    files = {name: data / folder / "scene.mat" for folder, name in names.items()}
    loaded = (Scene.load(name, f"{file}:cube", f"{file}:labels") for name, file in files.items())
    return [salinas_a(data), potsdam(data), *loaded]


def confusion(truth, predicted):
    return Confusion.of(truth, predicted, np.union1d(truth, predicted))


def as_table(spectra, **fields):
    return replace(SpectraTable.of(spectra), fields=as_text(fields))

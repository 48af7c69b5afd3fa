"""The trials of ablation.py. Each yields (column, case, points), and more points are better."""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score

from hsi_rvm import classify, open_cube, predict
from hsi_rvm.assess.residuals import Z_90, in_question
from hsi_rvm.io.labels.cover import combine_fractions
from hsi_rvm.io.labels.formats import read_files
from hsi_rvm.io.labels.labels import LabelRequest
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.legend import Legend
from hsi_rvm.pipeline.space import FeatureSpace
from scripts.benchmarks.away_from_labels import (
    calibration_error,
    changes,
    judged,
    two_cities,
    with_small_objects,
)
from scripts.benchmarks.beyond_classes import POTSDAM_COVER, twenty_a_class
from scripts.common.scenes import Scene, as_table, fit, indian_pines, other_scenes


@cache
def _scenes(data):
    return {scene.name: scene for scene in [indian_pines(), *other_scenes(data)]}


@dataclass(frozen=True)
class Conditions:
    data: Path
    draws: int  # of the labels, for each case
    training: dict = field(default_factory=dict)  # keywords of `train`
    mapping: dict = field(default_factory=dict)  # and of `classify`

    @property
    def scenes(self):
        return _scenes(self.data)

    def fit(self, *inputs, with_plain=False, **settings):
        """The plain model serves only other sensors, and its fit would be a fifth of the time."""
        without_plain = patch.object(FeatureSpace, "has_plain", False)
        with nullcontext() if with_plain else without_plain:
            return fit(*inputs, jobs=1, **settings, **self.training)

    def judged(self, model, cube, test):
        return judged(model, cube, test, jobs=1, **self.mapping)

    def on_splits(self, cube, splits):
        return [self.judged(self.fit(cube, labels), cube, test) for labels, test in splits]


def _scores(column, case, runs):
    """The accuracy of all these runs, and the calibration of each."""
    yield column, case, 100 * np.hstack(runs)[0].mean()
    errors = [calibration_error(*run) for run in runs]
    yield "Calibration", f"{column.lower()}, {case}", -100 * np.mean(errors)


def squares(given):
    for name, scene in given.scenes.items():
        side = 5 if name == "Indian Pines" else 3
        splits = [scene.polygons(side, seed) for seed in range(given.draws)]
        yield from _scores("Squares", name, given.on_splits(scene.cube, splits))


def fields(given):
    pines = given.scenes["Indian Pines"]
    runs = [np.hstack(given.on_splits(pines.cube, pines.new_fields(seed))) for seed in (0, 1)]
    yield from _scores("Fields", pines.name, runs)


def objects(given):
    for name in ("Indian Pines", "Salinas-A"):
        scene = given.scenes[name]
        labels, cube, planted = with_small_objects(scene, 0)
        right, _ = given.judged(given.fit(scene.cube, labels), cube, planted)
        yield "Objects", name, 100 * right.mean()


def awkward(given):
    """Classes that differ only in brightness, a class with one label, and many wrong labels."""
    scene = given.scenes["Salinas-A"]
    is_dark = scene.alternate_blocks(12)[0] > 0
    cube = np.where(is_dark[..., None], 0.85, 1) * scene.spectra
    shaded = replace(scene, truth=scene.truth + 20 * is_dark)
    yield from _scores("Awkward", "shade", given.on_splits(cube, [shaded.random(10, 0)]))

    recalls = []
    for id_ in (1, 12):
        labels, test = scene.random(40, id_)
        labels.flat[np.flatnonzero(labels == id_)[1:]] = 0
        right, _ = given.judged(given.fit(scene.cube, labels), scene.cube, test * (test == id_))
        recalls.append(right.mean())
    yield "Awkward", "one label", 100 * np.mean(recalls)

    scene = given.scenes["Indian Pines"]
    labels, test = scene.random(40, 0)
    rng = np.random.default_rng(0)
    is_wrong = (labels > 0) & (rng.random(labels.shape) < 0.2)
    labels[is_wrong] = rng.choice(scene.legend.ids, is_wrong.sum())
    yield from _scores("Awkward", "wrong labels", given.on_splits(scene.cube, [(labels, test)]))


def unknown(given):
    """How well low confidence finds a class that has no label, as the area under the ROC curve."""
    for name, missing in (("Indian Pines", (3, 8, 14)), ("Houston 2018", (1, 6, 9))):
        scene = given.scenes[name]
        labels, test = scene.random(0.05, 0)
        areas = []
        for id_ in missing:
            model = given.fit(scene.cube, labels * (labels != id_))
            _, confidence = given.judged(model, scene.cube, test)
            areas.append(roc_auc_score(test[test > 0] != id_, confidence))
        yield "Unknown", name, 100 * np.mean(areas)


def cloud(given):
    """The doubt, as 100 less the confidence, on ground that a cloud hides."""
    pines = given.scenes["Indian Pines"]
    is_hidden = np.indices(pines.truth.shape)[0] < 70
    white = 2.5 * pines.spectra.mean(axis=(0, 1)) ** 1.02
    cloudy = np.where(is_hidden[..., None], 0.1 * pines.spectra + white, pines.spectra)
    model = given.fit(pines.spectra, pines.random(0.1, 0)[0], with_plain=True)
    _, confidence = given.judged(model, cloudy, is_hidden)
    yield "Unknown", "cloud", 100 * (1 - confidence.mean())


def cubes(given):
    """Cubes under other radiometry, and another city seen by another sensor."""
    for name in ("Indian Pines", "Jasper Ridge"):
        scene = given.scenes[name]
        labels, test = scene.random(0.05, 0)
        model = given.fit(scene.spectra, labels, with_plain=True)
        runs = [given.judged(model, cube, test) for cube in changes(scene.spectra).values()]
        yield from _scores("Cubes", f"{name} changed", runs)
    berlin, potsdam = two_cities(given.data)
    model = given.fit(berlin.cube, berlin.random(200, 0)[0], with_plain=True)
    run = given.judged(model, potsdam.cube, potsdam.truth)
    yield from _scores("Cubes", "Berlin to Potsdam", [run])


def tables(given):
    for name, folder in (("Houston 2013", "houston2013"), ("KSC", "ksc")):
        table = loadmat(given.data / folder / "spectra.mat", squeeze_me=True)
        X = table["X"].astype(float)
        y = table["y"]
        runs = []
        for seed in range(given.draws):
            seen, held = twenty_a_class(y, table.get("region"), np.random.default_rng(seed))
            runs.append(given.judged(given.fit(X[seen], y[seen]), X[held], y[held]))
        yield from _scores("Tables", name, runs)


def layers(given):
    """A layer of noise, and one that alone parts two classes."""
    pines = given.scenes["Indian Pines"]
    rng = np.random.default_rng(0)
    noise = rng.normal(size=pines.truth.shape)
    is_tall = rng.random(noise.shape) < 0.5
    woods = replace(pines, truth=(pines.truth == 14) * (1 + is_tall))
    for case, scene, layer in (("noise", pines, noise), ("height", woods, 8 * is_tall + noise)):
        keyword = {"layer": layer}
        layered = replace(given, training=given.training | keyword, mapping=given.mapping | keyword)
        right, _ = layered.on_splits(scene.cube, [scene.random(10, 0)])[0]
        yield "Awkward", f"a layer of {case}", 100 * right.mean()


def _value_scores(case, truth, found):
    """By how many per cent the error is smaller, and how near the intervals are to holding 90%."""
    values = np.vstack([values for values, _ in found])
    deviations = np.vstack([deviations for _, deviations in found])
    errors = np.abs(values - np.vstack(truth))
    yield "Values", case, -100 * np.log(np.sqrt(np.mean(errors**2)))
    held = (errors <= Z_90 * deviations)[in_question(np.vstack(truth), values)]
    yield "Calibration", f"intervals, {case}", -abs(100 * held.mean() - 90)


def values(given):
    """Fractions from 100 measured pixels."""
    for name, folder in (("Jasper Ridge", "jasper_ridge"), ("Houston 2018", "houston2018")):
        contents = loadmat(given.data / folder / "scene.mat")
        cube = contents["cube"]
        fractions = contents["fractions"]
        is_known = fractions.sum(axis=2) > 0.99
        truth = []
        found = []
        for seed in range(given.draws):
            seen = np.zeros_like(is_known)
            seen.flat[np.random.default_rng(seed).choice(np.flatnonzero(is_known), 100)] = True
            model = given.fit(cube, np.where(seen[..., None], fractions, np.nan), fractions=True)
            mapped = predict(cube, model, uncertainty=True, max_novelty=np.inf, jobs=1)
            held = is_known & ~seen
            truth.append(fractions[held])
            found.append((mapped.values[held], mapped.uncertainty[held]))
        yield from _value_scores(name, truth, found)


def _from_pure_labels(given, case, cube, fractions):
    """`fractions` is (rows, cols, classes), and NaN where they are not known."""
    is_known = np.isfinite(fractions).all(axis=2)
    is_pure = is_known & (fractions.max(axis=2) > 0.9)
    ids = is_pure * (fractions.argmax(axis=2) + 1)
    labels, _ = Scene(case, cube, ids, None).random(20, 0)
    mapped = predict(
        cube, given.fit(cube, labels, fractions=True), uncertainty=True, max_novelty=np.inf, jobs=1
    )
    found = mapped.values[is_known], mapped.uncertainty[is_known]
    return _value_scores(f"{case} from pure labels", [fractions[is_known]], [found])


def mixtures(given):
    """Fractions from labels of pure ground alone."""
    contents = loadmat(given.data / "jasper_ridge" / "scene.mat")
    yield from _from_pure_labels(given, "Jasper Ridge", contents["cube"], contents["fractions"])

    folder = given.data / "berlin_enmap_sim"
    cube = open_cube(folder / "EnMAP_BerlinUrbanGradient.bsq")
    request = LabelRequest("Level_1_ID", fractions=True)
    files = read_files([folder / "LandCov_BerlinUrbanGradient.shp"], cube, request)
    known = combine_fractions(files, ClassRegistry(Legend())).samples
    common = known.values[:, (known.values > 0.9).sum(axis=0) > 2]
    fractions = np.full((*cube.grid.shape, common.shape[1]), np.nan)
    fractions[known.row, known.col] = common
    yield from _from_pure_labels(given, "Berlin", cube, fractions)


def few_bands(given):
    """A class with one label, on a cube of few bands that has white noise."""
    scene = given.scenes["Salinas-A"]
    cube = scene.spectra[..., ::8]
    cube = cube + np.random.default_rng(0).normal(0, 0.03 * cube.mean(), cube.shape)
    recalls = []
    for id_ in scene.legend.ids:
        labels, test = scene.random(20, id_)
        labels.flat[np.flatnonzero(labels == id_)[1:]] = 0
        right, _ = given.judged(given.fit(cube, labels), cube, test * (test == id_))
        recalls.append(right.mean())
    yield "Awkward", "one label in few bands", 100 * np.mean(recalls)


def library(given):
    """A library's labels on the cube of another city and sensor."""
    potsdam = given.scenes["Potsdam"]
    spectra = given.data / "products" / "envi_library" / "library_berlin.sli"
    model = given.fit(potsdam.cube, spectra, label_field="level_2", with_plain=True)
    ids = {name: id_ for id_, name in model.legend.names.items()}
    test = np.array([0, *(ids[name] for name in POTSDAM_COVER)])[potsdam.truth]
    yield from _scores("Cubes", "a library on Potsdam", [given.judged(model, potsdam.cube, test)])


def large_map(given):
    """Only its time counts."""
    pines = given.scenes["Indian Pines"]
    model = given.fit(pines.cube, pines.random(10, 0)[0], preset="spectral")
    large = np.tile(pines.spectra.astype(np.int16), (6, 6, 1))
    for _ in range(12):
        classify(large, model, jobs=1)
    return ()


def noisier(given):
    """The training scene, as a much noisier sensor would see it."""
    pines = given.scenes["Indian Pines"]
    labels, test = pines.random(0.1, 0)
    model = given.fit(pines.spectra, labels, with_plain=True)
    noisy = pines.spectra + np.random.default_rng(0).normal(0, 150, pines.spectra.shape)
    yield from _scores("Cubes", "a noisier sensor", [given.judged(model, noisy, test)])


def trays(given):
    """Each tray of wheat in turn is new. Its grains are right or wrong together."""
    table = loadmat(given.data / "wheat_grains" / "spectra.mat", squeeze_me=True)
    X, y, tray = table["X"], table["y"], table["tray"]
    runs = []
    for held in np.unique(tray):
        seen = tray != held
        model = given.fit(as_table(X[seen], tray=tray[seen]), y[seen], group_field="tray")
        runs.append(given.judged(model, X[~seen], y[~seen]))
    yield from _scores("Tables", "new trays of wheat", [np.hstack(runs)])

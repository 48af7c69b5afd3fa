"""The part of accuracy.py that tests what `train` states, in each way that people label."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat
from sklearn.ensemble import RandomForestClassifier

from hsi_rvm import HsiRvmError, classify, train
from hsi_rvm.assess.comparison import Rival, compare_classes
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.samples import Samples
from scripts.common.scenes import indian_pines, other_scenes
from scripts.common.tables import markdown

SCENES = ("Indian Pines", "Potsdam", "Houston 2018", "Jasper Ridge")
BLOCK = 24
SCAN = 16
FEWEST_TRUE = 30  # test pixels of a class, for its true accuracy to be known


class Draw(NamedTuple):
    """Each a list of (cube, labels)."""

    labelled: list
    others: list


def _cube(scene):
    return np.where(scene.valid[..., None], scene.spectra, np.nan).astype(np.float32)


def _in_one_scene(scene, labels, test):
    return Draw([(_cube(scene), labels)], [(_cube(scene), test)])


def _polygons(count):
    def draw(scene, seed):
        side = 5 if scene.name == "Indian Pines" else 3
        return _in_one_scene(scene, *scene.polygons(side, seed, count))

    return draw


def points(scene, seed):
    labels = np.zeros_like(scene.truth)
    drawn = np.random.default_rng(seed).choice(np.flatnonzero(scene.truth), 200, replace=False)
    labels.flat[drawn] = scene.truth.flat[drawn]
    return _in_one_scene(scene, labels, scene.truth - labels)


def dense(scene, seed):
    """Every label in alternate blocks, on a grid that is shifted at random."""
    shift = np.random.default_rng(seed).integers(2 * BLOCK, size=(2, 1, 1))
    rows, cols = (np.indices(scene.truth.shape) + shift) // BLOCK
    labels = scene.truth * ((rows + cols) % 2)
    return _in_one_scene(scene, labels, scene.truth - labels)


def _some_scans(pairs, seed):
    order = np.random.default_rng(seed).permutation(len(pairs))
    count = min(len(pairs) // 2, 24)
    return Draw([pairs[n] for n in order[:count]], [pairs[n] for n in order[count:][:60]])


def scans(scene, seed):
    """The scene is cut into small cubes, which have no georeferencing."""
    cube = _cube(scene)
    corners = np.argwhere(np.ones(np.array(scene.truth.shape) // SCAN)) * SCAN
    parts = [np.s_[row : row + SCAN, col : col + SCAN] for row, col in corners]
    pairs = [(cube[part], scene.truth[part]) for part in parts if scene.truth[part].any()]
    # A scan of nothing but water is so dark that `train` takes it to be in other units.
    pairs = [pair for pair in pairs if np.nanmedian(pair[0]) > np.nanmedian(cube) / 3]
    return _some_scans(pairs, seed)


def grains(data, seed):
    table = loadmat(data / "wheat_grains" / "scans.mat")
    labels = table["masks"] * table["variety"].reshape(-1, 1, 1)
    return _some_scans(list(zip(table["scans"], labels, strict=True)), seed)


WAYS = {
    "3 polygons a class": _polygons(3),
    "8 polygons a class": _polygons(8),
    "200 random points": points,
    "dense blocks": dense,
    "separate scans": scans,
}


def true_outcomes(model, draw):
    """The reference and the mapped class of the other pixels that are classified."""
    found = []
    for cube, test in draw.others:
        try:
            mapped = classify(cube, model, jobs=1).classes
        except HsiRvmError:
            continue
        judged = np.isin(test, model.legend.ids) & (mapped > 0)
        found.append([test[judged], mapped[judged]])
    return np.hstack(found)


def equal_methods(held_out, draw, seed):
    """The paired difference of two forests, each on a random half of the bands."""
    places = zip(held_out["scene"], held_out["row"], held_out["col"], strict=True)
    X = np.array([draw.labelled[scene][0][row, col] for scene, row, col in places])
    y = held_out["label_id"]
    rng = np.random.default_rng(seed)
    predicted = np.zeros((2, len(y)), int)
    for fold in np.unique(held_out["fold"]):
        test = held_out["fold"] == fold
        rows = rng.permutation(np.flatnonzero(~test))[:1000]
        for own, bands in zip(
            predicted, np.array_split(rng.permutation(X.shape[1]), 2), strict=True
        ):
            forest = RandomForestClassifier(20, random_state=seed).fit(X[rows][:, bands], y[rows])
            own[test] = forest.predict(X[test][:, bands])
    samples = Samples.at(held_out["row"], held_out["col"], y, held_out["group"])
    one = Outcome(samples, predicted[0], np.ones(len(y), bool))
    return compare_classes(one, Rival("", predicted[1]), np.unique(y)).difference


def _holds(figures, name, true):
    """As a list, which is empty if no interval is stated."""
    interval = figures.get(f"{name}_interval")
    return [interval[0] <= true <= interval[1]] if interval else []


def judged(draw, seed):
    """Lists of figures, by the column that they are averaged in."""
    scenes = [{"cube": cube, "labels": labels} for cube, labels in draw.labelled]
    run = train(scenes=scenes, seed=seed, jobs=1)
    if run.held_out is None:
        return {}
    truth, mapped = true_outcomes(run.model, draw)
    true = np.mean(truth == mapped)
    interval = run.metrics.get("overall_accuracy_interval")
    by_class = []
    for entry in run.metrics["classes"]:
        own = truth == entry["id"]
        if own.sum() >= FEWEST_TRUE:
            by_class += _holds(entry, "producers_accuracy", np.mean(mapped[own] == entry["id"]))
    _, low, high = equal_methods(run.held_out, draw, seed)
    return {
        "stated less true": [run.metrics["overall_accuracy"] - true],
        "interval's width": [np.ptp(interval)] if interval else [],
        "holds overall": _holds(run.metrics, "overall_accuracy", true),
        "holds by class": by_class,
        "paired holds 0": [] if low is None else [low <= 0 <= high],
    }


def draws(data, seeds):
    """Each way's name, a seed and a draw."""
    scenes = [indian_pines(), *(other_scenes(data) if data else [])]
    for way, draw in WAYS.items():
        for seed in seeds:
            for scene in (each for each in scenes if each.name in SCENES):
                # Its labels are fields with gaps between them, which the blocks cut into parts.
                is_odd = draw is dense and scene.name == "Indian Pines"
                yield "parts of fields" if is_odd else way, seed, draw(scene, seed)
            if data and draw is scans:
                yield way, seed, grains(data, seed)


def stated(data, seeds):
    figures = defaultdict(lambda: defaultdict(list))
    for way, seed, draw in draws(data, range(seeds)):
        for column, values in judged(draw, seed).items():
            figures[way][column] += values
    rows = []
    for way, columns in figures.items():
        cells = [f"{100 * np.mean(each):z.0f}" if each else "" for each in columns.values()]
        rows.append([way, len(columns["stated less true"]), *cells])
    return markdown(["labels", "runs", *columns], rows)

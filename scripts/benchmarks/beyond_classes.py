"""The parts of accuracy.py on libraries, extra layers, quantities, fractions and areas."""

import csv
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pyogrio import raw
from scipy.io import loadmat
from shapely import from_wkb, get_coordinates
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold

from hsi_rvm import classify, evaluate, open_cube, predict, sample
from hsi_rvm.assess.residuals import Z_90, in_question
from hsi_rvm.io.csv_files import write_columns
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.io.tables.table import SpectraTable
from scripts.common.peers import tuned_svm
from scripts.common.scenes import Scene, fit, indian_pines, potsdam
from scripts.common.tables import markdown

NEEDS_DATA = "This part needs --data.\n"
# Potsdam's classes from 1, by the names of the Berlin library
POTSDAM_COVER = ("impervious", "impervious", "low vegetation", "tree", "soil", "water")


def twenty_a_class(y, regions, rng):
    """Rows to train and to test on. With regions, half of each class's are kept for testing."""
    train_rows, tested = [], np.ones(len(y), bool)
    for id_ in np.unique(y):
        pool = np.flatnonzero(y == id_)
        if regions is not None:
            own = rng.permutation(np.unique(regions[pool]))
            pool = pool[np.isin(regions[pool], own[: (len(own) + 1) // 2])]
        train_rows += rng.permutation(pool)[:20].tolist()
        tested[train_rows if regions is None else pool] = False
    return np.array(train_rows), np.flatnonzero(tested)


def by_angle(X, y, pixels):
    return y[(pixels @ (X.T / np.linalg.norm(X, axis=1))).argmax(axis=1)]


def berlin_library(data):
    """Against the cube's majority labels, which have no water."""
    folder, library = data / "berlin_enmap_sim", data / "products/envi_library/library_berlin.sli"
    spectra = open_cube(library)
    X, y = spectra.read(), np.array(spectra.fields["level_3"])
    shapes = folder / "LandCov_BerlinUrbanGradient.shp"
    berlin = Scene.load("Berlin", folder / "EnMAP_BerlinUrbanGradient.bsq", shapes, "Level_2_ID")
    names = np.array(["", "roof", "pavement", "low vegetation", "tree", "soil", ""])[berlin.truth]
    tested = names != ""
    pixels = berlin.spectra[tested]

    def score(model):
        ids = classify(berlin.cube, model).classes[tested]
        return np.mean(np.vectorize(model.legend.names.get)(ids) == names[tested])

    peers = (
        tuned_svm(X, y).score(pixels, names[tested]),
        np.mean(by_angle(X, y, pixels) == names[tested]),
    )
    for name, inputs in (("alone", [library]), ("with the cube", [berlin.cube, library])):
        yield [f"Berlin library {name}", score(fit(*inputs, label_field="level_3")), *peers]


def library_elsewhere(data):
    """The same library on the Potsdam cube: another sensor, city and year."""
    library, scene = open_cube(data / "products/envi_library/library_berlin.sli"), potsdam(data)
    X, y, tested = (
        library.read(),
        np.array(library.fields["level_2"]),
        scene.truth > 0,
    )
    names = np.array(["", *POTSDAM_COVER])
    centres = scene.cube.wavelengths[sample_patches(scene.cube).usable()]
    order, truth = np.argsort(centres), names[scene.truth[tested]]
    pixels = [
        np.interp(library.wavelengths, centres[order], x[order]) for x in scene.spectra[tested]
    ]
    found = classify(scene.cube, fit(scene.cube, library, label_field="level_2"))
    ours = np.vectorize(found.legend.names.get)(found.classes[tested])
    guesses = ours, tuned_svm(X, y).predict(pixels), by_angle(X, y, pixels)
    return ["Berlin library with the Potsdam cube", *(np.mean(each == truth) for each in guesses)]


def libraries(data, seeds):
    if not data:
        return NEEDS_DATA
    rows = []
    for name, folder in (("Houston 2013, held out by region", "houston2013"), ("KSC", "ksc")):
        table, scores = loadmat(data / folder / "spectra.mat", squeeze_me=True), []
        X, y = table["X"].astype(float), table["y"]
        for seed in range(seeds):
            seen, held = twenty_a_class(y, table.get("region"), np.random.default_rng(seed))
            found = classify(X[held], fit(X[seen], y[seen])).classes
            angle = by_angle(X[seen], y[seen], X[held])
            svm = tuned_svm(X[seen], y[seen]).predict(X[held])
            scores.append([np.mean(each == y[held]) for each in (found, svm, angle)])
        rows.append([name, *np.mean(scores, axis=0)])
    rows += [*berlin_library(data), library_elsewhere(data)]
    cells = [[name, *(f"{100 * each:.1f}" for each in scores)] for name, *scores in rows]
    return markdown(["table of spectra", "ours", "tuned SVM", "spectral angle"], cells)


def layers(data, seeds):
    def accuracy(scene, labels, test, layer=()):
        found = classify(scene.cube, fit(scene.cube, labels, layer=layer), layer=layer).classes
        return 100 * np.mean(found[test > 0] == test[test > 0])

    def row(name, scene, splits, layer):
        scores = [[accuracy(scene, *each), accuracy(scene, *each, layer)] for each in splits]
        return [name, *(f"{score:.1f}" for score in np.mean(scores, axis=0))]

    pines, rng = indian_pines(), np.random.default_rng(0)
    noise, polygons = (
        rng.normal(size=pines.truth.shape),
        [pines.polygons(5, n) for n in range(seeds)],
    )
    # Each wood pixel is tall or short at random, which no spectrum and no neighbour can tell.
    tall = rng.random(noise.shape) < 0.5
    woods = Scene("", pines.cube, (pines.truth == 14) * (1 + tall), pines.legend)
    rows = [
        row(
            "Two classes that only the layer parts",
            woods,
            [woods.random(20, n) for n in range(seeds)],
            8 * tall + noise,
        ),
        row("Indian Pines, three squares a class, and noise", pines, polygons, noise),
        row(
            "Indian Pines, 10 a class, and noise",
            pines,
            [pines.random(10, n) for n in range(seeds)],
            noise,
        ),
    ]
    if data:
        file = data / "neon_crowns" / "scene.mat"
        neon, contents = Scene.load("", f"{file}:cube", f"{file}:labels"), loadmat(file)
        splits = []
        for seed in range(seeds):
            seen = (
                np.random.default_rng(seed).random(contents["plot"].max() + 1)[contents["plot"]]
                < 0.5
            )
            splits.append((neon.truth * seen, neon.truth * ~seen))
        rows.append(
            row(
                "NEON crowns, half of the plots, and canopy height",
                neon,
                splits,
                contents["height"],
            )
        )
    return markdown(["overall accuracy", "without", "with the layer"], rows)


def beside_regressors(name, X, Y, splits, ours, groups=None):
    """`ours` gives values and deviations for a split. Errors are pooled over the splits."""
    errors, within = [], []
    for seen, held in splits:
        folds = KFold(5, shuffle=True, random_state=0) if groups is None else GroupKFold(4)
        grid = {"n_components": [1, 2, 3, 4, 6, 8, 10, 14, 20]}
        pls = GridSearchCV(PLSRegression(), grid, cv=folds, scoring="neg_mean_squared_error")
        pls.fit(X[seen], Y[seen], groups=None if groups is None else groups[seen])
        forest = RandomForestRegressor(200, max_features=0.33, random_state=0, n_jobs=-1)
        peers = (each.predict(X[held]) for each in (pls, forest.fit(X[seen], Y[seen])))
        values, deviations = ours(seen, held)
        errors.append([(found - Y[held]).ravel() for found in (values, *peers)])
        held_by = np.abs(values - Y[held]) <= Z_90 * deviations
        within.append([held_by.ravel(), in_question(Y[held], values).ravel()])
    rmse = np.sqrt((np.hstack(errors) ** 2).mean(axis=1))
    ratio, (within, asked) = rmse[0] / rmse[1:].min(), np.hstack(within)
    shares = (f"{100 * each.mean():.1f}" for each in (within, within[asked]))
    return [name, *(f"{each:.3g}" for each in rmse), f"{ratio:.2f}", *shares]


def on_cube(name, cube, rows, cols, Y, splits, **settings):
    scene = Scene(name, open_cube(cube), None, None)

    def ours(seen, held):
        labels = np.full(scene.cube.grid.shape + Y.shape[1:], np.nan)
        labels[rows[seen], cols[seen]] = Y[seen]
        found = predict(
            scene.cube, fit(scene.cube, labels, **settings), uncertainty=True, max_novelty=np.inf
        )
        return found.values[rows[held], cols[held]], found.uncertainty[rows[held], cols[held]]

    return beside_regressors(name, scene.spectra[rows, cols], Y, splits, ours)


def soil_moisture(data):
    with (data / "soil_moisture" / "spectra.csv").open() as file:
        table = np.array(list(csv.reader(file))[1:])
    X, y, days = table[:, 4:].astype(float), table[:, 2].astype(float), table[:, 1].astype("U10")

    def ours(seen, held):
        spectra = replace(SpectraTable.of(X[seen]), fields={"day": days[seen].tolist()})
        model = fit(spectra, y[seen], target="moisture", group_field="day")
        found = predict(X[held], model, uncertainty=True, max_novelty=np.inf)
        return found.values, found.uncertainty

    return beside_regressors(
        "Soil moisture (%), held out by day", X, y, GroupKFold(5).split(X, groups=days), ours, days
    )


def amounts(data, seeds):
    if not data:
        return NEEDS_DATA
    table = []
    for name, folder in (("Jasper Ridge", "jasper_ridge"), ("Houston 2018", "houston2018")):
        contents = loadmat(data / folder / "scene.mat")
        rows, cols = np.nonzero(contents["fractions"].sum(axis=2) > 0.99)
        orders = (np.random.default_rng(seed).permutation(len(rows)) for seed in range(seeds))
        splits, Y = [np.split(order, [100]) for order in orders], contents["fractions"][rows, cols]
        name = f"{name} fractions, from 100 pixels"
        table.append(on_cube(name, contents["cube"], rows, cols, Y, splits, fractions=True))
    cube = potsdam(data).cube
    _, _, points, (cover,) = raw.read(data / "enmap_potsdam" / "vegetation_cover.gpkg")
    rows, cols = np.array(cube.grid.to_pixels(*get_coordinates(from_wkb(points)).T, None), int)
    splits = [
        s
        for n in range(max(seeds // 3, 1))
        for s in KFold(3, shuffle=True, random_state=n).split(rows)
    ]
    table.append(
        on_cube(
            "Potsdam vegetation cover, 3 folds", cube, rows, cols, cover, splits, target="cover"
        )
    )
    headings = [
        "RMSE",
        "ours",
        "PLS",
        "forest",
        "ours / better",
        "within 90% intervals (%)",
        "less 0 against 0",
    ]
    return markdown(headings, [*table, soil_moisture(data)])


def areas(data, _seeds):
    """How often 95% intervals hold the true area, over 200 samples of a poor map."""
    rows = []
    for scene in [indian_pines().largest(6), *([potsdam(data)] if data else [])]:
        labels = scene.polygons(3, 0)[0]
        mapped = classify(scene.cube, fit(scene.cube, labels, preset="paper")).classes
        mapped, ids = mapped * (scene.truth > 0), scene.legend.ids
        true = np.array([np.mean(scene.truth[mapped > 0] == id_) for id_ in ids])
        held = []
        with TemporaryDirectory() as folder:
            for seed in range(200):
                points = sample(mapped, 500, seed=seed)
                write_columns(
                    Path(folder, "a.csv"),
                    {"class": scene.truth[points["row"], points["col"]], **points},
                )
                found = evaluate(mapped, Path(folder, "a.csv"))["classes"]
                low, high = np.array([each["area_share_interval"] for each in found]).T
                held.append((low <= true) & (true <= high))
        shares = 100 * np.mean(held, axis=0)
        bias = max(
            np.mean(mapped[mapped > 0] == id_) / share for id_, share in zip(ids, true, strict=True)
        )
        rows.append(
            [
                scene.name,
                f"{bias:.1f}",
                f"{shares.mean():.1f}",
                f"{shares.min():.1f} to {shares.max():.1f}",
            ]
        )
    return markdown(["map", "most that a class is overmapped", "held (%)", "by class"], rows)


PARTS = {part.__name__: part for part in (libraries, layers, amounts, areas)}

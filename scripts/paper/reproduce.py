"""The experiments behind the claims of Zhao, Zhang and Wang (2012), and what `auto` adds to them.

Writes results.md, a CSV for each table, and figures. Nothing is tuned on test labels.
"""

import logging
import re
import tomllib
import warnings
from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.preprocessing import StandardScaler

from hsi_rvm import HsiRvmError, train
from hsi_rvm.config_file import load_config
from hsi_rvm.io.csv_files import write_csv
from hsi_rvm.learn.kernels import Kernel, typical_distance
from hsi_rvm.report.panels import save_panels
from hsi_rvm.report.pictures import Picture
from scripts.common.peers import svm_on_features
from scripts.common.scenes import ROOT, Scene, confusion
from scripts.common.tables import markdown, spread
from scripts.common.timing import timed
from scripts.paper.methods import METHODS, REDUCERS, Method, fit_reducer, mcnemar, separability

NO_TEACHER = {"teacher": {"enabled": False}}
STAGES = {
    "`paper`": {"preset": "paper"},
    "+ shape and noise whitening": {"preset": "spectral"} | NO_TEACHER,
    "+ distillation (`spectral`)": {"preset": "spectral"},
    "+ the context expert": {"context": {"vote": False}},
    "+ smoothed probabilities (`auto`)": {},
    "`auto` without wavelet KPCA": {"reducer": {"method": "none"}},
}


class Results:
    def __init__(self, folder):
        self.folder, self.parts = folder, []
        folder.mkdir(parents=True, exist_ok=True)

    def say(self, text):
        self.parts.append(text.rstrip() + "\n")
        click.echo(text)
        (self.folder / "results.md").write_text("\n".join(self.parts), encoding="utf-8")

    def path(self, title, suffix):
        return self.folder / (re.sub(r"\W+", "_", title.lower()).strip("_") + suffix)

    def table(self, title, note, headings, rows):
        self.say(f"## {title}\n\n{note}\n\n{markdown(headings, rows)}")
        write_csv(self.path(title, ".csv"), [headings, *rows])

    def picture(self, title):
        self.say(f"![{title}]({self.path(title, '.png').name})")
        return self.path(title, ".png")


def fixed_method(name, settings, **changes):
    return Method(name, settings["landmarks"], **settings["fixed"] | changes)


def splits(scene, settings, size=None):
    return [scene.random(size or settings["fraction"], seed) for seed in range(settings["seeds"])]


def class_separability(scene, settings, results):
    fixed, rows = settings["fixed"], []
    figure = Figure((12, 4), layout="constrained")
    colours = {id_: np.array(colour) / 255 for id_, colour in scene.legend.colours.items()}
    for panel, name in zip(figure.subplots(1, 3), REDUCERS.values(), strict=True):
        found = []
        for split in splits(scene, settings):
            X, _, held, y = scene.standardised(*split)
            Z = fit_reducer(
                name, X, fixed["components"], fixed["scale"], settings["landmarks"]
            ).transform(held)
            share = Z[:, :2].var(axis=0).sum() / Z.var(axis=0).sum()
            found.append([*separability(Z[:, :2], y), *separability(Z, y), share])
        rows.append([name, *(spread(column, 3) for column in np.transpose(found))])
        shown = np.random.default_rng(0).permutation(len(y))[:2500]
        panel.scatter(*Z[shown, :2].T, s=4, c=[colours[id_] for id_ in y[shown]])
        panel.set(title=name, xlabel="component 1", ylabel="component 2")
    wavelet = Kernel.of_scale("wavelet", fixed["scale"] * typical_distance(X))
    gap = np.abs(wavelet(X, X) - Kernel("rbf", gamma=wavelet.gamma)(X, X)).max()
    note = (
        "Between-class over within-class distance and variance of the test pixels. "
        f"The wavelet kernel differs from the RBF kernel of the same width by at most {gap:.4f}."
    )
    ratios = [
        f"{what}, {count} components"
        for count in (2, fixed["components"])
        for what in ("distance", "variance")
    ]
    results.table(
        f"Separability: {scene.name}",
        note,
        ["reducer", *ratios, "variance share of the first 2"],
        rows,
    )
    figure.savefig(results.picture(f"Scatter: {scene.name}"), dpi=80)


def tuned(name, settings, X, y):
    folds = StratifiedKFold(settings["folds"], shuffle=True, random_state=0)
    search = GridSearchCV(
        fixed_method(name, settings), settings["grids"][name], cv=folds, refit=False
    )
    return fixed_method(name, settings, **search.fit(X, y).best_params_)


def comparison(scene, settings, results):
    figures, right, maps = {name: [] for name in METHODS}, {name: [] for name in METHODS}, {}
    for labels, test in splits(scene, settings):
        X, y, held, truth = scene.standardised(labels, test)
        for name in METHODS:
            tuning, method = timed(tuned, name, settings, X, y)
            fitting, _ = timed(method.fit, X, y)
            predicting, predicted = timed(method.predict, held)
            matrix = confusion(truth, predicted)
            tally = matrix.tally
            by_id = dict(zip(matrix.ids, 100 * tally.producers, strict=True))
            overall = [100 * tally.overall, 100 * tally.average, tally.kappa, method.vectors]
            per_class = [by_id.get(id_, np.nan) for id_ in scene.legend.ids]
            figures[name].append([*per_class, *overall, tuning, fitting, predicting])
            right[name].append(predicted == truth)
            if name not in maps:
                scaler = StandardScaler().fit(scene.spectra[labels > 0])
                maps[name] = np.zeros_like(labels)
                maps[name][scene.valid] = method.predict(
                    scaler.transform(scene.spectra[scene.valid])
                )
    titles = [(name, 1) for name in scene.legend.names.values()]
    titles += [("Overall accuracy", 2), ("Average accuracy", 2), ("Kappa", 3), ("Vectors", 0)]
    titles += [("Tuning (s)", 2), ("Training (s)", 3), ("Testing (s)", 3)]
    rows = [
        [title, *(spread(np.array(figures[name])[:, n], digits) for name in METHODS)]
        for n, (title, digits) in enumerate(titles)
    ]
    note = (
        f"Each method is tuned by {settings['folds']}-fold cross-validation on the training labels."
    )
    results.table(f"Methods: {scene.name}", note, ["", *METHODS], rows)
    rows = []
    for name in METHODS[:-1]:
        z, p = np.transpose(
            [mcnemar(*pair) for pair in zip(right[METHODS[-1]], right[name], strict=True)]
        )
        rows.append([name, spread(z), ((p < 0.05) & (z > 0)).sum(), ((p < 0.05) & (z < 0)).sum()])
    note = f"{METHODS[-1]} against each other method, and in how many seeds p is below 0.05."
    results.table(
        f"McNemar: {scene.name}", note, ["against", "z", "seeds better", "seeds worse"], rows
    )
    palette = np.array(
        [(0, 0, 0, 0), *((*c, 255) for c in scene.legend.colours.values())], np.uint8
    )
    images = {"Reference": scene.truth} | maps
    pictures = [
        Picture(name, palette[np.searchsorted([0, *scene.legend.ids], ids)])
        for name, ids in images.items()
    ]
    save_panels(results.picture(f"Maps: {scene.name}"), pictures, scene.legend)


def sweeps(scene, settings, results):
    plans = {
        "components": ("component count", list(REDUCERS)),
        "scale": ("kernel scale", METHODS[3:]),
        "fraction": ("training size", ["SVM", "RVM", METHODS[-1]]),
    }
    figure = Figure((12, 3.6), layout="constrained")
    for panel, (key, (title, names)) in zip(figure.subplots(1, 3), plans.items(), strict=True):
        values = settings["sweeps"][key]
        scores = np.zeros((len(values), len(names), settings["seeds"]))
        for i, value in enumerate(values):
            size, change = (value, {}) if key == "fraction" else (None, {key: value})
            for seed, split in enumerate(splits(scene, settings, size)):
                X, y, held, truth = scene.standardised(*split)
                for j, name in enumerate(names):
                    method = fixed_method(name, settings, **change).fit(X, y)
                    scores[i, j, seed] = 100 * method.score(held, truth)
        for name, own in zip(names, scores.swapaxes(0, 1), strict=True):
            panel.errorbar(
                values, own.mean(axis=1), own.std(axis=1), label=name, marker=".", capsize=2
            )
        panel.set(xscale="log", xlabel=title, ylabel="overall accuracy (%)")
        panel.set_xticks(values, [f"{value:g}" for value in values])
        panel.minorticks_off()
        panel.legend()
        rows = [
            [f"{value:g}", *map(spread, row)] for value, row in zip(values, scores, strict=True)
        ]
        results.table(
            f"Accuracy against {title}", "Other settings are fixed, not tuned.", [key, *names], rows
        )
    figure.savefig(results.picture("Sweeps"), dpi=80)


def stages_in_turn(scene, settings, results, published):
    sizes = (
        {"10%": 0.1}
        if settings.get("quick")
        else {"10%": 0.1, "5%": 0.05, "15 a class": 15, "10 a class": 10}
    )
    protocols = {name: splits(scene, settings, size) for name, size in sizes.items()}
    protocols["separate blocks"] = [
        scene.alternate_blocks(16, parity, buffer=2) for parity in (0, 1)
    ][: settings["seeds"]]
    columns = []
    for name, own in protocols.items():
        found, beside = [], []
        for seed, (labels, test) in enumerate(own):
            runs = [
                train(scene.cube, labels, test_labels=test, seed=seed, **stage)
                for stage in STAGES.values()
            ]
            svm = svm_on_features(scene, runs[-1].model, labels, test)
            found.append([*(run.metrics["overall_accuracy"] for run in runs), svm])
            beside.append(
                runs[-1].metrics["test_pixels_beside_training"] / runs[-1].metrics["test_pixels"]
            )
        columns.append(
            [
                *map(spread, 100 * np.transpose(found)),
                published.get(name, "-"),
                f"{np.mean(beside):.0%}",
            ]
        )
    titles = [*STAGES, "tuned SVM on `auto`'s features", "published", "test pixels beside training"]
    note = (
        "Overall accuracy. Separate blocks are the two colours of a 16-pixel chessboard, each "
        "trained on in turn, with test pixels within 2 of a training pixel left out."
    )
    results.table(
        "What each stage of auto adds",
        note,
        ["", *protocols],
        list(zip(titles, *columns, strict=True)),
    )


def quickened(settings):
    grids = {
        name: {key: values[1:2] for key, values in grid.items()}
        for name, grid in settings["grids"].items()
    }
    sweeps = {key: values[2:4] for key, values in settings["sweeps"].items()}
    return settings | {"seeds": 1, "grids": grids, "sweeps": sweeps, "quick": True}


@click.command(help=__doc__)
@click.option(
    "--config",
    type=click.Path(exists=True, path_type=Path),
    default=ROOT / "configs" / "reproduce.toml",
)
@click.option("--cube", help="Another cube, in place of Indian Pines.")
@click.option("--labels", help="Its labels, with class ids above 0.")
@click.option("--label-field")
@click.option("--quick", is_flag=True, help="One seed and no tuning, to check that it runs.")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), default="results", show_default=True
)
@click.option("--overwrite", is_flag=True)
def main(config, cube, labels, label_field, quick, output, overwrite):
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "The least populated class")
    if bool(cube) != bool(labels):
        raise click.UsageError("Give --cube and --labels together.")
    if (output / "results.md").exists() and not overwrite:
        raise click.ClickException(f"{output} holds earlier results. Add --overwrite.")
    settings = tomllib.loads(config.read_text(encoding="utf-8-sig"))
    settings = quickened(settings) if quick else settings
    try:
        if cube:
            scenes = [Scene.load(Path(cube).stem, cube, labels, label_field)]
        else:
            named = load_config(config.parent / settings["scene"], {})
            whole = Scene.load("Indian Pines", named.cube, named.labels[0], known=named.legend)
            scenes = [whole, whole.largest(settings["largest_classes"])]
    except HsiRvmError as error:
        raise click.ClickException(str(error)) from error
    results = Results(output)
    results.say(
        f"# Results on {scenes[0].name}\n\nWritten by `python -m scripts.paper.reproduce`. "
        "Figures are the mean "
        f"and standard deviation over {settings['seeds']} random splits that train on "
        f"{settings['fraction']:.0%} of each class, unless stated. We do not have the paper's own "
        "protocol or table values, so none is quoted."
    )
    for scene in scenes:
        class_separability(scene, settings, results)
        comparison(scene, settings, results)
    sweeps(scenes[0], settings, results)
    stages_in_turn(scenes[0], settings, results, {} if cube else settings["published"])


if __name__ == "__main__":
    main()

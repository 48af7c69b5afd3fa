"""Accuracy, calibration and novelty of the presets, and the worth of `suggest`, as Markdown.

    python -m scripts.benchmarks.accuracy [PART]... [--data DIR]

Without --data, only the bundled Indian Pines is used. docs/benchmarks.md describes the folder.
"""

import logging
import warnings
from functools import partial
from pathlib import Path

import click
import numpy as np
from scipy.io import loadmat

from hsi_rvm import classify, suggest, train
from scripts.benchmarks import (
    away_from_labels,
    beyond_classes,
    real_changes,
    stated_accuracy,
    unknown_ground,
)
from scripts.common.peers import svm_on_features, tuned_svm
from scripts.common.scenes import indian_pines, potsdam, salinas_a
from scripts.common.tables import markdown, spread


def protocols(data, seeds):
    """Each protocol's name, scene and splits."""
    pines = indian_pines()

    def random(scene, size):
        name = f"{size:.0%}" if size < 1 else f"{size} a class"
        return name, scene, [scene.random(size, seed) for seed in range(seeds)]

    yield from map(partial(random, pines), (0.1, 0.05, 15, 10))
    if data:
        disjoint = loadmat(data / "indian_pines" / "disjoint_split.mat")
        yield "disjoint split", pines, [(disjoint["train"], disjoint["test"])]
        yield from map(partial(random, salinas_a(data)), (0.1, 10))
        urban = potsdam(data)
        yield "alternate 16-pixel blocks", urban, [urban.alternate_blocks()]
        yield random(urban, 10)


def presets(data, seeds):
    rows = []
    for name, scene, splits in protocols(data, seeds):
        trained = {
            preset: [
                train(scene.cube, labels, test_labels=test, preset=preset, seed=seed)
                for seed, (labels, test) in enumerate(splits)
            ]
            for preset in ("auto", "spectral", "paper")
        }
        runs = {preset: [run.metrics for run in each] for preset, each in trained.items()}
        on_ours = [
            svm_on_features(scene, run.model, *split)
            for run, split in zip(trained["auto"], splits, strict=True)
        ]
        svm = [
            tuned_svm(scene.spectra[labels > 0], labels[labels > 0]).score(
                scene.spectra[test > 0], test[test > 0]
            )
            for labels, test in splits
        ]
        auto = {
            key: np.array([run[key] for run in runs["auto"]])
            for key, value in runs["auto"][0].items()
            if np.isscalar(value)
        }
        overall = [
            spread([100 * run["overall_accuracy"] for run in each]) for each in runs.values()
        ]
        beside = np.mean(auto["test_pixels_beside_training"] / auto["test_pixels"])
        figures = [
            f"{100 * auto['average_accuracy'].mean():.2f}",
            f"{auto['kappa'].mean():.4f}",
            f"{auto['expected_calibration_error'].mean():.3f}",
            f"{auto['relevance_vectors'].mean():.0f}",
        ]
        rows.append(
            [
                f"{scene.name}, {name}",
                f"{beside:.0%}",
                *overall,
                spread(100 * np.array(svm)),
                spread(100 * np.array(on_ours)),
                *figures,
            ]
        )
    headings = [
        "scene, training labels",
        "beside",
        "auto",
        "spectral",
        "paper",
        "tuned SVM",
        "on our features",
    ]
    return markdown([*headings, "auto: average", "kappa", "ECE", "vectors"], rows)


def small_scenes(data):
    return [indian_pines(), *([salinas_a(data)] if data else [])]


def suggestions(data, seeds):
    """From 5 labels a class, five rounds of one suggestion a class, against random labels."""
    rows = []
    for scene in small_scenes(data):
        truth, size, errors = scene.truth, len(scene.legend.ids), []
        for seed in range(seeds):
            asked, rest = scene.random(5, seed)
            drawn = asked.copy()
            extra = np.random.default_rng(seed).choice(
                np.flatnonzero(rest), 5 * size, replace=False
            )
            drawn.flat[extra] = truth.flat[extra]
            fit = partial(train, scene.cube, validate=False, seed=seed)
            for _ in range(5):
                points = suggest(scene.cube, fit(asked).model, size, labels=[asked], mask=truth > 0)
                asked[points["row"], points["col"]] = truth[points["row"], points["col"]]
            tested = (truth > 0) & (asked == 0) & (drawn == 0)
            maps = (classify(scene.cube, fit(labels).model).classes for labels in (asked, drawn))
            errors.append([(found != truth)[tested].sum() for found in maps])
        ours, theirs = np.array(errors).T
        rows.append(
            [
                scene.name,
                5 * size,
                spread(ours, 1),
                spread(theirs, 1),
                f"{ours.sum() / theirs.sum():.2f}",
            ]
        )
    return markdown(["scene", "labels added", "errors: suggested", "errors: random", "ratio"], rows)


PARTS = {
    **away_from_labels.PARTS,
    "stated": stated_accuracy.stated,
    "presets": presets,
    "change": real_changes.change,
    "novelty": unknown_ground.novelty,
    "suggest": suggestions,
    **beyond_classes.PARTS,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--data", type=click.Path(exists=True, path_type=Path))
@click.option("--seeds", default=10, show_default=True)
def main(parts, data, seeds):
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "The least populated class")
    for part in parts or PARTS:
        print(f"## {part}\n\n{PARTS[part](data, seeds)}", flush=True)


if __name__ == "__main__":
    main()

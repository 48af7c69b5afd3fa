"""The trials of ablation.py on ground that has changed, or that no label shows."""

from contextlib import suppress
from itertools import product

import numpy as np
from scipy.io import loadmat
from sklearn.metrics import roc_auc_score

from hsi_rvm import HsiRvmError, classify
from scripts.benchmarks import real_changes
from scripts.benchmarks.away_from_labels import changes
from scripts.benchmarks.unknown_ground import WATER, largest_classes


def changed_ground(given):
    """Vegetation after each real change, over most of a scene and over all of it."""
    for name in real_changes.VEGETATION:
        cube, cover = real_changes.vegetation(given.data, name)
        model = given.fit(cube, real_changes.some_of(cover), target="cover", with_plain=True)
        for change, changed in real_changes.ground_changes(cube, cover).items():
            for share in (0.8, 1.0):
                pair = map(real_changes.over_part, (share, share), changed, (cube, cover))
                with suppress(HsiRvmError):
                    error = real_changes.cover_error(model, *pair)
                    yield "Values", f"{change} on {share:.0%} of {name}", -100 * np.log(error)


def cloudy_and_tilted(given):
    pines = given.scenes["Indian Pines"]
    labels, test = pines.random(0.1, 0)
    cube = pines.spectra.copy()
    cube[:70] = 0.1 * cube[:70] + 2.5 * cube.mean(axis=(0, 1)) ** 1.02
    test[:70] = 0
    right, _ = given.judged(given.fit(pines.spectra, labels), changes(cube)["tilt"], test)
    yield "Cubes", "a tilt beside cloud", 100 * right.mean()


def missing_classes(given):
    """The AUROC of novelty for a class with no label, and the water that stays unclassified."""
    for name in ("Indian Pines", "Houston 2018", "Jasper Ridge"):
        scene = given.scenes[name]
        areas = []
        for id_ in largest_classes(scene, 4):
            labels, test = scene.polygons(5 if name == "Indian Pines" else 3, id_)
            model = given.fit(scene.cube, labels * (labels != id_))
            novelty = classify(scene.cube, model, novelty=True, jobs=1).novelty
            areas.append(roc_auc_score(test[test > 0] == id_, novelty[test > 0]))
        yield "Unknown", f"novelty on {name}", 100 * np.mean(areas)
    for (name, id_), count in product(WATER.items(), (1, 3)):
        scene = given.scenes[name]
        labels, _ = scene.polygons(3, 0, count)
        model = given.fit(scene.cube, labels * (labels != id_))
        classes = classify(scene.cube, model, jobs=1).classes
        yield (
            "Unknown",
            f"water on {name}, {count} a class",
            100 * np.mean(classes[scene.truth == id_] == 0),
        )


def laboratory(given):
    """What stays unclassified after one polygon each of cloth and wood."""
    crops = loadmat(given.data / "materials" / "crops.mat")
    cloth, wood, plastic = (crops[name] / 255 for name in ("cloth", "wood", "plastic"))
    labels = np.tile(np.repeat([1, 2], 60), (30, 1))
    model = given.fit(np.hstack([cloth, wood]), labels)
    stain = np.exp(-0.3 * np.exp(-(((np.arange(112) - 70) / 4) ** 2)))
    wide_stain = np.exp(-0.3 * np.exp(-(((np.arange(112) - 70) / 12) ** 2)))
    cubes = {
        "plastic": plastic,
        "stained wood": wood * stain,
        "stained wood beside cloth": np.hstack([wood * stain, cloth]),
        "a stain on all but a strip": np.hstack(
            [wood * wide_stain, cloth * wide_stain, wood[:, :8]]
        ),
    }
    for case, cube in cubes.items():
        classes = classify(cube, model, jobs=1).classes[:, :60]
        yield "Unknown", case, 100 * np.mean(classes == 0)


def changed_classes(given):
    """A shadow over most of a scene, and a drought, on ground that training never saw."""
    for name, change, share in (("NEON crowns", "shadow", 0.85), ("Salinas-A", "drought", 1.0)):
        scene = given.scenes[name]
        cube = np.where(scene.valid[..., None], scene.spectra, np.nan)
        seen, (cube, test) = real_changes.halves(cube, *scene.random(40, 0))
        model = given.fit(*seen)
        changed, _ = real_changes.ground_changes(cube, real_changes.greenness(cube))[change]
        if share < 1:  # only the untouched part counts
            test[: round(share * len(test))] = 0
        right, _ = given.judged(model, real_changes.over_part(share, changed, cube), test)
        yield "Cubes", f"{change} on {name}", 100 * right.mean()


def moisture(given):
    """A quantity that darkens four materials alike, and differs from scan to scan."""
    crops = loadmat(given.data / "materials" / "crops.mat")
    dry = np.hstack(
        [crops[name][:30, :30] + 20.0 for name in ("cloth", "wood", "panel", "plastic")]
    )
    absorption = 0.006 + 0.012 * np.exp(-(((np.arange(112) - 90) / 9) ** 2))
    rng = np.random.default_rng(0)

    def scan(mean, deviation):
        water = rng.normal(mean, deviation, dry.shape[:2])
        return dry * np.exp(-water[..., None] * absorption) + rng.normal(0, 0.5, dry.shape), water

    model = given.fit(*scan(10, 3), target="water")
    errors = [real_changes.cover_error(model, *scan(mean, 1)) for mean in (3, 10, 19)]
    yield "Values", "moisture", -100 * np.log(np.mean(errors))


def a_little_noisier(given):
    pines = given.scenes["Indian Pines"]
    labels, test = pines.polygons(5, 0)
    noise = np.random.default_rng(0).normal(0, 0.01 * pines.spectra.mean(), pines.spectra.shape)
    model = given.fit(pines.spectra, labels, with_plain=True)
    right, _ = given.judged(model, pines.spectra + noise, test)
    yield "Cubes", "1% of noise", 100 * right.mean()

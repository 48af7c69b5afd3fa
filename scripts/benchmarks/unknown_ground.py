"""The part of accuracy.py that leaves a class out of the labels."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from hsi_rvm import classify
from scripts.common.scenes import fit, indian_pines, other_scenes
from scripts.common.tables import markdown

WATER = {"Potsdam": 6, "Jasper Ridge": 2}


def largest_classes(scene, count):
    return np.argsort(-np.bincount(scene.truth.ravel())[1:])[:count] + 1


def _without(scene, id_, labels, test):
    """The AUROC of novelty, of low confidence and of the angle, and the share unclassified."""
    labels = labels * (labels != id_)
    result = classify(scene.cube, fit(scene.cube, labels), confidence=True, novelty=True)
    tested = test > 0
    angles = cdist(scene.spectra[tested], scene.spectra[labels > 0], "cosine").min(axis=1)
    doubts = result.novelty[tested], -result.confidence[tested], angles
    areas = [roc_auc_score(test[tested] == id_, doubt) for doubt in doubts]
    return [*areas, np.mean(result.classes[test == id_] == 0)]


def _with_all(scene, labels, test):
    """The shares of known ground that are unlike the labels, and that are unclassified."""
    result = classify(scene.cube, fit(scene.cube, labels), novelty=True)
    return np.mean(result.novelty[test > 0] > 1), np.mean(result.classes[test > 0] == 0)


def novelty(data, seeds):
    pines = indian_pines()
    rows = []
    for scene in [pines, *(other_scenes(data) if data else [])]:
        splits = [scene.polygons(5 if scene is pines else 3, seed) for seed in range(seeds // 2)]
        missing = largest_classes(scene, 4)
        found = [_without(scene, id_, *split) for id_ in missing for split in splits]
        known = [_with_all(scene, *split) for split in splits]
        figures = [*np.mean(found, axis=0), *np.mean(known, axis=0)]
        water = ""
        if scene.name in WATER:
            shares = [_without(scene, WATER[scene.name], *split)[-1] for split in splits]
            water = f"{100 * np.mean(shares):.0f}"
        rows.append([scene.name, *(f"{100 * figure:.1f}" for figure in figures), water])
    of_missing = ["AUROC: novelty", "confidence", "angle", "missing class unclassified"]
    of_known = ["known ground: unlike the labels", "unclassified"]
    return markdown(["scene", *of_missing, *of_known, "unlabelled water unclassified"], rows)

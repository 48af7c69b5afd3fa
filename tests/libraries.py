"""A scene, and a spectral library of its pixels in several formats."""

import csv
import json
from pathlib import Path

import numpy as np
import spectral
from scenes import make_scene

SCENE = make_scene(45, 60, noise=60)
NAMES = {1: "water", 2: "soil", 5: "reed", 9: "wood"}
PICKED = np.random.default_rng(0).permutation(SCENE.truth.size)[:300]
X, IDS = SCENE.cube.reshape(-1, 24)[PICKED].astype(float), SCENE.truth.ravel()[PICKED]
KINDS = [NAMES[id_] for id_ in IDS]


def write_table(path, separator=",", decimal=".", headings="{:g}"):
    rows = [["id", "kind", *map(headings.format, SCENE.wavelengths + 0.01)]]
    rows += [
        [n, kind, *(f"{v:.1f}".replace(".", decimal) for v in X[n])] for n, kind in enumerate(KINDS)
    ]
    with Path(path).open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def write_sli(stem="library", order=slice(None)):
    names = [f"spectrum {n}" for n in range(len(X))]
    header = {"wavelength": list(SCENE.wavelengths / 1000), "spectra names": names}
    spectral.envi.SpectralLibrary(X, header).save(stem)
    rows = [f"{name},{kind}" for name, kind in zip(names, KINDS, strict=True)][order]
    Path(f"{stem}.csv").write_text("\n".join(["spectra names,kind", *rows]))
    categories = [[1, "reed", [1, 2, 3]]]
    Path(f"{stem}.json").write_text(json.dumps({"kind": {"categories": categories}}))
    return f"{stem}.sli"


def named(result):
    return np.vectorize(result.legend.names.get)(result.classes)

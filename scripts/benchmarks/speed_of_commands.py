"""The part of speed.py that times every command, on a scene that no speed was tuned on."""

import csv
from functools import partial

import numpy as np
from scipy.io import loadmat, savemat

import hsi_rvm
from scripts.benchmarks.speed_of_cubes import mirrored, write_cube
from scripts.common.tables import markdown
from scripts.common.timing import HSI_RVM, measured, timed


def write_inputs(folder, scene, side):
    """Jasper Ridge, mirrored to this size, with 1,000 labels and a made-up layer."""
    rng, truth = np.random.default_rng(0), mirrored(scene["labels"], side)
    seen = rng.random(truth.shape) < 1000 / truth.size
    fractions = np.where(seen[..., None], mirrored(scene["fractions"], side), np.nan)
    arrays = {
        "labels": truth * seen,
        "fractions": fractions,
        "tree": fractions[..., 0],
        "height": rng.random(truth.shape, np.float32) + truth,
    }
    savemat(folder / "known.mat", arrays)
    cube = mirrored(scene["cube"], side)
    heading = ",".join(["class", *map(str, range(400, 2380, 10))])
    np.savetxt(
        folder / "table.csv",
        np.c_[truth.ravel(), cube.reshape(truth.size, -1)][: 30 * side],
        "%d",
        ",",
        header=heading,
        comments="",
    )
    return write_cube(folder, cube, "BIL"), truth


def answer(path, truth):
    with path.open(encoding="utf-8-sig") as file:
        heading, *rows = csv.reader(file)
    with path.with_stem("answers").open("w", newline="") as file:
        csv.writer(file).writerows(
            [heading, *([truth[int(r[1]), int(r[2])], *r[1:]] for r in rows)]
        )


def jobs(folder, cube):
    """Each one's name, command, input, output and other options."""
    known, at = partial("{}:{}".format, folder / "known.mat"), folder.joinpath
    labels, classes = {"labels": known("labels")}, {"model": at("classes")}
    layer = {"layer": known("height")}
    return [
        ("", "train", cube, "classes", labels),
        (" --layer", "train", cube, "layered", labels | layer),
        (" --target", "train", cube, "amount", {"labels": known("tree"), "target": "tree"}),
        (
            " --fractions",
            "train",
            cube,
            "shares",
            {"labels": known("fractions"), "fractions": True},
        ),
        (" TABLE", "train", at("table.csv"), "library", {}),
        ("", "classify", cube, "map.tif", classes),
        (" --layer", "classify", cube, "other.tif", {"model": at("layered")} | layer),
        (" --min-area -o .gpkg", "classify", cube, "map.gpkg", classes | {"min_area": 9}),
        (" TABLE", "classify", at("table.csv"), "rows.csv", {"model": at("library")}),
        (
            " --uncertainty",
            "predict",
            cube,
            "tree.tif",
            {"model": at("amount"), "uncertainty": at("sd.tif")},
        ),
        (" (fractions)", "predict", cube, "shares.tif", {"model": at("shares")}),
        ("", "suggest", cube, "next.csv", classes),
        ("", "sample", at("map.tif"), "points.csv", {}),
        ("", "evaluate", at("map.tif"), "checked", {"labels": at("answers.csv")}),
    ]


def commands(data, scratch):
    if not data:
        return "This part needs --data.\n"
    scene, rows = loadmat(data / "jasper_ridge" / "scene.mat"), {}
    for side in (100, 1500):
        cube, truth = write_inputs(scratch, scene, side)
        for variant, name, source, output, options in jobs(scratch, cube):
            options = options | {"output": scratch / output, "overwrite": True}
            flags = (
                f"--{k.replace('_', '-')}{'' if v is True else f'={v}'}" for k, v in options.items()
            )
            run = measured(*HSI_RVM, name, source, *flags, "-q")
            seconds = timed(getattr(hsi_rvm, name), source, **options)[0]
            cells = rows.setdefault(f"`{name}{variant}`", [])
            cells += [f"{run.seconds:.1f} / {seconds:.1f}", *[run.megabytes] * (side > 100)]
            if name == "sample":
                answer(scratch / output, truth)
    headings = ["seconds: command / Python", "100 x 100", "1500 x 1500 (0.9 GB)", "peak MiB"]
    return markdown(headings, [[name, *cells] for name, cells in rows.items()])

"""The parts of accuracy.py that test on ground, and on cubes, that hold no label."""

import numpy as np
from scipy import ndimage

from hsi_rvm import HsiRvmError, classify, open_cube, suggest, train
from hsi_rvm.assess.metrics import Reliability
from scripts.common.peers import peer_scores, svm_on_features
from scripts.common.scenes import Scene, fit, indian_pines, other_scenes, potsdam, salinas_a
from scripts.common.tables import markdown

GUESTS_AND_HOSTS = {
    "Indian Pines": ([6, 8, 13, 14], [2, 3, 10, 11, 12]),
    "Salinas-A": ([1, 10], [11, 12, 13, 14]),
}


def judged(model, cube, test, **keywords):
    """For each test pixel, whether it is right and its confidence. A refused cube is all wrong."""
    try:
        result = classify(cube, model, confidence=True, **keywords)
    except HsiRvmError:
        return np.zeros((2, np.count_nonzero(test)))
    return np.array([result.classes == test, np.nan_to_num(result.confidence)])[:, test > 0]


def calibration_error(right, confidence):
    return Reliability.of(confidence, right).expected_error


def beside_peers(scene, runs):
    """A row for runs, each a list of splits whose test pixels are pooled."""
    ours, peers, on_ours, sizes = [], [], [], []
    for splits in runs:
        found = []
        for labels, test in splits:
            model = fit(scene.cube, labels)
            found.append(judged(model, scene.cube, test))
            spectra = scene.spectra[labels > 0], labels[labels > 0], scene.spectra[test > 0]
            peers.append(peer_scores(*spectra, test[test > 0]))
            on_ours.append(100 * svm_on_features(scene, model, labels, test))
            sizes.append(np.count_nonzero(test))
        ours.append(np.hstack(found))
    means = {name: np.average([each[name] for each in peers], weights=sizes) for name in peers[0]}
    best = max(means, key=means.get)
    return [
        f"{100 * np.hstack(ours)[0].mean():.1f}",
        f"{means[best]:.1f} ({best})",
        f"{np.average(on_ours, weights=sizes):.1f}",
        f"{np.mean([calibration_error(*each) for each in ours]):.3f}",
        f"{calibration_error(*np.hstack(ours)):.3f}",
    ]


def ground(data, seeds):
    pines, rows = indian_pines(), []
    for scene in [pines, *(other_scenes(data) if data else [])]:
        side = 5 if scene is pines else 3
        runs = [[scene.polygons(side, seed)] for seed in range(seeds)]
        rows.append(
            [f"{scene.name}, three {side} x {side} squares a class", *beside_peers(scene, runs)]
        )
    runs = [list(pines.new_fields(seed)) for seed in range(max(seeds // 3, 1))]
    rows.append(["Indian Pines, whole new fields", *beside_peers(pines, runs)])
    headings = ["auto", "best peer", "SVM on our features", "ECE of a run", "ECE pooled"]
    return markdown(["scene, training labels", *headings], rows)


def with_small_objects(scene, seed):
    """Training labels, a cube with objects of 1 to 9 pixels set into its fields, and theirs."""
    guests, hosts = GUESTS_AND_HOSTS[scene.name]
    rng = np.random.default_rng(seed)
    labels, test = scene.random(0.1, seed)
    cube = scene.cube.read()
    planted = np.zeros_like(test)
    inside = ndimage.minimum_filter(np.isin(scene.truth, hosts), 7)
    for row, col in np.argwhere(inside[seed::10, seed::10]) * 10 + seed:
        side = rng.integers(1, 4)
        guest = rng.choice(guests)
        place = np.s_[row : row + side, col : col + side]
        planted[place] = guest
        cube[place] = rng.choice(cube[test == guest], planted[place].shape)
    return labels, cube, planted


def objects(data, seeds):
    rows = []
    for scene in [indian_pines(), *([salinas_a(data)] if data else [])]:
        found = []
        for seed in range(seeds):
            labels, cube, planted = with_small_objects(scene, seed)
            found.append(judged(fit(scene.cube, labels), cube, planted)[0].mean())
        rows.append([scene.name, f"{100 * np.mean(found):.1f}"])
    return markdown(["scene", "pixels of small objects found (%)"], rows)


def changes(cube):
    position = np.linspace(0, 1, cube.shape[2], dtype=np.float32)
    return {
        "2% brighter": cube * 1.02,
        "6 times darker": cube / 6,
        "tilt": cube * (0.9 + 0.2 * position),
        "2% band errors": cube
        * np.random.default_rng(0).normal(1, 0.02, len(position)).astype("f4"),
        "haze": 0.95 * cube + 0.15 * np.nanmean(cube) * np.exp(-6 * position),
        "ripple": cube * (1 + 0.03 * np.sin(40 * position)),
        "drift": 0.8 * cube + 0.2 * np.dstack([cube[..., 1:], cube[..., -1]]),
    }


def radiometry(data, _seeds):
    """Accuracy and mean confidence on changed cubes: Indian Pines itself, else the unseen half."""
    pines, rows = indian_pines(), []
    for scene in [pines, *(other_scenes(data) if data else [])]:
        cube, half = np.where(scene.valid[..., None], scene.spectra, np.nan), len(scene.truth) // 2
        if scene is pines:
            seen, (labels, test) = cube, scene.random(0.1, 0)
        else:
            seen, labels = cube[:half], scene.random(160, 0)[0][:half]
            cube, test = cube[half:], scene.truth[half:] * np.isin(scene.truth[half:], labels)
        model, cubes = fit(seen, labels), {"unchanged": cube} | changes(cube)
        found = (100 * judged(model, each, test).mean(axis=1) for each in cubes.values())
        rows.append([scene.name, *(f"{right:.1f} ({sure:.0f})" for right, sure in found)])
    return markdown(["accuracy (confidence)", *cubes], rows)


def two_cities(data):
    """Berlin and Potsdam on the bands that both have, with their five common classes."""
    folder = data / "berlin_enmap_sim"
    shapes = folder / "LandCov_BerlinUrbanGradient.shp"
    berlin = Scene.load("Berlin", folder / "EnMAP_BerlinUrbanGradient.bsq", shapes, "Level_2_ID")
    other, centres = potsdam(data), berlin.cube.wavelengths
    values = other.cube.read()
    live = np.flatnonzero(np.isfinite(values).any(axis=(0, 1)))
    live = live[np.argsort(other.cube.wavelengths[live])]
    offered = other.cube.wavelengths[live]
    shared = np.abs(centres[:, None] - offered).min(axis=1) < 8
    resampling = np.array([np.interp(centres[shared], offered, unit) for unit in np.eye(len(live))])
    cubes = berlin.cube.read()[..., shared], (values[..., live] @ resampling).astype("f4")
    return [
        Scene(scene.name, open_cube(cube), scene.truth * (scene.truth < 6), berlin.legend)
        for scene, cube in zip((berlin, other), cubes, strict=True)
    ]


def sensors(data, seeds):
    """Training on one city and sensor, testing on the other; then with 30 labels there."""
    if not data:
        return "This part needs --data.\n"
    rows, pair = [], two_cities(data)
    for source, target in (pair, pair[::-1]):
        figures = []
        for seed in range(max(seeds // 3, 1)):
            labels = source.truth * (
                np.random.default_rng(seed).random(source.truth.shape)
                < 1000 / np.count_nonzero(source.truth)
            )
            model, test = fit(source.cube, labels, seed=seed), target.truth
            spectra = source.spectra[labels > 0], labels[labels > 0], target.spectra[test > 0]
            peer = max(peer_scores(*spectra, test[test > 0]).values()) / 100
            points, answers = (
                suggest(target.cube, model, 30, mask=test > 0, seed=seed),
                np.zeros_like(test),
            )
            answers[points["row"], points["col"]] = test[points["row"], points["col"]]
            both = train(
                scenes=[
                    {"cube": source.cube, "labels": labels},
                    {"cube": target.cube, "labels": answers},
                ],
                validate=False,
            )
            gained = judged(both.model, target.cube, test - answers)[0].mean()
            figures.append([*judged(model, target.cube, test).mean(axis=1), peer, gained])
        rows.append(
            [
                f"{source.name} to {target.name}",
                *(f"{100 * each:.1f}" for each in np.mean(figures, axis=0)),
            ]
        )
    return markdown(["", "auto", "its confidence", "best peer", "with 30 labels there"], rows)


PARTS = {part.__name__: part for part in (ground, objects, radiometry, sensors)}

"""The part of accuracy.py that changes the ground, and sees whether alignment does harm."""

import numpy as np
from scipy.io import loadmat

from hsi_rvm import HsiRvmError, predict
from scripts.benchmarks.away_from_labels import judged
from scripts.common.scenes import fit, other_scenes
from scripts.common.tables import markdown

SHARES = (0.4, 0.8, 1.0)  # of the rows, that change
# For each scene with fractions: its folder, and the bands of them that are vegetation.
VEGETATION = {"Jasper Ridge": ("jasper_ridge", [0]), "Houston 2018": ("houston2018", [0, 1])}


def ground_changes(cube, cover):
    """By name, the changed cube and its cover of vegetation. Each material is the scene's own."""
    rng = np.random.default_rng(0)
    position = np.linspace(0, 1, cube.shape[2])
    level = np.nanmean(cube)
    brightness = cube.mean(axis=2)
    is_dark = brightness <= np.nanquantile(brightness, 0.03)
    is_bare = (cover <= np.nanquantile(cover, 0.1)) & (brightness > np.nanmedian(brightness) / 2)
    is_green = cover >= np.nanquantile(cover, 0.9)
    to_bare = cover[..., None] * (cube[is_bare].mean(axis=0) - cube[is_green].mean(axis=0))

    def covered(share, material):
        return (1 - share) * cube + share * material, (1 - share) * cover

    return {
        "flood": covered(0.4, rng.choice(cube[is_dark], cover.shape)),
        "harvest": covered(0.5, rng.choice(cube[is_bare], cover.shape)),
        "drought": (cube + 0.3 * to_bare, 0.7 * cover),
        "snow": covered(0.25, 4 * level / (1 + np.exp(10 * (position - 0.4)))),
        "burn": covered(0.5, level * (0.2 + 0.5 * position)),
        "shadow": (cube * (0.35 + 0.25 * np.exp(-position / 0.15)), cover),
    }


def over_part(share, changed, unchanged):
    edge = round(share * len(changed))
    return np.concatenate([changed[:edge], unchanged[edge:]])


def greenness(cube):
    """From 0 to 1 along the first component of the spectra's shapes, for want of a true cover."""
    shapes = cube / np.linalg.norm(cube, axis=2, keepdims=True)
    shapes -= np.nanmean(shapes, axis=(0, 1))
    known = shapes[np.isfinite(shapes).all(axis=2)]
    _, axes = np.linalg.eigh(known.T @ known)
    red_edge = np.diff(np.nanmean(cube, axis=(0, 1))).argmax()
    axis = axes[:, -1] * np.sign(axes[red_edge + 3, -1] - axes[red_edge - 3, -1])
    low, high = np.quantile(known @ axis, [0.02, 0.98])
    return ((shapes @ axis - low) / (high - low)).clip(0, 1)


def halves(cube, labels, test):
    """The upper half with its labels, and the lower with its test pixels of those classes."""
    half = len(cube) // 2
    known = test[half:] * np.isin(test[half:], labels[:half])
    return (cube[:half], labels[:half]), (cube[half:], known)


def classes_lost(scene, on_new_ground):
    """For each change, the most points of accuracy by which the default trails no alignment."""
    cube = np.where(scene.valid[..., None], scene.spectra, np.nan)
    labels, test = scene.random(40, 0)
    if on_new_ground:
        seen, (cube, test) = halves(cube, labels, test)
        model = fit(*seen)
    else:
        model = fit(cube, labels)
    for changed, _ in ground_changes(cube, greenness(cube)).values():
        gaps = []
        for share in SHARES:
            mixed = over_part(share, changed, cube)
            ours, plain = (judged(model, mixed, test, align=each)[0] for each in (True, False))
            gaps.append(100 * (plain.mean() - ours.mean()))
        yield max(gaps)


def cover_error(model, cube, cover, align=True):
    values = predict(cube, model, align=align, max_novelty=np.inf).values
    return np.sqrt(np.nanmean((values - cover) ** 2))


def vegetation(data, name):
    """A scene's cube, and its cover of vegetation."""
    folder, bands = VEGETATION[name]
    contents = loadmat(data / folder / "scene.mat")
    return contents["cube"].astype(float), contents["fractions"][..., bands].sum(axis=2)


def some_of(cover):
    """As labels."""
    return np.where(np.random.default_rng(0).random(cover.shape) < 0.02, cover, np.nan)


def values_lost(cube, cover):
    """For each change, the most per cent by which the default's RMSE is the larger."""
    model = fit(cube, some_of(cover), target="cover")
    for changed, changed_cover in ground_changes(cube, cover).values():
        gaps = []
        for share in SHARES:
            pair = over_part(share, changed, cube), over_part(share, changed_cover, cover)
            try:
                gaps.append(
                    100 * (cover_error(model, *pair, True) / cover_error(model, *pair, False) - 1)
                )
            except HsiRvmError:  # it is refused either way
                gaps.append(0)
        yield max(gaps)


def change(data, _seeds):
    if not data:
        return "This part needs --data.\n"
    scenes = other_scenes(data)
    rows = []
    for name, is_new in (("the training ground", False), ("the unseen half", True)):
        worst = np.max([list(classes_lost(scene, is_new)) for scene in scenes], axis=0)
        rows.append([f"Classes of five scenes, on {name}: points", *worst])
    for name in VEGETATION:
        cube, cover = vegetation(data, name)
        rows.append([f"{name} vegetation: % of the RMSE", *values_lost(cube, cover)])
    names = ground_changes(cube, cover)
    cells = [[name, *(f"{gap:.1f}" for gap in gaps)] for name, *gaps in rows]
    return markdown(["lost to alignment, at most", *names], cells)

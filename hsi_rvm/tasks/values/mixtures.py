"""Fractions to learn from, where all labels are pure: synthetic linear mixtures of them."""

from dataclasses import replace

import numpy as np

from hsi_rvm import defaults
from hsi_rvm.arrays import Array
from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.assess.splits import deal
from hsi_rvm.dataset.ground import Grounds
from hsi_rvm.dataset.grouping import in_groups
from hsi_rvm.dataset.scene_set import SceneSet
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.labels.labels import Labels
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.learn.sampling import members, spread_over
from hsi_rvm.model.scenes import Scene, TableScene
from hsi_rvm.samples import Samples


def are_pure(labels: Labels) -> bool:
    """Outlines are drawn round pure ground. Measured shares show how mixed the scene really is."""
    is_mixed = labels.samples.values.max(axis=1) < defaults.MIXING.pure_share
    fewest = 0 if labels.measured_shares else defaults.MIXING.fewest_mixed
    return bool(is_mixed.mean() <= fewest)


def mixing_weights(classes: Array, count: int, rng: np.random.Generator) -> Array:
    """(mixtures, spectra): each pure spectrum once, then `count` random mixtures.

    Every class is drawn as often, and may be drawn twice: a pixel can hold two kinds of roof.
    """
    by_class = members(classes)
    most = len(defaults.MIXING.sizes)
    drawn_classes = rng.integers(len(by_class), size=count * most)
    drawn = np.reshape([rng.choice(by_class[number]) for number in drawn_classes], (count, most))
    sizes = rng.choice(most, count, p=defaults.MIXING.sizes) + 1
    is_used = np.arange(most) < sizes[:, None]
    amounts = np.where(is_used, rng.exponential(size=(count, most)), 0)
    weights = np.zeros((count, len(classes)))
    np.add.at(weights, (np.arange(count)[:, None], drawn), amounts)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.vstack([np.eye(len(classes)), weights])


def _mixed(scene: Scene, pure: Samples, seed: int) -> tuple[TableScene, Samples]:
    """A table of mixtures of one scene's labels. Its groups are parts that share no label."""
    source = scene.source
    rng = np.random.default_rng(seed)
    pure = pure.take(spread_over(pure.values.argmax(axis=1), defaults.MIXING.most_sources, rng))
    strip = scene.stored_at(pure)
    valid = source.valid(strip, scene.match.bands)
    pure = pure.take(valid)
    # The shares sum to 1, so stored values mix just as scaled ones would.
    stored = np.where(np.isnan(source.values(strip)), np.nan, strip.stored)[valid]
    classes = pure.values.argmax(axis=1)
    if len(np.unique(classes)) < 2:
        raise HsiRvmError(f"{source.name} has fewer than two classes with data to mix. Label more.")

    # Most classes should be in every part.
    usual_groups = int(np.median(groups_per_class(replace(pure, target=classes))))
    parts = members(deal(classes, pure.group, min(usual_groups, defaults.MIXING.parts), seed))
    spectra = []
    fractions = []
    groups = []
    for rows in parts:
        weights = mixing_weights(classes[rows], defaults.MIXING.mixtures // len(parts), rng)
        spectra.append(weights @ stored[rows])
        fractions.append(weights @ pure.values[rows])
        named_group = -1 - pure.group[rows[0]]  # so that none is joined by touch
        groups += [named_group] * len(weights)
    table = replace(SpectraTable.of(np.vstack(spectra), source.name), bands=source.bands)
    samples = Samples.of_rows(np.arange(len(table)))
    samples = replace(samples, group=np.array(groups), values=np.vstack(fractions))
    return TableScene(table, scene.match), samples


def mixtures_of(scenes: SceneSet, labels: Labels, seed: int) -> tuple[list[TableScene], Samples]:
    """A table for each scene with labels, and its samples. The tables are to follow the scenes."""
    pure = in_groups(labels.samples, Grounds(scenes.grids, labels.grounds)).samples
    tables: list[TableScene] = []
    parts = []
    for rows in members(pure.scene):
        own = pure.take(rows)
        table, samples = _mixed(scenes[own.scene[0]], own, seed)
        parts.append(samples.moved_to(len(scenes) + len(tables)))
        tables.append(table)
    return tables, Samples.joined(parts)

"""Replacing labels that are all pure by tables of their mixtures."""

from dataclasses import replace

import numpy as np

from hsi_rvm.assess.groups import groups_per_class
from hsi_rvm.assess.splits import deal
from hsi_rvm.config import Config
from hsi_rvm.errors import ConfigError, HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.libraries import table_cube
from hsi_rvm.io.cubes.patches import sample_patches
from hsi_rvm.learn.sampling import members, spread_over
from hsi_rvm.pipeline import defaults
from hsi_rvm.pipeline.mixtures import mixing_weights
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.train.inputs import Inputs

MIXTURES = "synthetic mixtures"


def _mixed(cube: Cube, pure: Samples, seed: int) -> tuple[Cube, Samples]:
    """A table of mixtures of one scene's labels. Its groups are parts that share no label."""
    rng = np.random.default_rng(seed)
    pure = pure.take(spread_over(pure.values.argmax(axis=1), defaults.MIXED_SOURCES, rng))
    spectra = cube.around(pure.row, pure.col, 0)[:, 0, 0]
    whole = np.flatnonzero(np.isfinite(spectra[:, sample_patches(cube).usable()]).all(axis=1))
    pure, spectra = pure.take(whole), spectra[whole]
    classes = pure.values.argmax(axis=1)
    if len(np.unique(classes)) < 2:
        raise HsiRvmError(f"{cube.name} has fewer than two classes with data to mix. Label more.")
    # Most classes should be in every part.
    most = min(
        int(np.median(groups_per_class(replace(pure, target=classes)))), defaults.MIXTURE_PARTS
    )
    parts = members(deal(classes, pure.group, most, seed))
    weights = [
        mixing_weights(classes[rows], defaults.MIXTURES // len(parts), rng) for rows in parts
    ]
    mixtures, fractions = (
        np.vstack([own @ each[rows] for own, rows in zip(weights, parts, strict=True)])
        for each in (spectra, pure.values)
    )
    bands = replace(cube.bands, gains=np.ones(cube.bands.count), offsets=np.zeros(cube.bands.count))
    table = replace(table_cube(mixtures, cube.name, bands), format=MIXTURES)
    groups = np.repeat([-1 - pure.group[rows[0]] for rows in parts], [len(own) for own in weights])
    return table, Samples.at(
        *np.divmod(np.arange(len(groups)), table.grid.cols), 0, groups, values=fractions
    )


def with_mixtures(inputs: Inputs, config: Config) -> Inputs:
    """Pure labels alone would teach a model that every pixel is pure."""
    samples = inputs.labels.samples
    if not (config.fractions and len(samples)):
        return inputs
    # Outlines are drawn round pure ground. Measured shares show how mixed the scene really is.
    fewest = 0 if inputs.labels.measured_shares else defaults.FEWEST_MIXED
    if np.mean(samples.values.max(axis=1) < defaults.PURE_SHARE) > fewest:
        return inputs
    if config.split.given or inputs.cubes[0].layers:
        raise ConfigError(
            "The labels are all pure, so fractions are learned from mixtures of their spectra, "
            "which have no place on the map. Leave out [split] and --layer, or label mixed pixels."
        )
    samples, cubes, parts = inputs.in_groups(samples)[0], list(inputs.cubes), []
    for rows in members(samples.scene):
        table, mixed = _mixed(cubes[samples.scene[rows[0]]], samples.take(rows), config.seed)
        parts.append(replace(mixed, scene=np.full(len(mixed), len(cubes), np.int32)))
        cubes.append(table)
    return replace(
        inputs,
        cubes=cubes,
        labels=replace(inputs.labels, samples=Samples.joined(parts)),
        synthetic=True,
    )

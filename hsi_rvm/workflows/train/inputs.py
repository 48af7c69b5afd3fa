"""Opening the cubes and labels that a run's settings name."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsi_rvm.assess.groups import independent_groups
from hsi_rvm.config import Config, Scene
from hsi_rvm.errors import ConfigError, HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.formats import open_cube
from hsi_rvm.io.cubes.libraries import is_samples, table_cube
from hsi_rvm.io.labels.classes import Classes
from hsi_rvm.io.labels.formats import combine, implied_target, read_files, unplaced_library
from hsi_rvm.io.labels.labels import LabelFile, Labels, Request
from hsi_rvm.io.sources import Source, is_path, is_vector, listed, locate
from hsi_rvm.io.text import read_text
from hsi_rvm.samples import Samples
from hsi_rvm.workflows.train.ground import on_common_ground

log = logging.getLogger(__name__)

_NEEDS_LABELS = "Training needs a cube and its labels: CUBE --labels FILE, a library, or --config."
_INHERITED = ("label_field", "group_field", "nodata", "wavelengths", "white", "dark")


_SOURCES = ("cube", "mask", "wavelengths", "white", "dark", "labels", "test_labels", "layer")


@dataclass(frozen=True, eq=False)
class Inputs:
    cubes: list[Cube]
    labels: Labels
    test_labels: Labels | None
    paired_by_id: bool  # test labels and training labels, of which only one side has names
    digests: list[str]  # of the label files
    synthetic: bool = False  # the labels are of mixtures that we made

    @property
    def files(self) -> list[Path]:
        tested = self.test_labels.files if self.test_labels else ()
        return [*self.labels.files, *tested, *(file for cube in self.cubes for file in cube.files)]

    def in_groups(self, samples: Samples) -> tuple[Samples, Samples]:
        """The samples in their independent groups: in their own scenes, and on common ground."""
        ground = on_common_ground(samples, [cube.grid for cube in self.cubes])
        groups = independent_groups(samples, None if ground is samples else ground)
        return replace(samples, group=groups), replace(ground, group=groups)


def _parted(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    given = dict(given)
    for key in ("labels", "test_labels") if is_samples(given.get("cube")) else ():
        if isinstance(given.get(key), list) and len(given[key]) == len(given["cube"]):
            given[key] = np.array(given[key])  # names of classes, and not of files
    objects = {
        key: value
        for key, value in given.items()
        if key in _SOURCES and value is not None and not all(map(is_path, listed(value)))
    }
    return {key: value for key, value in given.items() if key not in objects}, objects


def split_arguments(arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Settings that a config can hold, and the arrays and cubes that it cannot."""
    settings, objects = _parted(
        {key: value for key, value in arguments.items() if value is not None}
    )
    if isinstance(scenes := settings.get("scenes"), list) and all(
        isinstance(s, dict) for s in scenes
    ):
        parts = [_parted(scene) for scene in scenes]
        settings["scenes"] = [own for own, _ in parts]
        if any(own for _, own in parts):
            objects["scenes"] = [own for _, own in parts]
    return settings, objects


def read_wavelengths(path: Path) -> Sequence[float]:
    lines = read_text(locate(path)[0]).strip().splitlines()
    untitled = dropwhile(lambda line: not re.match(r"\s*[0-9.]", line), lines)
    words = re.split(r"[\s,;]+", " ".join(untitled))
    try:
        return [float(word) for word in words if word]
    except ValueError as error:
        raise HsiRvmError(
            f"{path} must hold one wavelength a line, and no more ({error!s:.80})."
        ) from error


def _scene_settings(config: Config, objects: dict[str, Any]) -> list[dict[str, Any]]:
    """The top-level scene's, if there is one, then those under [[scenes]]."""
    if lacking := [
        key for key in config.missing if key not in objects and not getattr(config, key, None)
    ]:
        raise ConfigError(
            f"The config is of a run that was given {' and '.join(lacking)} as arrays, which it "
            "cannot hold. Give the same again, or delete its line 'missing'."
        )
    has_own = (
        config.cube
        or config.labels
        or config.test_labels
        or config.mask
        or config.layer
        or "cube" in objects
    )
    own = {key: getattr(config, key) for key in Scene.model_fields} | objects
    given = zip(config.scenes, objects.get("scenes") or [{}] * len(config.scenes), strict=True)
    scenes = [own] * bool(has_own or not config.scenes) + [dict(s) | more for s, more in given]
    if any(scene["cube"] is None for scene in scenes):
        raise ConfigError(_NEEDS_LABELS)
    return [scene | {key: own[key] for key in _INHERITED if scene[key] is None} for scene in scenes]


class _Scene(NamedTuple):
    cube: Cube
    sources: dict[str, list[Source]]  # of "labels" and "test_labels"
    label_field: str | None
    group_field: str | None


def _is_table(cube: Source, labels: list[Source]) -> bool:
    """A 2-D array is (samples, bands), unless its labels show it to be an image of one band."""
    of_pixels = (is_path(e) or is_vector(e) or np.shape(e) == np.shape(cube) for e in labels)
    return is_samples(cube) and not any(of_pixels)


def _open(scene: dict[str, Any], config: Config) -> list[_Scene]:
    """The scene, and then each library among its labels as a scene of its own."""
    if isinstance(wavelengths := scene["wavelengths"], Path):
        wavelengths = read_wavelengths(wavelengths)
    sources = {key: listed(scene[key]) for key in ("labels", "test_labels")}
    source = (
        table_cube(scene["cube"]) if _is_table(scene["cube"], sources["labels"]) else scene["cube"]
    )
    options = {key: scene[key] for key in ("nodata", "mask", "white", "dark", "layer")}
    cube = open_cube(source, wavelengths=wavelengths, keep_clouds=config.keep_clouds, **options)
    fields, libraries = (scene["label_field"], scene["group_field"]), []
    if not sources["labels"]:
        if not (cube.grid.records and cube.grid.records.table):
            raise ConfigError(_NEEDS_LABELS)
        sources["labels"] = [cube]
    for key, given in sources.items():
        found = [None if each is cube else unplaced_library(each) for each in given]
        sources[key] = [each for each, library in zip(given, found, strict=True) if not library]
        libraries += [_Scene(library, {key: [library]}, *fields) for library in found if library]
    return [_Scene(cube, sources, *fields), *libraries]


def _with_implied_target(config: Config, scenes: list[_Scene]) -> Config:
    if config.maps_values:
        return config
    first = next((each, s.cube) for s in scenes for each in s.sources.get("labels", ()))
    if not (name := implied_target(*first)):
        return config
    log.warning("The labels are not whole numbers, so they are taken as the quantity '%s'.", name)
    return config.model_copy(update={"target": [name]})


def open_inputs(config: Config, objects: dict[str, Any]) -> tuple[Inputs, Config]:
    """The inputs, and the settings with any target that the labels imply."""
    scenes = [each for scene in _scene_settings(config, objects) for each in _open(scene, config)]
    config, classes = _with_implied_target(config, scenes), Classes(config.legend, config.rename)
    asked = Request(
        named_ids=config.named_ids, target=tuple(config.target), fractions=config.fractions
    )

    def read(key: str) -> list[LabelFile]:
        files = []
        for number, (cube, sources, label_field, group_field) in enumerate(scenes):
            group_field = group_field if key == "labels" else None
            request = replace(asked, label_field=label_field, group_field=group_field)
            files += read_files(sources.get(key, ()), cube, request, number)
        return files

    files, test_labels = read("labels"), None
    labels = combine(files, classes, config.min_cover, asked)
    if tested := read("test_labels"):
        test_labels = combine(tested, classes, config.min_cover, asked)
        if test_labels.outputs != labels.outputs:
            raise HsiRvmError(
                "The test labels have classes that the labels lack. "
                "Give both the same, or use --rename."
            )
        shared = np.isin(test_labels.samples.keys, labels.samples.keys)
        test_labels = test_labels.without(shared, "pixels that are also training pixels")
        test_labels.require_some("test labels")
    paired_by_id, digests = classes.paired_by_id and bool(tested), [file.digest for file in files]
    return Inputs(
        [scene.cube for scene in scenes], labels, test_labels, paired_by_id, digests
    ), config

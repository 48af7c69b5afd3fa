"""Opening the cubes and labels that a run's settings name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hsi_rvm.assess.footprint import Footprint, place_codes
from hsi_rvm.config import Config
from hsi_rvm.dataset.dataset import Dataset
from hsi_rvm.errors import ConfigError, HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.labels import Labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.opening import OPENING_KEYWORDS, open_cube
from hsi_rvm.io.sources import Source, is_given, is_path, is_vector, listed
from hsi_rvm.io.tables.formats import is_samples
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.model.model import FOOTPRINT
from hsi_rvm.samples import Samples
from hsi_rvm.tasks.choice import task_for, with_implied_target
from hsi_rvm.tasks.task import Task
from hsi_rvm.workflows.train.label_sources import (
    label_sources,
    read_labels,
    shared_grounds,
    training_labels,
)
from hsi_rvm.workflows.train.settings import NEEDS_LABELS, Arguments, RunSettings


@dataclass(frozen=True, eq=False)
class Inputs:
    task: Task
    dataset: Dataset
    libraries: list[SpectraTable]  # given as labels
    test_sources: list[Cube | SpectraTable]  # that have only test labels, and shape no model
    given_order: list[int]  # each scene's number as the user gave them, with any libraries last
    labels: Labels
    test_labels: Labels | None
    digests: list[str]  # of the label files

    @property
    def training_sources(self) -> list[Cube | SpectraTable]:
        return [*self.dataset.cubes, *self.libraries]

    @property
    def sources(self) -> list[Cube | SpectraTable]:
        """The scenes, as samples number them."""
        return [*self.training_sources, *self.test_sources]

    @property
    def files(self) -> list[Path]:
        files = [file for source in self.sources for file in source.files]
        files += self.labels.files
        if self.test_labels:
            files += self.test_labels.files
        return files

    def origin(self, trained_on: Samples) -> dict[str, Any]:
        """What a model records of them."""
        names = [Path(source.name).name for source in self.training_sources]
        codes = [np.zeros(0, np.uint64)]
        for scene, source in enumerate(self.dataset.cubes):
            if isinstance(source, Cube):
                codes.append(place_codes(trained_on.in_scene(scene), source.grid, source.signature))
        footprint = Footprint.of(np.unique(np.concatenate(codes)))
        return {"cubes": names, "label_digests": " ".join(self.digests), FOOTPRINT: footprint.text}


def _is_table(cube: Source, labels: list[Source]) -> bool:
    """A 2-D array is (samples, bands), unless its labels show it to be an image of one band."""
    if not is_samples(cube):
        return False
    return not any(
        is_path(each) or is_vector(each) or np.shape(each) == np.shape(cube) for each in labels
    )


def _open_scene(scene: Arguments) -> Cube | SpectraTable:
    cube = scene["cube"]
    if cube is None:
        raise ConfigError(NEEDS_LABELS)
    if isinstance(cube, Dataset):
        raise ConfigError("A dataset holds the cubes of all scenes. Give it as `cube`, at the top.")
    if _is_table(cube, listed(scene["labels"])):
        cube = SpectraTable.of(cube)
    return open_cube(cube, **{key: scene[key] for key in OPENING_KEYWORDS})


def _check_fits(dataset: Dataset, scenes: list[Arguments]) -> None:
    """Its cubes are open already, so nothing may say how to open them."""
    given = [key for key in OPENING_KEYWORDS if any(is_given(scene[key]) for scene in scenes)]
    if given:
        raise ConfigError(
            f"The dataset is open already. Give {' and '.join(given)} only to `Dataset`, and not "
            "to `train` or in its config."
        )
    names_cubes = any(
        scene["cube"] is not None and scene["cube"] is not dataset for scene in scenes
    )
    if names_cubes or len(scenes) != len(dataset.cubes):
        raise ConfigError(
            f"The dataset has {len(dataset.cubes)} cubes. Give `scenes` the labels of each, in "
            "their order, and no cube. For one cube, `labels` will do."
        )


def _open_dataset(settings: RunSettings, scenes: list[Arguments]) -> Dataset:
    given = settings.objects.get("cube")
    if isinstance(given, Dataset):
        _check_fits(given, scenes)
        return given
    return Dataset(*map(_open_scene, scenes))


def _check_can_compare(config: Config, has_test_labels: bool) -> None:
    is_tested = has_test_labels or config.split.is_random or config.cross_validate
    if config.compare and not is_tested:
        raise ConfigError("--compare needs a test. Leave out --no-validate, or give test labels.")


def _checked_test_labels(test_labels: Labels, labels: Labels, config: Config) -> Labels:
    if test_labels.value_names != labels.value_names:
        raise HsiRvmError(
            "The test labels have classes that the labels lack. "
            "Give both the same, or use --rename."
        )
    shared = np.isin(test_labels.samples.keys, labels.samples.keys)
    test_labels = test_labels.without(shared, "pixels that are also training pixels")
    test_labels.require_some("test labels")
    if config.split.given:
        raise ConfigError(f"Give test labels or split.{config.split.given[0]}, not both.")
    return test_labels


def open_inputs(settings: RunSettings) -> Inputs:
    """No pixel of a cube is read yet."""
    scenes = settings.scenes()
    dataset = _open_dataset(settings, scenes)
    trains = [bool(training_labels(*each)) for each in zip(scenes, dataset.cubes, strict=True)]
    if not any(trains):
        raise ConfigError(NEEDS_LABELS)
    found = label_sources(scenes, dataset.cubes)
    training = [each for each in found if not each.for_testing]
    testing = [each for each in found if each.for_testing]

    # Samples number the scenes that train first: the cubes, and then the libraries.
    by_place = dict(enumerate(dataset.cubes)) | {each.place: each.onto for each in found}
    cubes = np.flatnonzero(trains).tolist()
    libraries = {each.place: each.onto for each in training if each.place >= len(scenes)}
    only_testing = [place for place in by_place if place not in (*cubes, *libraries)]
    order = [*cubes, *libraries, *only_testing]

    config = with_implied_target(settings.config, training[0].sources[0], training[0].onto)
    _check_can_compare(config, bool(testing))
    task = task_for(config)
    registry = ClassRegistry(config.legend, config.rename)
    files = read_labels(task, training, order)
    test_files = read_labels(task, testing, order)
    names = {order.index(place): scene["ground"] for place, scene in enumerate(scenes)}
    grounds = shared_grounds([by_place[place] for place in order], names, files + test_files)
    labels = replace(task.combine(files, registry), grounds=grounds)
    test_labels = None
    if testing:
        test_labels = _checked_test_labels(task.combine(test_files, registry), labels, config)
    return Inputs(
        task=task,
        dataset=dataset if all(trains) else dataset.part(trains),
        libraries=[each for each in libraries.values() if isinstance(each, SpectraTable)],
        test_sources=[by_place[place] for place in only_testing],
        given_order=order,
        labels=labels,
        test_labels=test_labels,
        digests=[file.digest for file in files],
    )

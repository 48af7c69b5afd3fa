"""Opening the cubes and labels that a run's settings name."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsi_rvm.config import Config
from hsi_rvm.dataset.dataset import Dataset
from hsi_rvm.errors import ConfigError, HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.formats import read_files, unplaced_library
from hsi_rvm.io.labels.labels import LabelFile, Labels
from hsi_rvm.io.labels.registry import ClassRegistry
from hsi_rvm.io.opening import OPENING_KEYWORDS, open_cube
from hsi_rvm.io.sources import Source, is_given, is_path, is_vector, listed
from hsi_rvm.io.tables.formats import is_samples
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.tasks.choice import task_for, with_implied_target
from hsi_rvm.tasks.task import Task
from hsi_rvm.workflows.train.settings import NEEDS_LABELS, Arguments, RunSettings


@dataclass(frozen=True, eq=False)
class Inputs:
    task: Task
    dataset: Dataset
    libraries: list[SpectraTable]  # given as labels. Their scenes follow the dataset's
    labels: Labels
    test_labels: Labels | None
    digests: list[str]  # of the label files

    @property
    def files(self) -> list[Path]:
        files = [*self.dataset.files, *self.labels.files]
        files += [file for library in self.libraries for file in library.files]
        if self.test_labels:
            files += self.test_labels.files
        return files

    @property
    def origin(self) -> dict[str, Any]:
        """What a model records of them."""
        sources = [*self.dataset.cubes, *self.libraries]
        names = [Path(source.name).name for source in sources]
        return {"cubes": names, "label_digests": " ".join(self.digests)}


class _LabelSources(NamedTuple):
    """Label files that lie on one scene."""

    sources: list[Source]
    onto: Cube | SpectraTable
    scene: int
    label_field: str | None
    group_field: str | None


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


def _training_sources(scene: Arguments, cube: Cube | SpectraTable) -> list[Source]:
    """A table with fields may be its own labels."""
    given = listed(scene["labels"])
    if given:
        return given
    if isinstance(cube, SpectraTable) and cube.fields:
        return [cube]
    raise ConfigError(NEEDS_LABELS)


def _parted_from_libraries(
    sources: list[Source], cube: Cube | SpectraTable
) -> tuple[list[Source], list[SpectraTable]]:
    on_cube = []
    libraries = []
    for source in sources:
        library = None if source is cube else unplaced_library(source)
        if library is None:
            on_cube.append(source)
        else:
            libraries.append(library)
    return on_cube, libraries


def _label_sources(
    scenes: list[Arguments], dataset: Dataset, for_testing: bool, first_library: int
) -> tuple[list[_LabelSources], list[SpectraTable]]:
    """The libraries among them come second too. Each is a scene, counted from `first_library`."""
    found = []
    libraries: list[SpectraTable] = []
    for number, (scene, cube) in enumerate(zip(scenes, dataset.cubes, strict=True)):
        given = listed(scene["test_labels"]) if for_testing else _training_sources(scene, cube)
        fields = scene["label_field"], None if for_testing else scene["group_field"]
        on_cube, own_libraries = _parted_from_libraries(given, cube)
        if on_cube:
            found.append(_LabelSources(on_cube, cube, number, *fields))
        for library in own_libraries:
            found.append(_LabelSources([library], library, first_library + len(libraries), *fields))
            libraries.append(library)
    return found, libraries


def _read(task: Task, sources: list[_LabelSources]) -> list[LabelFile]:
    files = []
    for each in sources:
        request = replace(
            task.label_request, label_field=each.label_field, group_field=each.group_field
        )
        files += read_files(each.sources, each.onto, request, each.scene)
    return files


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
    count = len(scenes)
    training, libraries = _label_sources(scenes, dataset, for_testing=False, first_library=count)
    count += len(libraries)
    testing, test_libraries = _label_sources(scenes, dataset, for_testing=True, first_library=count)
    config = with_implied_target(settings.config, training[0].sources[0], training[0].onto)
    task = task_for(config)
    registry = ClassRegistry(config.legend, config.rename)
    files = _read(task, training)
    labels = task.combine(files, registry)
    test_labels = None
    if testing:
        test_labels = task.combine(_read(task, testing), registry)
        test_labels = _checked_test_labels(test_labels, labels, config)
    digests = [file.digest for file in files]
    return Inputs(task, dataset, libraries + test_libraries, labels, test_labels, digests)

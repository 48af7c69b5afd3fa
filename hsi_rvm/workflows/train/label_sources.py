"""Which label files lie on which scene, and which scenes show the same ground."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import frequencies
from hsi_rvm.dataset.ground import SAME_LABELS
from hsi_rvm.errors import ConfigError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.labels.formats import read_files, unplaced_library
from hsi_rvm.io.labels.labels import LabelFile
from hsi_rvm.io.sources import Source, is_path, listed, locate
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.regions import connected, equal_pairs
from hsi_rvm.tasks.task import Task
from hsi_rvm.workflows.train.settings import NEEDS_LABELS, Arguments


class LabelSources(NamedTuple):
    """Label files that lie on one scene."""

    sources: list[Source]
    onto: Cube | SpectraTable
    place: int  # of that scene among the user's, and then among the libraries
    label_field: str | None
    group_field: str | None
    for_testing: bool


def _is_own_file(source: Source, cube: Cube | SpectraTable) -> bool:
    if not (isinstance(cube, SpectraTable) and is_path(source)):
        return source is cube
    path, _ = locate(source)
    return any(path.samefile(file) for file in cube.files)


def _test_labels(scene: Arguments, cube: Cube | SpectraTable) -> list[Source]:
    return [cube if _is_own_file(each, cube) else each for each in listed(scene["test_labels"])]


def training_labels(scene: Arguments, cube: Cube | SpectraTable) -> list[Source]:
    """A table with fields is its own labels, unless it is its own test. A test needs none."""
    given = listed(scene["labels"])
    tests = _test_labels(scene, cube)
    if given:
        return given
    if isinstance(cube, SpectraTable) and cube.fields and not any(each is cube for each in tests):
        return [cube]
    if tests:
        return []
    raise ConfigError(NEEDS_LABELS)


def _split_off_libraries(
    given: list[Source], cube: Cube | SpectraTable
) -> tuple[list[Source], list[SpectraTable]]:
    """The labels that lie on the cube, and those that bring their own spectra."""
    on_cube = []
    libraries = []
    for source in given:
        library = None if source is cube else unplaced_library(source)
        if library is None:
            on_cube.append(source)
        else:
            libraries.append(library)
    return on_cube, libraries


def label_sources(
    scenes: Sequence[Arguments], cubes: Sequence[Cube | SpectraTable]
) -> list[LabelSources]:
    """Those for training, and then those for testing. A library is a scene of its own."""
    found = []
    library_places = count(len(cubes))
    for for_testing, labels_of in ((False, training_labels), (True, _test_labels)):
        for place, (scene, cube) in enumerate(zip(scenes, cubes, strict=True)):
            how = scene["label_field"], scene["group_field"], for_testing
            on_cube, libraries = _split_off_libraries(labels_of(scene, cube), cube)
            if on_cube:
                found.append(LabelSources(on_cube, cube, place, *how))
            for library in libraries:
                found.append(LabelSources([library], library, next(library_places), *how))
    return found


def read_labels(task: Task, sources: Sequence[LabelSources], order: list[int]) -> list[LabelFile]:
    """`order` has the place of each scene, as samples number them."""
    files = []
    for each in sources:
        request = replace(
            task.label_request,
            label_field=each.label_field,
            group_field=each.group_field,
            groups_required=not each.for_testing,
        )
        files += read_files(each.sources, each.onto, request, order.index(each.place))
    return files


def shared_grounds(
    sources: Sequence[Cube | SpectraTable],
    given: Mapping[int, str | None],
    files: Sequence[LabelFile],
) -> dict[int, str]:
    """By scene, the names that were `given`, and one for each set of scans with the same labels."""
    names = {scene: f"given {name}" for scene, name in given.items() if name}
    scans = {
        scene
        for scene, source in enumerate(sources)
        if isinstance(source, Cube) and not source.grid.is_georeferenced and scene not in names
    }
    if len(scans) < 2:
        return names
    on_scans = [file for file in files if file.samples.scene[0] in scans]
    scenes = np.array([file.samples.scene[0] for file in on_scans])
    same_labels = equal_pairs(np.array([file.identity for file in on_scans]))
    ground = connected(len(sources), scenes[same_labels])
    shared = np.flatnonzero(frequencies(ground) > 1).tolist()
    return names | {scene: f"{SAME_LABELS} {ground[scene]}" for scene in shared}

"""Cubes that stay open from one fit to the next."""

from __future__ import annotations  # so that help() shows the types by their short names

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from pathlib import Path
from typing import Any, NoReturn

from numpy.typing import ArrayLike

from hsi_rvm.config import Config
from hsi_rvm.dataset.preparation import prepare_scenes
from hsi_rvm.dataset.scene_set import SceneSet
from hsi_rvm.defaults import ContextPlan
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.opening import open_cube
from hsi_rvm.io.sources import FilePath, OpenFiles, Source, is_given, is_path
from hsi_rvm.io.tables.formats import is_samples
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.io.text import shortened
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.samples import Samples


class Dataset:
    """Cubes that are opened once, for several fits with changing labels.

    Give it to `train` in place of the cube. It keeps the cubes' statistics, and the features of
    every pixel that has been labelled, so a later fit reads only what lies around new labels.
    Other settings for the bands, the whitening, the context or the seed make it start again.

    Parameters
    ----------
    *cubes : path, array (rows, cols, bands) or (samples, bands), xarray object or Cube
        The keywords apply to each. For options of its own, give what `open_cube` returns.
        An array must not be changed while the dataset is in use.
    nodata : float, optional
        The stored value that means no data, in place of the file's own.
    mask : raster (rows, cols) or polygons, optional
        Pixels where it is 0, or outside the polygons, count as nodata.
    wavelengths : array (bands,) or path, optional
        Band centres in nanometres or micrometres, in place of the file's own.
    white, dark : raster (lines, cols, bands), optional
        A laboratory scan's references, which turn it into reflectance.
    keep_clouds : bool
        Do not mask by the product's cloud flags.
    layer : raster or list of rasters
        Other rasters of the same ground, such as height, on any grid. Past eight bands, a layer
        gives way to the principal components that it has at the first fit's labels.

    Attributes
    ----------
    cubes : list of Cube or SpectraTable
        As `open_cube` gives them. `classify` and the rest take one of these.
    opened_with : list of str
        The keywords that it was given.
    """

    @checks_keywords
    def __init__(
        self,
        *cubes: Source,
        nodata: float | None = None,
        mask: Source | None = None,
        wavelengths: ArrayLike | FilePath | None = None,
        white: Source | None = None,
        dark: Source | None = None,
        keep_clouds: bool = False,
        layer: Source | Sequence[Source] = (),
    ) -> None:
        if not cubes:
            raise HsiRvmError("A dataset needs a cube. Give its file or its array.")
        options: dict[str, Any] = {
            "nodata": nodata,
            "mask": mask,
            "wavelengths": wavelengths,
            "white": white,
            "dark": dark,
            "keep_clouds": keep_clouds,
            "layer": layer,
        }
        self.cubes = [_opened(cube, options) for cube in cubes]
        self.opened_with = [name for name, value in options.items() if is_given(value)]
        self._open_files = OpenFiles(self.files)
        self._scenes: SceneSet | None = None
        self._prepared_from: object = None  # all that `_scenes` depends on
        self._parts: dict[tuple[bool, ...], Dataset] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        names = [Path(cube.name).name for cube in self.cubes]
        return f"<Dataset of {shortened(names)}: {self.cubes[0].bands.count} bands>"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        """Whatever is no file or cube is taken for an array, so this is where a dataset ends up."""
        raise HsiRvmError("Only `train` takes a dataset. Give one of its cubes: dataset.cubes[0].")

    @property
    def files(self) -> list[Path]:
        """All that its cubes are read from."""
        return [file for cube in self.cubes for file in cube.files]

    def part(self, kept: Sequence[bool]) -> Dataset:
        """For `train`: a dataset of some of its cubes. It is kept for the next fit."""
        key = tuple(kept)
        if key not in self._parts:
            self._parts = {key: Dataset(*compress(self.cubes, kept))}
        return self._parts[key]

    @contextmanager
    def prepared(
        self,
        libraries: Sequence[SpectraTable],
        labelled: Samples,
        context: ContextPlan | None,
        config: Config,
    ) -> Iterator[SceneSet]:
        """For `train`: its cubes and then the libraries, as scenes. One fit reads at a time."""
        self._open_files.require_unchanged("Open the dataset again.")
        sources = [*self.cubes, *libraries]
        aligned = _alignable(sources, labelled) if config.align else []
        settings = config.drop_bands, config.drop_wavelengths, config.whitening, config.seed
        wanted = [library.digest for library in libraries], aligned, context, settings
        with self._lock:
            is_same = wanted == self._prepared_from
            if not (is_same and self._scenes and self._scenes.suits(labelled)):
                self._scenes = None  # so that two are never held
                self._scenes = prepare_scenes(sources, aligned, labelled, context, config)
                self._prepared_from = wanted
            assert self._scenes is not None
            yield self._scenes


def _opened(cube: Source, options: dict[str, Any]) -> Cube | SpectraTable:
    if isinstance(cube, list | tuple) and any(map(is_path, cube)):
        raise HsiRvmError("Give a dataset its cubes one by one, as in Dataset(*paths).")
    return open_cube(SpectraTable.of(cube) if is_samples(cube) else cube, **options)


def _alignable(sources: Sequence[Cube | SpectraTable], labelled: Samples) -> list[int]:
    """The further images that have labels to judge a correction by, if the first is an image."""
    images = [number for number, source in enumerate(sources) if isinstance(source, Cube)]
    if 0 not in images:
        return []
    return [number for number in images[1:] if len(labelled.in_scene(number))]

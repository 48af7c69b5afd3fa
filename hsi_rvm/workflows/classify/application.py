"""Applying a model to a whole cube or table."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.spectral_data import SpectralData
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.opening import open_cube
from hsi_rvm.io.outputs.formats import check_format, check_table_format
from hsi_rvm.io.outputs.product import into
from hsi_rvm.io.outputs.staging import check_outputs, staged
from hsi_rvm.io.outputs.tables import write_table_results
from hsi_rvm.io.sources import FilePath, Source
from hsi_rvm.io.tables.formats import is_samples
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.model.canvas import Canvas, bands_last
from hsi_rvm.model.matcher import Look, Matcher
from hsi_rvm.model.model import Model
from hsi_rvm.progress import Progress
from hsi_rvm.workflows.classify.mapping import Destinations, map_cube
from hsi_rvm.workflows.classify.provenance import MapSettings, correction_tags, origin_tags
from hsi_rvm.workflows.classify.summary import Summary
from hsi_rvm.workflows.classify.workers import Resources


class Applied(NamedTuple):
    summary: Summary
    grid: Grid | None  # None for a table
    arrays: dict[str, Array]  # as users get them


@dataclass(frozen=True, eq=False)
class Application:
    model: Model
    model_files: list[Path]
    asked: Mapping[str, FilePath | bool]  # a file, or True for an array. The map comes last
    settings: MapSettings
    force: bool
    resources: Resources
    overwrite: bool
    progress: Progress

    def to(self, cube: Source, **opening: Any) -> Applied:
        """`opening` is for `open_cube`."""
        if is_samples(cube) and self.model.sensor.count > 1:
            cube = SpectraTable.of(cube)
        return self.to_opened(open_cube(cube, **opening))

    def to_opened(self, source: Cube | SpectraTable, look: Look | None = None) -> Applied:
        """`look` is what a batch has found of a cube."""
        if isinstance(source, SpectraTable):
            return self._to_table(source)
        return self._to_cube(source, look)

    @property
    def _files(self) -> dict[str, Path]:
        asked = self.asked.items()
        return {name: Path(to) for name, to in asked if to and not isinstance(to, bool)}

    @property
    def _matcher(self) -> Matcher:
        return self.model.matcher(self.settings.gain, self.settings.align, self.force)

    def _check_outputs(self, source: SpectralData) -> None:
        inputs = [*source.files, *self.model_files]
        check_outputs(list(self._files.values()), inputs, self.overwrite)

    def _to_cube(self, cube: Cube, look: Look | None) -> Applied:
        files = self._files
        products = self.model.predictor.products
        for name, path in files.items():
            check_format(path, cube.grid, products[name])
        self._check_outputs(cube)
        matched = self._matcher.to_cube(cube, look)
        tags = {}
        if files:
            tags = origin_tags(self.model, cube, self.settings) | correction_tags(matched.finding)
        in_memory = [name for name, to in self.asked.items() if to and name not in files]
        arrays = {name: products[name].blank(cube.grid.shape) for name in in_memory}
        sinks = [(name, into(array)) for name, array in arrays.items()]
        with staged(list(files.values())) as paths:
            drafts = dict(zip(files, paths, strict=True))
            totals = map_cube(
                matched,
                Destinations(drafts, sinks, tags),
                self.resources,
                self.progress,
                self.settings.cutoffs(matched.predictor),
                self.settings.min_area,
            )
        summary = Summary.of(matched.finding, totals, matched.cube)
        return Applied(summary, cube.grid, bands_last(arrays))

    def _to_table(self, table: SpectraTable) -> Applied:
        """A table is small, so its results all stay in memory, and always say how sure they are."""
        if self.settings.min_area > 1:
            raise HsiRvmError(f"{table.name} is a table, and has no patches. Leave out --min-area.")
        files = self._files
        for path in files.values():
            check_table_format(path)
        self._check_outputs(table)
        predictor, scene, finding = self._matcher.to_table(table)
        main, sureness = predictor.main_products
        asked = [predictor.products[name] for name, to in self.asked.items() if to]
        canvas = Canvas([main, sureness, *asked], (len(table),), self.settings.cutoffs(predictor))
        done = 0
        with single_threaded_blas():
            for valid, planes in scene.predictions(
                predictor, np.arange(len(table)), self.resources.jobs
            ):
                canvas.paint(slice(done, done + len(valid)), valid, planes)
                done += len(valid)
                self.progress("Mapping", done / len(table))
        arrays = canvas.finished()
        with staged(list(files.values())) as drafts:
            for name, draft in zip(files, drafts, strict=True):
                written = [main, sureness] if name == main.name else [predictor.products[name]]
                write_table_results(draft, table, written, arrays)
        return Applied(Summary.of(finding, canvas.totals), None, bands_last(arrays))

"""A cube or a table, with the recipe that brings it to a model's bands, units and radiometry."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array, between
from hsi_rvm.compute.threads import thread_results
from hsi_rvm.features.feature_table import FeatureTable, walk_numbers
from hsi_rvm.features.sensor import BandMatch
from hsi_rvm.features.walks import Walks
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.cubes.spectral_data import Strip
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.tables.table import SpectraTable
from hsi_rvm.model.block_features import block_features
from hsi_rvm.model.extractor import Extractor
from hsi_rvm.model.head import Planes
from hsi_rvm.model.predictor import Predictor
from hsi_rvm.model.scattered import SampleBlock, by_block, stored_in_passing
from hsi_rvm.progress import Progress, silent, stop_if_cancelled
from hsi_rvm.samples import Samples

_SPECTRA_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class ImageScene:
    source: Cube
    match: BandMatch

    @property
    def grid(self) -> Grid:
        return self.source.grid

    def stored_at(self, samples: Samples) -> Strip:
        return self.source.at(samples.row, samples.col)

    def features_at(
        self,
        extractor: Extractor,
        samples: Samples,
        walked: Array,
        walks: Walks,
        jobs: int | None,
        progress: Progress = silent,
    ) -> FeatureTable:
        cube = self.source
        chances = walks.chances(samples.take(walked))
        walk_of_sample = walk_numbers(walked)

        def read(block: SampleBlock) -> FeatureTable:
            window = block.window.grown(walks.reach).clipped(cube.all_lines)
            lines = extractor.lines(cube, self.match, window, extractor.halo)
            own_walked = walked[block.numbers]
            own_walks = walk_of_sample[block.numbers][own_walked]
            own_chances = chances[own_walks]
            return block_features(lines, block, own_walked, walks, own_chances, cube.column_major)

        parts, order = by_block(cube, samples, extractor.halo + walks.reach, read, jobs, progress)
        return FeatureTable.joined(parts).take(order)

    def predictions_at(
        self, predictor: Predictor, samples: Samples, jobs: int | None
    ) -> tuple[Array, Planes]:
        """Which samples have data, and the map's own prediction for each."""

        def read(block: SampleBlock) -> tuple[Array, Planes]:
            window = block.window
            lines = predictor.lines(self.source, self.match, window, predictor.products)
            picked = []
            for line, (valid, planes) in enumerate(lines, window.top):
                places = block.places[between(block.lines, line, line + 1)] - window.left
                picked.append(_taken(valid, planes, places))
            return _joined(picked)

        parts, order = by_block(self.source, samples, predictor.halo, read, jobs)
        return _taken(*_joined(parts), order)

    def spectra_at(self, samples: Samples, jobs: int | None) -> Array:
        """(samples, the model's bands and then those of the layers), in one pass."""
        cube = self.source
        parts = [self.match.apply(stored_in_passing(cube, samples, jobs))]
        for layer in cube.layers:
            parts.append(layer.values(Strip(stored_in_passing(layer, samples, jobs))))
        return np.hstack(parts)


@dataclass(frozen=True, eq=False)
class TableScene:
    source: SpectraTable
    match: BandMatch

    @property
    def grid(self) -> None:
        """Its rows lie nowhere."""

    def stored_at(self, samples: Samples) -> Strip:
        return Strip(self.source.stored[samples.row])

    def spectra_at(self, samples: Samples, jobs: int | None) -> Array:
        """(samples, the model's bands)"""
        return self.match.apply(self.source.stored[samples.row])

    def features_at(
        self, extractor: Extractor, samples: Samples, walked: Array, walks: Walks
    ) -> FeatureTable:
        """A walk from a row has nowhere to go."""
        store = np.empty((len(samples), extractor.size), np.float32)
        valid = np.empty(len(samples), bool)
        for part in _parts(len(samples)):
            stop_if_cancelled()
            stored, valid[part] = self._read(samples.row[part])
            store[part] = extractor.alone(stored, valid[part], self.match).T
        own = np.arange(len(samples))
        ends = np.empty((walked.sum(), len(walks.smoothing), walks.count), np.int32)
        ends[:] = own[walked, None, None]
        return FeatureTable(store, ends, own, walk_numbers(walked), valid)

    def predictions(
        self, predictor: Predictor, rows: Array, jobs: int | None
    ) -> Iterator[tuple[Array, Planes]]:
        """For some of these rows at a time: which have data, and their planes."""

        def predict(part: slice) -> tuple[Array, Planes]:
            stored, valid = self._read(rows[part])
            return valid, predictor.alone(stored, valid, self.match)

        return thread_results(predict, _parts(len(rows)), jobs)

    def predictions_at(
        self, predictor: Predictor, samples: Samples, jobs: int | None
    ) -> tuple[Array, Planes]:
        """Which samples have data, and the prediction for each."""
        return _joined(list(self.predictions(predictor, samples.row, jobs)))

    def _read(self, rows: Array) -> tuple[Array, Array]:
        stored = self.source.stored[rows]
        return stored, self.source.valid(Strip(stored), self.match.bands)


Scene = ImageScene | TableScene


def _parts(count: int) -> list[slice]:
    return [slice(start, start + _SPECTRA_AT_ONCE) for start in range(0, count, _SPECTRA_AT_ONCE)]


def _taken(valid: Array, planes: Planes, index: Array) -> tuple[Array, Planes]:
    return valid[index], {name: values[:, index] for name, values in planes.items()}


def _joined(parts: list[tuple[Array, Planes]]) -> tuple[Array, Planes]:
    valid, planes = zip(*parts, strict=True)
    joined = {name: np.hstack([each[name] for each in planes]) for name in planes[0]}
    return np.concatenate(valid), joined

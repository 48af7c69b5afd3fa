"""The cubes and labels of a run, opened, checked and brought to one set of bands."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.assess.splits import Pixels
from hsi_rvm.config import Config
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.spectra import SceneStatistics
from hsi_rvm.io.bands import numbered
from hsi_rvm.io.cube import Cube
from hsi_rvm.io.formats import Raster
from hsi_rvm.io.label_files import read_labels
from hsi_rvm.io.labels import Labels, describe_skipped
from hsi_rvm.io.matching import Sensor, match_sample
from hsi_rvm.io.survey import THOROUGH, Survey, survey
from hsi_rvm.legend import Legend
from hsi_rvm.model.blocks import features_at
from hsi_rvm.model.extractor import Extractor, Source

log = logging.getLogger(__name__)


class Inputs(NamedTuple):
    cube: Cube
    labels: Sequence[Raster]
    test_labels: Sequence[Raster]
    label_field: str | None


@dataclass(frozen=True, eq=False)
class Scenes:
    """Everything about the cubes that no label affects."""

    sources: list[Source]
    sensor: Sensor
    dropped: dict[str, str]  # band numbers, by reason
    patches: Array  # a sample (patches, side, side, bands) in the model's bands
    valid: Array  # (patches, side, side)
    valid_share: float
    statistics: SceneStatistics
    jobs: int | None

    def gather(
        self,
        read: Callable[[Source, Array, Array, int | None], tuple[Array, Array]],
        pixels: Pixels,
    ) -> tuple[Array, Array]:
        """What `read` gives at each pixel of any scene, and which pixels have data."""
        owned = [pixels.scenes == number for number in range(len(self.sources))]
        parts = [
            read(source, pixels.rows[own], pixels.cols[own], self.jobs)
            for source, own in zip(self.sources, owned, strict=True)
        ]
        if len(parts) == 1:
            return parts[0]
        order = np.argsort(np.argsort(pixels.scenes, kind="stable"))
        values, valid = (np.concatenate(column)[order] for column in zip(*parts, strict=True))
        return values, valid

    def features(self, extractor: Extractor, pixels: Pixels) -> tuple[Array, Array]:
        return self.gather(lambda *place: features_at(extractor, *place), pixels)

    def has_data(self, pixels: Pixels) -> Array:
        plain = Extractor(self.statistics.mean, self.statistics.deviation)
        return self.features(plain.validity_probe(), pixels)[1]


def _asked_to_drop(cube: Cube, config: Config) -> Array:
    numbers, unwanted = np.arange(1, cube.bands.count + 1), np.zeros(cube.bands.count, bool)
    for first, last in config.drop_bands:
        if last > cube.bands.count:
            raise HsiRvmError(f"drop_bands names band {last}, but {cube.name} has {len(numbers)}.")
        unwanted |= (numbers >= first) & (numbers <= last)
    for low, high in config.drop_wavelengths:
        if cube.wavelengths is None:
            raise HsiRvmError(f"{cube.name} has no wavelengths. Give them, or use drop_bands.")
        unit = 1000 if high < 100 else 1
        unwanted |= (cube.wavelengths >= low * unit) & (cube.wavelengths <= high * unit)
    return np.flatnonzero(unwanted)


def _same_bands(cube: Cube, other: Cube) -> bool:
    if cube.bands.count != other.bands.count:
        return False
    ours, theirs = cube.wavelengths, other.wavelengths
    return ours is None or theirs is None or bool(np.allclose(ours, theirs, atol=0.5))


def _choose_bands(samples: list[Survey], config: Config) -> tuple[Array, dict[str, str]]:
    """The first cube's bands, less those that are bad in any cube that shares them."""
    first = samples[0].cube
    reasons = {"asked for": _asked_to_drop(first, config)}
    for sample in samples:
        if not sample.live.any():
            raise HsiRvmError(f"{sample.cube.name} has no pixel with data. Check nodata and mask.")
        for reason, bands in sample.unusable().items() if _same_bands(first, sample.cube) else ():
            reasons[reason] = np.union1d(reasons.get(reason, bands), bands)
    used = np.setdiff1d(np.arange(first.bands.count), np.concatenate(list(reasons.values())))
    dropped = {reason: numbered(bands) for reason, bands in reasons.items() if len(bands)}
    summary = "; ".join(f"{bands} ({reason})" for reason, bands in dropped.items())
    if not len(used) or not samples[0].valid(used).any():
        raise HsiRvmError(
            f"{first.name} has no pixel with data in all its usable bands. Dropped: "
            f"{summary or 'none'}. Check its nodata value, or drop the patchy bands."
        )
    if dropped:
        log.warning("Dropped bands: %s.", summary)
    return used, dropped


def open_scenes(cubes: Sequence[Cube], config: Config, jobs: int | None) -> Scenes:
    per_side = max(int(THOROUGH / np.sqrt(len(cubes))), 4)
    samples = [survey(cube, per_side) for cube in cubes]
    used, dropped = _choose_bands(samples, config)
    sensor = Sensor.of(samples[0], used)
    sources = [Source(sample.cube, match_sample(sensor, sample)) for sample in samples]
    parts = [s.patches(source.match.bands) for s, source in zip(samples, sources, strict=True)]
    valid = np.concatenate([usable for _, usable in parts])
    with np.errstate(all="ignore"):  # nodata may overflow, and is cleared just below
        patches = np.concatenate(
            [s.match.apply(p) for s, (p, _) in zip(sources, parts, strict=True)]
        )
    patches[~valid] = 0
    share = valid.sum() / sum(sample.looked_at for sample in samples)
    statistics = SceneStatistics.of(patches, valid)
    return Scenes(sources, sensor, dropped, patches, valid, share, statistics, jobs)


@dataclass(frozen=True, eq=False)
class Reference:
    """The labels of all scenes."""

    pixels: Pixels
    legend: Legend
    skipped: Counter[str]
    files: tuple[Path, ...]

    @classmethod
    def read(cls, inputs: Sequence[Inputs], test: bool, known: Legend) -> "Reference":
        parts: list[Labels] = []
        for cube, labels, test_labels, field in inputs:
            sources = test_labels if test else labels
            nothing = Labels(*np.zeros((3, 0), int))
            parts.append(read_labels(sources, cube, field, known) if sources else nothing)
            known = (
                parts[-1].legend
                | Legend(parts[-1].legend.completed(parts[-1].counts).names)
                | known
            )
        scenes = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        columns = (np.concatenate([getattr(p, n) for p in parts]) for n in ("rows", "cols", "ids"))
        skipped = sum((part.skipped for part in parts), Counter[str]())
        return cls(Pixels(scenes, *columns), known, skipped, sum((p.files for p in parts), ()))

    @property
    def left_out(self) -> str:
        return describe_skipped(self.skipped)

    def without(self, unwanted: Array, reason: str) -> "Reference":
        skipped = self.skipped + Counter({reason: int(unwanted.sum())})
        return replace(self, pixels=self.pixels.take(~unwanted), skipped=skipped)

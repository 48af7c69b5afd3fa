"""A run's scenes in one feature space."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.dataset.pixel_features import PixelFeatures
from hsi_rvm.dataset.scene_alignment import Proposal
from hsi_rvm.features.familiarity import Familiarity
from hsi_rvm.features.feature_table import FeatureTable
from hsi_rvm.features.sensor import Sensor
from hsi_rvm.io.grid import Grid
from hsi_rvm.model.scenes import ImageScene, Scene, TableScene
from hsi_rvm.pipeline.space import FeatureSpace
from hsi_rvm.progress import Progress
from hsi_rvm.samples import Samples


@dataclass(frozen=True, eq=False)
class SceneSet:
    scenes: list[Scene]
    sensor: Sensor
    dropped: dict[str, str]  # band numbers, by reason
    space: FeatureSpace
    familiarity: Familiarity
    pixels: PixelFeatures
    proposals: list[tuple[Proposal, bool]]  # each with whether it was taken

    def suits(self, labelled: Samples) -> bool:
        """Whether these labels would take just the same corrections."""
        return all(proposal.helps(labelled) == taken for proposal, taken in self.proposals)

    def __getitem__(self, number: int) -> Scene:
        return self.scenes[number]

    def __iter__(self) -> Iterator[Scene]:
        return iter(self.scenes)

    def __len__(self) -> int:
        return len(self.scenes)

    @property
    def grids(self) -> list[Grid | None]:
        return [scene.grid for scene in self.scenes]

    @property
    def has_images(self) -> bool:
        return any(isinstance(scene, ImageScene) for scene in self.scenes)

    def features(
        self, samples: Samples, walked: Array, jobs: int | None, progress: Progress
    ) -> tuple[FeatureTable, Array]:
        """The samples' table, and the features of some unlabelled pixels in random order.

        Where the samples are affects the result, but not what they say.
        """
        extractor = self.space.extractor
        parts = []
        numbers = []
        in_images = np.ones(len(samples), bool)
        for number, scene in enumerate(self.scenes):
            own = np.flatnonzero(samples.scene == number)
            if isinstance(scene, TableScene) and len(own):
                walks = self.pixels.walks
                parts.append(scene.features_at(extractor, samples.take(own), walked[own], walks))
                numbers.append(own)
                in_images[own] = False
        unlabelled = np.zeros((0, extractor.size), np.float32)
        if self.has_images:
            own = np.flatnonzero(in_images)
            table, unlabelled = self.pixels.read(samples.take(own), walked[own], jobs, progress)
            if len(own):
                parts.append(table)
                numbers.append(own)
        order = np.argsort(np.concatenate(numbers))
        return FeatureTable.joined(parts).take(order), unlabelled

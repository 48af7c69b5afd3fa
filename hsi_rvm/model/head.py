"""What every head does. A head is a model's last stage, and each task has its own kind."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from hsi_rvm.arrays import Array
from hsi_rvm.features.feature_table import FeatureTable
from hsi_rvm.io.grid import Window
from hsi_rvm.io.outputs.product import Product
from hsi_rvm.legend import Legend
from hsi_rvm.model.expert import Expert
from hsi_rvm.model.extractor import Extractor, Lines
from hsi_rvm.model.novelty import Novelty
from hsi_rvm.stage import Stage

Planes = dict[str, Array]  # each product's (bands, pixels), by its name, and a few for our own use
NOVELTY = Product("novelty", ["novelty"])


@dataclass(frozen=True, eq=False)
class Head(Stage, ABC):
    """`ids` is always those of the classes that it was fitted to."""

    novelty: Novelty

    @property
    @abstractmethod
    def all_experts(self) -> tuple[Expert, ...]:
        """The spectral one comes first."""

    @property
    def margin(self) -> int:
        """How far beyond a pixel it needs the features."""
        return 0

    def halo(self, extractor: Extractor) -> int:
        """How far away a pixel can be and still affect another's prediction."""
        first, *others = (extractor.halo_of(expert.view.stop) for expert in self.all_experts)
        return max([first + self.margin, *others])

    @property
    @abstractmethod
    def width(self) -> int:
        """How many numbers it holds for a pixel at each step."""

    @abstractmethod
    def check_within(self, classes: int, extractor: Extractor) -> None:
        """Raise ValueError unless it fits a model with these classes and this extractor."""

    @abstractmethod
    def names(self, legend: Legend) -> list[str]:
        """Of what it maps."""

    @abstractmethod
    def products(self, legend: Legend) -> list[Product]:
        """The map itself comes first, and then how sure it is."""

    @abstractmethod
    def describe(self) -> list[str]:
        """Its steps in words."""

    @abstractmethod
    def stream(
        self, lines: Lines, window: Window, ids: Array, wanted: Collection[str]
    ) -> Iterator[Planes]:
        """For each line of a window within `lines`. Only the `wanted` products need be right."""

    @abstractmethod
    def on_table(self, table: FeatureTable, ids: Array) -> Planes:
        """For samples. Their walks stand in for any smoothing."""

    @abstractmethod
    def alone(self, features: Array, ids: Array) -> Planes:
        """For the features (features, spectra) of spectra that have no neighbours."""

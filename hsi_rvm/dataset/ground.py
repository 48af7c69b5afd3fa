"""Which scenes show the same ground, and where samples lie on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.grid import Grid
from hsi_rvm.learn.sampling import members
from hsi_rvm.samples import Samples

EARTH = 0  # the ground of georeferenced scenes
SAME_LABELS = "same labels"  # how the name of a ground starts, if the user did not give it
_TABLE_STEP = 1024  # between the rows of a table, which no buffer or block then joins
_TABLE_WIDTH = 2047  # such steps, in one line of them


@dataclass(frozen=True, eq=False)
class Grounds:
    """A scene without georeferencing is a ground of its own, unless it shares a name."""

    grids: Sequence[Grid | None]  # of each scene. A table has none
    names: Mapping[int, str]  # by scene

    @cached_property
    def numbers(self) -> Array:
        """Of each scene's ground. Names part georeferenced scenes only if every one has a name."""
        numbers = np.arange(len(self.grids)) + 1
        mapped = [scene for scene, grid in enumerate(self.grids) if grid and grid.is_georeferenced]
        number_of_name: dict[str, int] = {}
        if not all(scene in self.names for scene in mapped):
            numbers[mapped] = EARTH
            number_of_name = {self.names[scene]: EARTH for scene in mapped if scene in self.names}
        for scene, name in self.names.items():
            if scene < len(numbers):  # the rest only test
                numbers[scene] = number_of_name.setdefault(name, scene + 1)
        return numbers

    @cached_property
    def are_tables(self) -> Array:
        return np.array([grid is None for grid in self.grids])

    def common(self, samples: Samples) -> Samples:
        """Each sample in the pixels of the coarsest scene that covers it.

        The rows of a table are set far apart.
        """
        if len(self.grids) == 1 and self.grids[0]:
            return samples
        scene = samples.scene.copy()
        row = samples.row.copy()
        col = samples.col.copy()
        for rows in members(samples.scene):
            own = samples.take(rows)
            number = int(own.scene[0])
            if self.are_tables[number]:
                moved = _spread_out(own)
            else:
                moved = _in_coarsest(own, number, self._images_beside(number))
            scene[rows] = moved.scene
            row[rows] = moved.row
            col[rows] = moved.col
        return replace(samples, scene=scene, row=row, col=col)

    def _images_beside(self, scene: int) -> dict[int, Grid]:
        """Those of its ground, itself too."""
        same = np.flatnonzero(self.numbers == self.numbers[scene]).tolist()
        return {number: grid for number in same if (grid := self.grids[number])}


def _spread_out(rows: Samples) -> Samples:
    line, place = np.divmod(rows.row, _TABLE_WIDTH)
    return replace(rows, row=line * _TABLE_STEP, col=place * _TABLE_STEP)


def _in_coarsest(pixels: Samples, own: int, grids: Mapping[int, Grid]) -> Samples:
    """The samples of the scene `own`, each in the coarsest scene that covers it.

    Scenes that are not both placed are laid corner on corner.
    """
    grid = grids[own]
    scene = pixels.scene.copy()
    row = pixels.row.copy()
    col = pixels.col.copy()
    coarsest = 1.0
    for number, other in grids.items():
        if number == own:
            continue
        rows = pixels.row + 0.5
        cols = pixels.col + 0.5
        size = 1.0
        if grid.is_placed and other.is_placed:
            rows, cols = grid.positions_in(other, rows, cols)
            size = round(other.pixel_area_in(grid), 1)
        # Among scenes of the same resolution, the first stands for all.
        wins = (size > coarsest) | ((size == coarsest) & (number < scene))
        moved = other.whole.holds(rows, cols) & wins
        if moved.any():
            scene[moved] = number
            row[moved] = rows[moved]
            col[moved] = cols[moved]
            coarsest = size
    return replace(pixels, scene=scene, row=row, col=col)

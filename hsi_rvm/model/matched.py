"""A model that has been matched to a cube, and so can predict any window of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.threads import single_threaded_blas
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.features.familiarity import Judgement, Likeness
from hsi_rvm.io.cubes.cube import Cube
from hsi_rvm.io.grid import Window
from hsi_rvm.io.sources import OpenFiles, listed
from hsi_rvm.keywords import checks_keywords
from hsi_rvm.model.canvas import Canvas, Cutoffs, Totals, bands_last
from hsi_rvm.model.predictor import Predictor
from hsi_rvm.model.scenes import ImageScene


@dataclass(frozen=True, eq=False)
class Finding:
    """What matching found, and did about it."""

    judgement: Judgement
    corrected: str = "nothing"  # in words
    fallback: bool = False  # the plain model serves


AS_TRAINED = Finding(Judgement(Likeness.FAMILIAR))


class Block(NamedTuple):
    window: Window
    arrays: dict[str, Array]  # each product's (bands, rows, cols)
    totals: Totals


@dataclass(frozen=True, eq=False, repr=False)
class MatchedModel:
    """What `Model.match` returns. Several threads may use one at once."""

    predictor: Predictor
    scene: ImageScene
    finding: Finding = AS_TRAINED
    open_files: OpenFiles | None = None  # as they were when it was matched

    def __repr__(self) -> str:
        return f"<MatchedModel on {self.cube!r}: {self.verdict}, corrected {self.corrected}>"

    @property
    def cube(self) -> Cube:
        return self.scene.source

    @property
    def verdict(self) -> str:
        """How like the training scene the cube is, as in `classify`'s summary."""
        return self.finding.judgement.likeness.value

    @property
    def corrected(self) -> str:
        """The correction of the cube's radiometry, in words."""
        return self.finding.corrected

    @checks_keywords
    def predict(
        self,
        window: tuple[int, int, int, int] | None = None,
        products: str | Sequence[str] | None = None,
        max_novelty: float | None = None,
    ) -> dict[str, Array]:
        """Predict a window. Each pixel gets what it would in the map of the whole cube.

        Only the window is read, and a margin of the model's `halo` around it.

        Parameters
        ----------
        window : (top, bottom, left, right), optional
            Rows and columns from 0. As in a slice, the ends are left out, and may lie past the
            cube's. The default is the whole cube, for which `classify` and `predict` are quicker.
        products : str or list of str, optional
            Of a model of classes: "classes", "confidence" and "probabilities". Of any other:
            "values" and "uncertainty". The default is the first two. Every model also has
            "novelty": how unlike every label a pixel is.
        max_novelty : float, optional
            More novel pixels get no class or value. The default is the model's own, and inf
            maps every pixel.

        Returns
        -------
        dict of arrays
            Each product by its name, as (rows, cols), or (rows, cols, names) if it has a band for
            each of several. Nodata is `model.legend.nodata` among classes, and NaN in the rest.
        """
        if self.open_files:
            self.open_files.require_unchanged("Match the model to it again.")
        area = self.cube.grid.whole if window is None else self._area(window)
        offered = self.predictor.products
        names = [each.name for each in self.predictor.main_products]
        if products is not None:
            names = listed(products)
        for name in names:
            if name not in offered:
                raise HsiRvmError(
                    f"The model has no product {name!r}. Choose from: {', '.join(offered)}."
                )
        with single_threaded_blas():
            block = self.block(self.cube.scanned(area), names, self.predictor.cutoffs(max_novelty))
        return bands_last(block.arrays)

    def block(self, lines: Window, wanted: Sequence[str], cutoffs: Cutoffs) -> Block:
        """As `predict`, for `lines` in scan order, and with the bands first."""
        products = self.predictor.products
        canvas = Canvas([products[name] for name in wanted], lines.shape, cutoffs)
        predicted = self.predictor.lines(self.cube, self.scene.match, lines, wanted)
        for at, (valid, planes) in enumerate(predicted):
            canvas.paint(at, valid, planes)
        arrays = canvas.finished()
        if self.cube.column_major:
            arrays = {
                name: np.ascontiguousarray(each.swapaxes(1, 2)) for name, each in arrays.items()
            }
        return Block(self.cube.scanned(lines), arrays, canvas.totals)

    def _area(self, window: tuple[int, int, int, int]) -> Window:
        whole = self.cube.grid.whole
        asked = Window.given(window)
        area = asked.clipped(whole)
        if min(asked) < 0 or not area.size:
            raise HsiRvmError(
                f"The window {tuple(asked)} is empty, or starts outside the cube's {whole.bottom} "
                f"rows and {whole.right} columns. Give (top, bottom, left, right), counted from 0."
            )
        return area

"""What `classify` and `predict` return."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.io.grid import Grid
from hsi_rvm.io.text import shortened
from hsi_rvm.legend import Legend
from hsi_rvm.workflows.classify import notebook
from hsi_rvm.workflows.classify.summary import Summary


def _held(**arrays: Array | None) -> str:
    shapes = [f"{name} {array.shape}" for name, array in arrays.items() if array is not None]
    return ", ".join(shapes) or "all in files"


@dataclass(frozen=True, eq=False, repr=False)
class Classified:
    """What `classify` returns. A product that went to a file, or was not asked for, is None.

    For a table of spectra, one axis of samples takes the place of rows and columns.

    Attributes
    ----------
    classes : array (rows, cols) or None
        Class ids, with `legend.nodata` where a pixel has none.
    confidence : array (rows, cols) or None
        The probability that the mapped class is right, with NaN for nodata.
    probabilities : array (rows, cols, classes) or None
        In the order of `legend.ids`.
    novelty : array (rows, cols) or None
        How unlike every label a pixel is, with NaN for nodata. 1 is the edge of the area of
        applicability.
    legend : Legend
        The classes' `ids`, `names` and `colours`.
    summary : Summary
        How like the training scene the cube was, and what was done about it.
    """

    legend: Legend
    summary: Summary
    grid: Grid | None  # None for a table
    classes: Array | None = None
    probabilities: Array | None = None
    confidence: Array | None = None
    novelty: Array | None = None

    def __repr__(self) -> str:
        held = _held(
            classes=self.classes,
            confidence=self.confidence,
            probabilities=self.probabilities,
            novelty=self.novelty,
        )
        return f"<Classified into {len(self.legend.ids)} classes: {held}; {self.summary.verdict}>"

    def to_xarray(self) -> Any:
        """An xarray.Dataset of the products in memory, georeferenced as rioxarray expects."""
        variables = {}
        coordinates = {}
        if self.classes is not None:
            variables["classes"] = notebook.class_variable(self.classes, self.legend)
        if self.confidence is not None:
            variables["confidence"] = notebook.variable(self.confidence)
        if self.novelty is not None:
            variables["novelty"] = notebook.variable(self.novelty)
        if self.probabilities is not None:
            variables["probabilities"] = notebook.variable(self.probabilities, "class_id")
            coordinates["class_id"] = self.legend.ids
        return notebook.xarray_dataset(variables, self.grid, coordinates)

    def _repr_png_(self) -> bytes | None:
        if self.classes is None or self.grid is None:
            return None
        return notebook.class_map_png(self.classes, self.legend)


@dataclass(frozen=True, eq=False, repr=False)
class Predicted:
    """What `predict` returns. A product that went to a file, or was not asked for, is None.

    For a table of spectra, one axis of samples takes the place of rows and columns.

    Attributes
    ----------
    values : array (rows, cols) or (rows, cols, names), or None
        With NaN for nodata, and where a pixel is too novel. A single quantity has no last axis.
    uncertainty : array of the same shape, or None
        The standard deviation of each value.
    novelty : array (rows, cols) or None
        How unlike every label a pixel is, with NaN for nodata. 1 is the edge of the area of
        applicability.
    names : list of str
        Of the quantities, or of the classes whose fractions they are.
    summary : Summary
        How like the training scene the cube was, and what was done about it.
    """

    names: list[str]
    summary: Summary
    grid: Grid | None  # None for a table
    values: Array | None = None
    uncertainty: Array | None = None
    novelty: Array | None = None

    def __repr__(self) -> str:
        held = _held(values=self.values, uncertainty=self.uncertainty, novelty=self.novelty)
        return f"<Predicted {shortened(self.names)}: {held}; {self.summary.verdict}>"

    def to_xarray(self) -> Any:
        """An xarray.Dataset of `value` and `uncertainty`, each (output, y, x), and `novelty`."""
        arrays = {"value": self.values, "uncertainty": self.uncertainty}
        variables = {
            name: notebook.variable(np.atleast_3d(array), "output")
            for name, array in arrays.items()
            if array is not None
        }
        if self.novelty is not None:
            variables["novelty"] = notebook.variable(self.novelty)
        return notebook.xarray_dataset(variables, self.grid, {"output": self.names})

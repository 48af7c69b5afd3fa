"""How unlike every label a pixel is. 1 is the edge of the area of applicability."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hsi_rvm.arrays import Array, Singles
from hsi_rvm.compute.jit import compiled
from hsi_rvm.learn.kernel_loops import pairwise
from hsi_rvm.model.expert import View
from hsi_rvm.stage import Stage, expect, expect_shape

_LEAST_DISTANCE = 1e-9  # rounding may leave a squared distance below 0


def _ambiguity_in_numpy(distances: Array, out: Array) -> None:
    least, second = np.partition(distances, 1, axis=0)[:2].clip(_LEAST_DISTANCE)
    out[:] = least / second


@compiled(_ambiguity_in_numpy)
def _ambiguity(distances: Array, out: Array) -> None:
    least = np.minimum(distances[0], distances[1])
    second = np.maximum(distances[0], distances[1])
    for k in range(2, len(distances)):
        for n in range(len(out)):
            second[n] = min(second[n], max(least[n], distances[k, n]))
            least[n] = min(least[n], distances[k, n])
    for n in range(len(out)):
        out[n] = max(least[n], _LEAST_DISTANCE) / max(second[n], _LEAST_DISTANCE)


def ambiguity(distances: Array) -> Array:
    """From (classes, pixels): near 0 where one class is by far the nearest, and 1 where none is."""
    out = np.empty(distances.shape[1], np.float32)
    _ambiguity(np.ascontiguousarray(distances, np.float32), out)
    return out


def joint_ambiguity(of_spectral: Array, of_context: Array) -> Array:
    """From both experts' distances. The spectral one's are the noisier, and count half."""
    return np.asarray(ambiguity(of_context) * np.sqrt(ambiguity(of_spectral)))


def _combine_in_numpy(
    nearest: Array, ambiguities: Array, faint: Array, constants: Array, out: Array
) -> None:
    least, most, edge, faint_edge = constants
    spread = nearest[-1].clip(least, most)
    out[:] = np.sqrt(nearest[0].clip(0) * np.sqrt(ambiguities / spread)) / edge
    unseen = np.sqrt((faint * faint).sum(axis=0)) / faint_edge
    out[:] = np.where(unseen > 1, np.maximum(out, unseen), out)


@compiled(_combine_in_numpy, exactly=True)
def _combine(
    nearest: Array, ambiguities: Array, faint: Array, constants: Array, out: Array
) -> None:
    least, most, edge, faint_edge = constants
    out[:] = 0
    for channel in faint:
        for n in range(len(out)):
            out[n] += channel[n] * channel[n]
    for n in range(len(out)):
        spread = min(max(nearest[-1, n], least), most)
        seen = np.sqrt(max(nearest[0, n], np.float32(0)) * np.sqrt(ambiguities[n] / spread)) / edge
        unseen = np.sqrt(out[n]) / faint_edge
        out[n] = max(seen, unseen) if unseen > 1 else seen


@dataclass(frozen=True, eq=False)
class Novelty(Stage):
    """The distance to the nearest label. It counts more in uniform ground, or between classes.

    A gap of one size means more in water than among roofs, which differ anyway. How much a pixel's
    kind of ground differs shows in its distance to the nearest centre of the scene.

    A material that the scene lacks may differ only where the scene had nothing but noise, which no
    metric heeds. So a pixel is also as novel as its faint channels are large, if beyond their edge.
    """

    view: View
    labels: Singles  # (some labelled pixels, inputs)
    centres: Singles  # (clusters of the scene, inputs). A table has none
    spreads: tuple[float, ...]  # the least and the most that the squared distance to one counts as
    edge: float  # the distance, so weighted, at which novelty is 1
    limit: float | None  # more novel pixels stay unclassified by default
    faint: tuple[int, ...] = (0, 0)  # the first and the stop of those channels
    faint_edge: float = 1.0  # of their length

    def check(self) -> None:
        for vectors in (self.labels, self.centres):
            expect_shape(vectors, (None, self.view.size), "novelty")
        expect(len(self.labels) and len(self.spreads) == len(self.faint) == 2, "novelty")
        expect(0 <= self.faint[0] <= self.faint[1], "novelty")
        expect(self._constants.min() > 0 and (self.limit is None or self.limit > 0), "novelty")

    @property
    def max_novelty(self) -> float:
        return np.inf if self.limit is None else self.limit

    def __call__(self, features: Array, ambiguities: Array | None = None) -> Array:
        """For planes (features, pixels), and their `joint_ambiguity` if there are two experts."""
        return self.combined(self.nearest(self.view(features)), ambiguities, features)

    @cached_property
    def nearest(self) -> Callable[[Array], Array]:
        """From inputs to their squared distances to the nearest label, and to the nearest centre.

        Without centres there is only the first row. It serves for both, since `spreads` are equal.
        """
        vectors = np.concatenate([self.labels, self.centres])
        return pairwise(vectors, starts=np.unique([0, len(self.labels), len(vectors)]))

    def combined(self, nearest: Array, ambiguities: Array | None, features: Array) -> Array:
        out = np.empty(features.shape[1], np.float32)
        if ambiguities is None:
            ambiguities = np.ones_like(out)
        first, stop = self.faint
        faint = np.ascontiguousarray(features[first:stop])
        _combine(nearest, ambiguities, faint, self._constants, out)
        return out

    @cached_property
    def _constants(self) -> Array:
        return np.array([*self.spreads, self.edge, self.faint_edge], np.float32)

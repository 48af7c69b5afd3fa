"""From what the experts say of each pixel to one class and a probability that can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hsi_rvm.arrays import Array, Doubles
from hsi_rvm.compute.jit import compiled
from hsi_rvm.compute.tiles import affine
from hsi_rvm.stage import Stage, expect, expect_shape


class Evidence(NamedTuple):
    """What the experts say of some pixels."""

    spectral: Array  # the first expert's probabilities, (classes, pixels)
    smoothed: Sequence[Array]  # the same, smoothed at each scale
    context: Array | None  # the second expert's probabilities, if there is one
    distances: Array  # the first expert's, to its prototypes: (classes or 1, pixels)
    remoteness: Array  # the last expert's, (pixels,)

    @property
    def opinions(self) -> list[Array]:
        """In the order of a blend's weights."""
        opinions = [self.spectral, *self.smoothed]
        return opinions if self.context is None else [*opinions, self.context]


def nearness(remoteness: Array, knots: Array) -> Array:
    """(knots, pixels): the weights of linear interpolation between the knots."""
    numbers = np.arange(len(knots), dtype=np.float32)
    place = np.interp(remoteness, knots, numbers).astype(np.float32)
    return np.asarray(np.maximum(1 - np.abs(place - numbers[:, None]), 0))


def _argmax_in_numpy(planes: Array, _best: Array, out: Array) -> None:
    out[:] = planes.argmax(axis=0)


@compiled(_argmax_in_numpy)
def _argmax(planes: Array, best: Array, out: Array) -> None:
    for k in range(1, len(planes)):
        for n in range(len(best)):
            out[n] = k if planes[k, n] > best[n] else out[n]
            best[n] = max(best[n], planes[k, n])


def _winners(probabilities: Array) -> Array:
    """probabilities.argmax(axis=0), which NumPy computes slowly."""
    winners = np.zeros(probabilities.shape[1], np.int32)
    _argmax(np.ascontiguousarray(probabilities), probabilities[0].copy(), winners)
    return winners


@dataclass(frozen=True, eq=False)
class Veto(Stage):
    """A pixel keeps its own class where it is far more like that than the blend's.

    The veto sets in, and is complete, at these ratios of the squared distances to the two classes.
    """

    onset: float
    complete: float
    least_odds: float = 1.0  # for its own class over the blend's. Models of format 2 may ask more

    def check(self) -> None:
        expect(0 < self.onset < self.complete, "veto")

    def __call__(self, blended: Array, evidence: Evidence) -> Array:
        own = evidence.spectral
        chosen = _winners(blended)
        seen = _winners(own)
        at = np.flatnonzero(chosen != seen)
        to_chosen = evidence.distances[chosen[at], at]
        to_seen = evidence.distances[seen[at], at]
        ratio = to_chosen / (to_seen + np.float32(1e-9))
        strength = ((ratio - self.onset) / (self.complete - self.onset)).clip(0, 1)
        is_sure = own[seen[at], at] > self.least_odds * own[chosen[at], at]
        strength[~is_sure] = 0
        blended[:, at] += strength * (own[:, at] - blended[:, at])
        return blended


@dataclass(frozen=True, eq=False)
class Calibration(Stage):
    """Probabilities are tempered and then flattened, the more where a spectrum is unlike any label.

    Both steps keep the order of the classes, so the map does not change.
    """

    inverse_temperatures: Doubles  # one for each of the blend's knots
    decay: float  # trust falls by e for this much remoteness beyond 1,
    furthest: float  # up to this much
    trust: float = 1.0  # the most that any pixel gets
    distrust: Doubles | None = None  # at each knot: the share of it that held-out labels withdraw

    def check(self) -> None:
        expect(self.inverse_temperatures.min() > 0 and self.decay > 0, "calibration")
        expect(self.furthest >= 0 and 0 < self.trust <= 1, "calibration")
        if self.distrust is not None:
            expect_shape(self.distrust, self.inverse_temperatures.shape, "calibration")
            expect(0 <= self.distrust.min() <= self.distrust.max() < 1, "calibration")

    def __call__(
        self,
        probabilities: Array,
        inverse_temperature: Array | float,
        distrust: Array | float,
        distances: Array,
    ) -> Array:
        # The steps work in place, since they run for every pixel of a cube.
        tempered: Array = np.maximum(probabilities, 1e-30)
        tempered /= probabilities.max(axis=0)
        np.log(tempered, out=tempered)
        tempered *= inverse_temperature
        np.maximum(tempered, -60, out=tempered)
        np.exp(tempered, out=tempered)
        excess = (distances.min(axis=0) - 1).clip(0, self.furthest)
        trust = self.trust * (1 - distrust) * np.exp(-excess / self.decay)
        tempered *= trust / tempered.sum(axis=0)
        tempered += (1 - trust) / len(tempered)
        return tempered


@dataclass(frozen=True, eq=False)
class Blend(Stage):
    """A weighted mean of the evidence. The weights are linear in remoteness between the knots."""

    knots: Doubles  # ascending
    weights: Doubles  # (knots, opinions)
    veto: Veto | None = None
    calibration: Calibration | None = None

    def check(self) -> None:
        expect_shape(self.knots, (None,), "knots")
        expect_shape(self.weights, (len(self.knots), None), "blend")
        expect(self.weights.min() >= 0 and np.allclose(self.weights.sum(axis=1), 1), "blend")
        if self.calibration:
            expect_shape(self.calibration.inverse_temperatures, self.knots.shape, "calibration")

    @property
    def needs_distances(self) -> bool:
        return len(self.knots) > 1 or self.veto is not None or self.calibration is not None

    @classmethod
    def of_one(cls) -> "Blend":
        """For a single opinion."""
        return cls(np.zeros(1), np.ones((1, 1)))

    @cached_property
    def _by_knot(self) -> Array:
        temperatures = np.ones_like(self.knots)
        distrust = np.zeros_like(self.knots)
        if self.calibration:
            temperatures = self.calibration.inverse_temperatures
            if self.calibration.distrust is not None:
                distrust = self.calibration.distrust
        return np.array([*self.weights.T, temperatures, distrust], np.float32)

    def _at_remoteness(self, remoteness: Array) -> Array:
        """The weights, the inverse temperature and the distrust, (opinions + 2, pixels or 1)."""
        table = self._by_knot
        if len(self.knots) == 1:
            return table
        return affine(table, np.zeros(len(table), np.float32), nearness(remoteness, self.knots))

    def __call__(self, evidence: Evidence) -> tuple[Array, Array]:
        """Each pixel's class, counted from 0, and the probabilities (classes, pixels)."""
        *weights, inverse_temperature, distrust = self._at_remoteness(evidence.remoteness)
        blended, *others = evidence.opinions
        if others:
            blended = blended * weights[0]
            for opinion, weight in zip(others, weights[1:], strict=True):
                blended += opinion * weight
            if self.veto:
                blended = self.veto(blended, evidence)
        winners = _winners(blended)
        if self.calibration:
            blended = self.calibration(blended, inverse_temperature, distrust, evidence.distances)
        return winners, blended

"""A trained model, and the one path from a block of pixels to classes and probabilities."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hsi_rvm.arrays import Array
from hsi_rvm.compute.jit import compiled
from hsi_rvm.features.context import VOTE_STEPS, smooth
from hsi_rvm.io.grid import Window
from hsi_rvm.io.matching import Sensor
from hsi_rvm.learn.kernels import Expansion
from hsi_rvm.learn.multiclass import probabilities
from hsi_rvm.legend import Legend
from hsi_rvm.model.calibration import Calibration
from hsi_rvm.model.extractor import Extractor, Source


class Scores(NamedTuple):
    """One line of a block. Its probabilities are (classes, pixels), if they were asked for."""

    valid: Array
    winners: Array  # positions in the legend
    probabilities: Array | None


@compiled
def _winners(shares: Array) -> Array:
    """shares.argmax(axis=0), which NumPy computes slowly."""
    best, winners = shares[0].copy(), np.zeros(shares.shape[1], np.int32)
    for k in range(1, len(shares)):
        row = shares[k]
        for n in range(len(best)):
            winners[n] = k if row[n] > best[n] else winners[n]
            best[n] = max(best[n], row[n])
    return winners


@dataclass(frozen=True, eq=False)
class Model:
    """`hsi_rvm.train` makes one, `load_model` reads one, and `hsi_rvm.classify` applies one."""

    sensor: Sensor
    extractor: Extractor
    reducer: Expansion | None
    classifier: Expansion
    scheme: str
    vote: bool  # smooth the probabilities too, along the context's links
    calibration: Calibration | None
    legend: Legend
    origin: dict[str, Any] = field(default_factory=dict)

    @property
    def _vote_reach(self) -> int:
        return sum(VOTE_STEPS) if self.vote else 0

    @property
    def reach(self) -> int:
        """How far away a pixel can be and still affect another's class."""
        return self.extractor.reach + self._vote_reach

    def shares(self, features: Array) -> Array:
        """The RVM's probabilities (classes, pixels) for features (features, pixels)."""
        reduced = features if self.reducer is None else self.reducer(features)
        shares = probabilities(self.classifier(reduced), len(self.legend.names), self.scheme)
        return shares.astype(np.float32, copy=False)

    def scores(self, source: Source, window: Window, calibrated: bool) -> Iterator[Scores]:
        """Each line of a window given in scan order. It depends on pixels and model alone."""
        whole = source.cube.scanned(source.cube.grid.whole)
        lines = self.extractor.lines(source, window.grown(self._vote_reach).clipped(whole))
        calibration = self.calibration if calibrated else None
        strangeness: deque[Array] = deque()  # waits here while the vote looks ahead

        def classified() -> Iterator[Array]:
            for features, valid in zip(lines.features, lines.valid, strict=True):
                # Flight lines lie askew in their files, so most lines are empty at both ends.
                span = slice(
                    valid.argmax(), len(valid) - valid[::-1].argmax() if valid.any() else 0
                )
                shares = np.ones((len(self.legend.names), len(valid)), np.float32)
                strange = np.zeros((1, len(valid)), np.float32)
                if span.stop:
                    shares[:, span] = self.shares(features[:, span])
                    if calibration:
                        strange[:, span] = calibration.strangeness(features[:, span])
                strangeness.append(strange)
                yield shares

        rows, cols = window.within(lines.window)
        for at, shares in enumerate(smooth(classified(), lines.links, VOTE_STEPS * self.vote)):
            strange = strangeness.popleft()
            if rows.start <= at < rows.stop:
                winners = _winners(shares)[cols]
                final = calibration(shares, strange) if calibration else shares
                yield Scores(lines.valid[at, cols], winners, final[:, cols] if calibrated else None)

"""What `train` or `evaluate` found, whatever the task."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from hsi_rvm.assess.comparison import Rivals
from hsi_rvm.assess.held_out import HeldOut
from hsi_rvm.assess.outcome import Outcome
from hsi_rvm.legend import Legend


@dataclass(frozen=True, eq=False)
class Training:
    pixels: dict[int, int]  # by class id; all are under 0 for values
    groups: dict[int, int]
    relevance_vectors: int
    origin: dict[str, Any]  # the model's own record of how it was made
    stages: list[str]
    layers: list[str]
    halo: int


@dataclass(frozen=True, eq=False)
class Results:
    protocol: str
    legend: Legend  # complete
    skipped: Counter[str]
    outcome: Outcome | None = None  # of the test pixels that have data
    held_out: HeldOut | None = None  # the same pixels, if `train` tested real labels
    rivals: Rivals | None = None
    training: Training | None = None
    applicable_share: float | None = None  # of the map, whose novelty is at most 1
    too_novel_pixels: int | None = None  # that the maps leave empty, if any were made
    seconds: dict[str, float] = field(default_factory=dict)

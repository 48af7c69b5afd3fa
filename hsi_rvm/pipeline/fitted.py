"""What a fit gives."""

from dataclasses import dataclass
from typing import Any

from hsi_rvm.learn.machine import Machine
from hsi_rvm.model.class_head import ClassHead
from hsi_rvm.model.value_head import ValueHead
from hsi_rvm.pipeline.views import Metric


@dataclass(frozen=True, eq=False)
class Fitted:
    head: ClassHead | ValueHead
    machines: list[Machine]
    metric: Metric
    chosen: dict[str, Any]  # what the labels decided, by name

"""Figures with their intervals: as text, and as entries of metrics.json."""

from math import floor, log10
from typing import Any

from hsi_rvm.assess.intervals import Estimate

_NO_INTERVAL = "too few groups"


def percent(estimate: Estimate | None, unit: str = "") -> str:
    """Such as "53% (40-65)", with no more digits than the interval supports."""
    if estimate is None:
        return "-"
    value, low, high = estimate
    if low is None or high is None:
        return f"{100 * value:.0f}{unit} ({_NO_INTERVAL})"
    if low == high:
        return f"{100 * value:.0f}{unit}"
    digits = sum(high - low < width for width in (0.04, 0.004))
    return f"{100 * value:.{digits}f}{unit} ({100 * low:.{digits}f}-{100 * high:.{digits}f})"


def amount(estimate: Estimate | None) -> str:
    """Such as "1,230 (980 to 1,480)", to the second digit of the interval's width."""
    if estimate is None:
        return "-"
    value, low, high = estimate
    if low is None or high is None:
        return f"{value:.3g} ({_NO_INTERVAL})"
    if high <= low:
        return f"{value:.3g}"
    digits = 1 - floor(log10(high - low))

    def text(number: float) -> str:
        return f"{round(number, digits):z,.{max(digits, 0)}f}"

    return f"{text(value)} ({text(low)} to {text(high)})"


def with_intervals(**estimates: Estimate | None) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, estimate in estimates.items():
        figures[name] = None if estimate is None else estimate.value
        if estimate is not None and estimate.low is not None:
            figures[f"{name}_interval"] = [estimate.low, estimate.high]
    return figures

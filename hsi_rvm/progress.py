"""Following long work: how far it is, how long it took, and stopping it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from hsi_rvm.errors import HsiRvmError

Progress = Callable[[str, float], None]  # what is being done, and the share of it that is done

# A context variable, so that the loops deep in a fit need no argument for it.
_CANCEL: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)


class Cancelled(Exception):
    """The work stopped because its `cancel` event was set. It has left no file behind."""


def silent(_what: str, _share: float) -> None:
    """Report to no one."""


def part_of(progress: Progress, what: str, start: float, stop: float) -> Progress:
    """For work that is the stretch from `start` to `stop` of the step called `what`."""

    def report(_own_name: str, share: float) -> None:
        progress(what, start + share * (stop - start))

    return report


@contextmanager
def cancellable(cancel: threading.Event | None) -> Iterator[None]:
    """Within this, `stop_if_cancelled` watches the event."""
    if cancel is not None and not hasattr(cancel, "is_set"):
        raise HsiRvmError(f"cancel is {cancel!r:.40}. Give a threading.Event, and set it to stop.")
    token = _CANCEL.set(cancel)
    try:
        yield
    finally:
        _CANCEL.reset(token)


def stop_if_cancelled() -> None:
    """Every loop that may run for long calls this in each turn."""
    cancel = _CANCEL.get()
    if cancel is not None and cancel.is_set():
        raise Cancelled("The work was cancelled.")


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def timing(self, what: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[what] = self.seconds.get(what, 0) + time.perf_counter() - started

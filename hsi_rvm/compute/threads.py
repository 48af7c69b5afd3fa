"""Running independent jobs on threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def thread_count(jobs: int | None) -> int:
    """`jobs` if positive, else the number of cores that this process may use."""
    if jobs is not None and jobs > 0:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    submit: Callable[[Job], "Future[Result]"], jobs: Iterable[Job], ahead: int
) -> Generator[Result, None, None]:
    """Yield each job's result in turn, with at most `ahead` of them running or waiting."""
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(submit(job))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_map(
    function: Callable[[Job], Result], jobs: Sequence[Job], threads: int | None = None
) -> list[Result]:
    threads = min(thread_count(threads), len(jobs))
    if threads <= 1:
        return [function(job) for job in jobs]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, jobs))


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded, to be limited too)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _BlasLimit:
    """One limit for the whole process, which the last caller to leave takes off."""

    def __init__(self) -> None:
        self._lock, self._callers, self._restore = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._restore.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._restore.close()


_BLAS_LIMIT = _BlasLimit()


def single_threaded_blas() -> AbstractContextManager[None]:
    """Small matrices run best like this, and results stop depending on the core count."""
    return _BLAS_LIMIT

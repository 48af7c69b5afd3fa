"""Running independent jobs on threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from contextvars import copy_context
from functools import cache, partial
from typing import Any, TypeVar

from hsi_rvm.progress import stop_if_cancelled

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(jobs: int | None) -> int:
    """`jobs` if positive, else the number of cores that this process may use."""
    if jobs is not None and jobs > 0:
        return jobs
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def submit(
    pool: ThreadPoolExecutor, function: Callable[[Item], Result], job: Item
) -> Future[Result]:
    """Run the job in the caller's context, so that it can be cancelled as the caller can."""
    return pool.submit(copy_context().run, function, job)


def in_order(
    start: Callable[[Item], Future[Result]], jobs: Iterable[Item], ahead: int
) -> Generator[Result, None, None]:
    """Yield each job's result in turn, with at most `ahead` of them running or waiting."""
    pending: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            pending.append(start(job))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_results(
    function: Callable[[Item], Result], jobs: Sequence[Item], threads: int | None = None
) -> Iterator[Result]:
    """Each job's result, in order, as it is finished."""

    def run(job: Item) -> Result:
        stop_if_cancelled()
        return function(job)

    threads = min(thread_count(threads), len(jobs))
    if threads <= 1:
        yield from map(run, jobs)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(partial(submit, pool, run), jobs, ahead=len(jobs))


def thread_map(
    function: Callable[[Item], Result], jobs: Sequence[Item], threads: int | None = None
) -> list[Result]:
    return list(thread_results(function, jobs, threads))


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded, to be limited too)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _BlasLimit:
    """One limit for the whole process, which the last caller to leave takes off."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._restore = ExitStack()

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

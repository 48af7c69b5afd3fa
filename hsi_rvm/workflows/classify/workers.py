"""Running blocks on threads, or handing them to a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import NamedTuple

from hsi_rvm import limits
from hsi_rvm.compute.threads import in_order, submit, thread_count
from hsi_rvm.model.matched import Block
from hsi_rvm.workflows.classify.cluster import on_cluster
from hsi_rvm.workflows.classify.job import Job, map_block
from hsi_rvm.workflows.classify.planning import plan_blocks


class Resources(NamedTuple):
    jobs: int | None = None
    megabytes: int = limits.DEFAULT_MEGABYTES
    scheduler: str | None = None


@contextmanager
def _on_threads(job: Job, jobs: int | None, megabytes: int) -> Iterator[Iterator[Block]]:
    blocks, threads = plan_blocks(job, thread_count(jobs), megabytes)
    with ThreadPoolExecutor(threads) as pool:
        start = partial(submit, pool, partial(map_block, job))
        with closing(in_order(start, blocks, threads + 1)) as results:
            yield results


def run_blocks(job: Job, resources: Resources) -> AbstractContextManager[Iterator[Block]]:
    """A context that yields every block's results in order, and stops the work when it is left."""
    if resources.scheduler:
        return on_cluster(job, resources.scheduler, resources.megabytes)
    return _on_threads(job, resources.jobs, resources.megabytes)

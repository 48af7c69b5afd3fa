"""Running blocks on threads, or on a Dask cluster."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, NamedTuple

from hsi_rvm.compute.threads import in_order, thread_count
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import Window
from hsi_rvm.limits import DEFAULT_MEGABYTES
from hsi_rvm.workflows.classify.blocks import Block, Job, map_block
from hsi_rvm.workflows.classify.planning import plan

Results = Iterator[Block]
_PATIENCE = 10  # seconds to wait for the scheduler, and for a worker


class Resources(NamedTuple):
    jobs: int | None = None
    megabytes: int = DEFAULT_MEGABYTES
    scheduler: str | None = None


@contextmanager
def _on_threads(job: Job, jobs: int | None, megabytes: int) -> Iterator[Results]:
    blocks, threads = plan(job, thread_count(jobs), megabytes)
    with ThreadPoolExecutor(threads) as pool:
        results = in_order(lambda b: pool.submit(map_block, job, b), blocks, threads + 1)
        with closing(results):
            yield results


def _same(job: Job) -> Job:
    return job


class _Watched:
    """A task whose result is waited for only while the cluster has workers."""

    def __init__(self, future: Any, client: Any) -> None:
        self._future, self._client = future, client

    def cancel(self) -> None:
        with suppress(OSError, RuntimeError):  # the scheduler may be gone
            self._future.cancel()

    def result(self) -> Any:
        deserted = 0
        while True:
            try:
                return self._future.result(timeout=1)
            except TimeoutError:
                deserted = (
                    0
                    if self._client.status == "running" and self._client.nthreads()
                    else deserted + 1
                )
            if deserted >= _PATIENCE:
                raise HsiRvmError(
                    "The Dask cluster has lost its workers or its scheduler. Check its logs."
                )


def _connect(distributed: Any, address: str) -> Any:
    try:
        # A client made from a malformed address cannot even be closed, so parse it first.
        distributed.comm.addressing.get_address_host_port(address)
        return distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HsiRvmError(f"No Dask scheduler answers at {address}. Check the address.") from error


@contextmanager
def _on_cluster(job: Job, address: str, megabytes: int) -> Iterator[Results]:
    try:
        import distributed
    except ImportError as error:
        raise HsiRvmError(
            "--scheduler needs Dask. Install hsi-rvm with its extra [dask]."
        ) from error

    def results(client: Any) -> Generator[Block, None, None]:
        workers = client.nthreads()
        blocks, threads = plan(job, sum(workers.values()), megabytes, len(workers))
        try:
            # Unlike scattered data, a task's result is made again if its worker is lost.
            shared = client.submit(_same, job, pure=False)

            def submit(block: Window) -> Any:
                return _Watched(
                    client.submit(map_block, shared, block, pure=False, retries=1), client
                )

            yield from in_order(submit, blocks, threads + 1)
        except HsiRvmError:
            raise
        except Exception as error:  # Dask has many errors for a lost worker or scheduler
            if client.status == "running" and not isinstance(
                error, OSError | distributed.KilledWorker | distributed.CancelledError
            ):
                raise
            raise HsiRvmError(
                f"The Dask cluster at {address} failed ({error!s:.200}). Check its logs."
            ) from error

    with _connect(distributed, address) as client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError as error:
            raise HsiRvmError(f"The scheduler at {address} has no workers. Start some.") from error
        with closing(results(client)) as running:
            yield running


def run_blocks(job: Job, resources: Resources) -> AbstractContextManager[Results]:
    """A context that yields every block's results in order, and stops the work when it is left."""
    jobs, megabytes, scheduler = resources
    return (
        _on_cluster(job, scheduler, megabytes) if scheduler else _on_threads(job, jobs, megabytes)
    )

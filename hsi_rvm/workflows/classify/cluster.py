"""Running blocks on a Dask cluster."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from hsi_rvm.compute.threads import in_order
from hsi_rvm.errors import HsiRvmError
from hsi_rvm.io.grid import Window
from hsi_rvm.model.matched import Block
from hsi_rvm.workflows.classify.job import Job, map_block
from hsi_rvm.workflows.classify.planning import plan_blocks

_PATIENCE = 10  # seconds to wait for the scheduler, and for a worker


def _same(job: Job) -> Job:
    return job


class _Watched:
    """A future whose result is waited for only while the cluster has workers."""

    def __init__(self, future: Any, client: Any) -> None:
        self._future = future
        self._client = client

    def cancel(self) -> None:
        with suppress(OSError, RuntimeError):  # the scheduler may be gone
            self._future.cancel()

    def result(self) -> Any:
        seconds_deserted = 0
        while seconds_deserted < _PATIENCE:
            with suppress(TimeoutError):
                return self._future.result(timeout=1)
            has_workers = self._client.status == "running" and self._client.nthreads()
            seconds_deserted = 0 if has_workers else seconds_deserted + 1
        raise HsiRvmError("The Dask cluster has lost its workers or its scheduler. Check its logs.")


def _connect(distributed: Any, address: str) -> Any:
    try:
        # A client made from a malformed address cannot even be closed, so parse it first.
        distributed.comm.addressing.get_address_host_port(address)
        return distributed.Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HsiRvmError(f"No Dask scheduler answers at {address}. Check the address.") from error


@contextmanager
def on_cluster(job: Job, address: str, megabytes: int) -> Iterator[Iterator[Block]]:
    try:
        import distributed
    except ImportError as error:
        raise HsiRvmError(
            "--scheduler needs Dask. Install hsi-rvm with its extra [dask]."
        ) from error
    losses = OSError, distributed.KilledWorker, distributed.CancelledError

    def results(client: Any) -> Generator[Block, None, None]:
        workers = client.nthreads()
        blocks, threads = plan_blocks(job, sum(workers.values()), megabytes, len(workers))
        try:
            # Unlike scattered data, a function's result is made again if its worker is lost.
            shared = client.submit(_same, job, pure=False)

            def start(block: Window) -> Any:
                future = client.submit(map_block, shared, block, pure=False, retries=1)
                return _Watched(future, client)

            yield from in_order(start, blocks, threads + 1)
        except HsiRvmError:
            raise
        except Exception as error:  # Dask has many errors for a lost worker or scheduler
            if client.status == "running" and not isinstance(error, losses):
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

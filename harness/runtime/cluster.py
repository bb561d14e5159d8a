"""Running work on an existing Dask cluster, whose scheduler redoes the tasks of a lost worker."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import lru_cache
from typing import Any

import distributed

from harness import __version__
from harness.runtime.errors import IncompleteError, InputError
from harness.runtime.executor import Executor, R, T, pickle_work, results_in_order
from harness.runtime.progress import note, silence

_CONNECT_SECONDS = 5


class Cluster(Executor):
    remote = True

    def __init__(self, address: str) -> None:
        self._address = address
        for name in ("distributed", "distributed.client"):  # They log a lost link at length.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:  # Dask raises MemoryError if an HTTP server answers at the address.
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, RuntimeError, MemoryError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and "
                "give the address that it prints."
            ) from error

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        client = self._client
        try:
            if not client.nthreads():
                note(f"Waiting for a worker to join {self._address}.")
                client.wait_for_workers(1)
            with warnings.catch_warnings(action="ignore"):  # Dask warns of a large task.
                # Scattered data would be lost with the workers that hold it. A task is redone.
                shared = client.submit(bytes, pickle_work(work), pure=False)
            futures = (
                client.submit(_run_item, __version__, shared, pickle.dumps(item), pure=False)
                for item in items
            )
            ahead = 3 * max(1, sum(client.nthreads().values()))
            yield from map(pickle.loads, results_in_order(futures, ahead))
        except ModuleNotFoundError as error:
            raise InputError(
                f"The cluster lacks {error.name}. Install it on each machine."
            ) from None
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise IncompleteError(
                f"The cluster at {self._address} lost the work ({type(error).__name__}). "
                "Run the same command again once it is up."
            ) from error


def _run_item(version: str, work: bytes, item: bytes) -> bytes:
    """Bytes go in and out, or Dask would search every post for futures."""
    if version != __version__:
        raise InputError(f"A worker has harness {__version__}, and this machine {version}.")
    return pickle.dumps(_unpickle_work(work)(pickle.loads(item)))


@lru_cache(1)
def _unpickle_work(work: bytes) -> Any:
    silence()
    return pickle.loads(work)

"""Where CPU-bound work runs: in this process, on this machine's cores, or on a cluster.

All three give the results in order and hold only a few items at a time, so a caller cannot tell
which it has.
"""

import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any, Self, TypeVar

from harness.runtime.errors import IncompleteError, InputError
from harness.runtime.memory import infrequent_gc
from harness.runtime.progress import silence

T = TypeVar("T")
R = TypeVar("R")

_ALONE_SECONDS = 0.75  # work that ends sooner is not worth starting processes for
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Executor:
    """This one works in the calling process."""

    remote = False

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """`work` is sent to each worker once, so it may be large. It must keep no state."""
        return map(work, items)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


class Processes(Executor):
    """Begins in the calling process, and hands over once the workers have started."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pools = ExitStack()

    def __exit__(self, *_: object) -> None:
        self._pools.close()

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        rest, deadline = iter(items), time.monotonic() + _ALONE_SECONDS
        for item in rest:
            if self._count > 1 and time.monotonic() > deadline:
                yield from self._shared(work, chain([item], rest))
            else:
                yield work(item)

    def _shared(self, work: Callable[[T], R], rest: Iterator[T]) -> Iterator[R]:
        import loky

        pool = loky.ProcessPoolExecutor(
            self._count, initializer=_adopt, initargs=(packed(work), os.getpid()), env=_ONE_THREAD
        )
        self._pools.callback(pool.shutdown, kill_workers=True)
        try:
            ready = pool.submit(int)
            for item in rest:
                yield work(item)
                if ready.done():
                    break
            yield from in_order((pool.submit(_perform, item) for item in rest), 2 * self._count)
        except loky.BrokenProcessPool as error:
            raise IncompleteError(
                "A worker process died, perhaps for lack of memory. Run the same command again, "
                "with fewer --workers if it recurs."
            ) from error
        self._pools.close()


def cores() -> int:
    """Return the number of processors that this process may use."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return usable or 1


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


def in_order(futures: Iterator[Any], ahead: int) -> Iterator[Any]:
    """Their results. Drawing a future submits it, so only `ahead` are drawn early."""
    pending = deque(islice(futures, ahead))
    while pending:
        pending.extend(islice(futures, 1))
        yield pending.popleft().result()


def packed(work: object) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(work))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"A system that is `cpu_bound` must pickle, to reach its workers: {error}."
        ) from error


_work: Callable[[Any], Any]


def _adopt(work: bytes, parent: int) -> None:
    """Set up a worker. Ctrl-C and progress are the parent's business."""
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    silence()
    threading.Thread(target=_outlive_nobody, args=[parent], daemon=True).start()
    _work = pickle.loads(work)


@infrequent_gc()
def _perform(item: Any) -> Any:
    return _work(item)


def _outlive_nobody(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)

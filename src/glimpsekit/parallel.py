"""The one seam through which long jobs reach cores: an ordered map over any `Executor`."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from glimpsekit.errors import InputError, check_count, import_extra

Progress = Callable[[str, int, int | None], None]
"""Called with a label, the number of items done, and their total where that is known."""

Seed = int | np.random.Generator


def usable_cores() -> int:
    """Cores that this process may run on, which under a batch scheduler is not all of them."""
    return os.process_cpu_count() or 1


def generator(rng: Seed) -> np.random.Generator:
    """The generator for a seed, or the generator itself."""
    if isinstance(rng, Integral):
        check_count("the seed", rng, low=0)
    return np.random.default_rng(rng)


def child_seeds(rng: Seed, count: int) -> list[int]:
    """A seed for each item, so that no result depends on which worker took it."""
    return generator(rng).integers(2**53, size=count).tolist()


@contextmanager
def open_executor(
    workers: int | None = None, scheduler: str | None = None, *, processes: bool = False
) -> Iterator[Executor]:
    """Threads on `workers` local cores (default: all), or the Dask cluster at `scheduler`.

    `processes` suits many small items, whose Python steps would hold threads back. The calling
    script then needs an `if __name__ == "__main__":` guard.
    """
    count = usable_cores() if workers is None else check_count("workers", workers, high=4096)
    with ExitStack() as stack:
        if scheduler is not None:
            yield stack.enter_context(_connect(scheduler)).get_executor(pure=False)
            return
        executor = _process_pool(count) if processes and count > 1 else ThreadPoolExecutor(count)
        stack.callback(executor.shutdown, cancel_futures=True)
        yield executor


def _process_pool(count: int) -> Executor:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    count = min(count, 61) if os.name == "nt" else count  # the most that Windows can wait on
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""
    from multiprocessing import parent_process

    def follow_parent(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)
    threading.Thread(target=follow_parent, args=[parent_process()], daemon=True).start()


def _connect(scheduler: str) -> Any:
    distributed = import_extra("distributed", "cluster")
    try:
        return distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {scheduler}; start one, or leave out the address"
        ) from error


def map_ordered[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    executor: Executor | None = None,
    progress: Progress | None = None,
    label: str = "",
) -> Generator[Result]:
    """Yield `function(item)` for each item, in order, with few items in flight at a time.

    Without an executor, all local cores work. Linear algebra runs on one thread meanwhile: the
    workers already fill the cores, and results then do not depend on their number.
    """
    total = len(items) if isinstance(items, Sized) else None
    report = progress or (lambda *_: None)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        pool = executor or stack.enter_context(open_executor())
        report(label, 0, total)
        for done, future in enumerate(_submit_ahead(function, items, pool, stack), start=1):
            result = future.result()
            report(label, done, total)
            yield result


def _submit_ahead[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], pool: Executor, stack: ExitStack
) -> Iterator[Future[Result]]:
    waiting: deque[Future[Result]] = deque()
    stack.callback(lambda: [future.cancel() for future in waiting])
    for item in items:
        waiting.append(pool.submit(function, item))
        # Asked each time, since a cluster's workers may join after the job has begun.
        while len(waiting) >= 4 * _width(pool):
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def _width(pool: Executor) -> int:
    """How many items the executor works on at once. `Executor` has no public word for it."""
    if client := getattr(pool, "_client", None):
        return max(2, sum(client.nthreads().values()))
    return getattr(pool, "_max_workers", usable_cores())

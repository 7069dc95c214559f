"""What every benchmark shares: a case, and how its two sides are timed."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Case:
    """One job done by us and by a peer, or by a stated baseline, on equal threads.

    `peer_scale` multiplies the peer's time where a slow peer is given only a share of the job.
    `warm` runs each side once before timing it, which keeps compilation and imports out.
    """

    name: str
    ours: Callable[[], object]
    peer: Callable[[], object]
    peer_name: str
    target: float = 2.0
    repeats: int = 3
    threads: int = 1
    peer_scale: float = 1.0
    warm: bool = True


def python(*arguments: object, **options) -> bytes:
    """Run a fresh interpreter, start-up included, and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


def cli(*arguments: object, **options) -> bytes:
    """Run `glimpsekit` as a user does."""
    return python("-m", "glimpsekit", *arguments, **options)


def cpu_time() -> float:
    """Processor seconds of this process and its finished children, for use on a busy machine."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(case: Case, clock: Callable[[], float]) -> tuple[float, float]:
    """Best seconds for us and for the peer. The two take turns, so drift favours neither."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(case.threads)
    best = [float("inf")] * 2
    with threadpool_limits(case.threads):
        for round_ in range(-case.warm, case.repeats):
            for side, job in enumerate((case.ours, case.peer)):
                start = clock()
                job()
                if round_ >= 0:
                    best[side] = min(best[side], clock() - start)
    return best[0], best[1] * case.peer_scale

"""Independent fits on every core. Compiled code releases the interpreter's lock, so threads are enough."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import jax

from qoe_cli.fitting.runtime.compiled import add_compile_seconds, compile_seconds
from qoe_cli.fitting.runtime.devices import current_device

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds a copy of its fit's data, so large fits go one at a time; XLA spreads each over the cores.
MOST_THREADS = 8
MOST_COMPARISONS_AT_ONCE = 4_000_000

_thread = threading.local()


def usable_cores() -> int:
    """Those that Slurm or taskset granted, which may be far fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[T], R], inputs: Sequence[T], n_comparisons: int) -> list[R]:
    threads = min(len(inputs), usable_cores(), MOST_THREADS, MOST_COMPARISONS_AT_ONCE // n_comparisons)
    if threads <= 1 or getattr(_thread, "is_worker", False):
        return [work(value) for value in inputs]
    device = current_device()

    def timed(value: T) -> tuple[R, float]:
        _thread.is_worker = True
        with jax.default_device(device):
            return work(value), compile_seconds()

    pool = ThreadPoolExecutor(threads)
    try:
        outcomes = list(pool.map(timed, inputs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    # The threads wait for the same programs at the same time.
    add_compile_seconds(max(seconds for _, seconds in outcomes))
    return [result for result, _ in outcomes]

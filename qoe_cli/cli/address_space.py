"""Running under `ulimit -v`, as clusters set it. That limit counts memory that is reserved and never used."""

import os
import sys

from qoe_cli.support.errors import InputError

# What a small analysis reserves: the libraries, and the stacks of the threads that each core gets.
LEAST_BYTES, BYTES_PER_CORE = 1_100_000_000, 50_000_000
M_ARENA_MAX = -8


def reserve_little() -> None:
    """Before NumPy, Arrow and JAX are imported. Past the limit they abort, and nothing can be caught."""
    if sys.platform != "linux":
        return
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return
    needed = LEAST_BYTES + BYTES_PER_CORE * len(os.sched_getaffinity(0))
    if limit < needed:
        raise InputError(
            f"ulimit -v allows {limit // 1024} kB of address space, and with this many cores qoe needs at least "
            f"{needed // 1024}. Raise the limit, or use fewer cores with taskset."
        )
    import ctypes

    # Arrow's own allocator reserves a gigabyte, glibc's 64 MB for each thread, and OpenBLAS a buffer for each core.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")  # for a launcher's processes
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 1)

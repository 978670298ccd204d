"""Allocators keep what has been freed for themselves, where another library cannot use it."""

import ctypes
import sys

import pyarrow as pa

FEWEST_ROWS = 1_000_000


def release_freed_memory(n_rows: int = FEWEST_ROWS) -> None:
    """Between steps, it lowers a large run's peak by hundreds of megabytes. A small run would only slow down."""
    if n_rows < FEWEST_ROWS:
        return
    pa.default_memory_pool().release_unused()
    # Only glibc has it.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)

"""Compile once for each shape, keep the result on disk, and count the time apart from the fit's."""

import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar

import jax
import numpy as np

from qoe_cli.fitting.devices import current_device
from qoe_cli.paths import cache_folder

T = TypeVar("T")

# Each holds memory mappings, of which a process has a limited number.
PROGRAMS_KEPT = 48

if jax.config.values["jax_compilation_cache_dir"] is None:
    jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # The cache only saves time, so one that cannot be read or written is no news.
    warnings.filterwarnings("ignore", message="Error (reading|writing) persistent compilation cache")
# Otherwise JAX queues every call on the CPU behind the last, and threads could not fit side by side.
jax.config.update("jax_cpu_enable_async_dispatch", False)

_lock = threading.Lock()
_registered: set[type] = set()
_clock = threading.local()


def traceable(component: T) -> T:
    """Let a dataclass into compiled code with its floats traced, so that changing one compiles nothing."""
    kind = type(component)
    with _lock:
        if kind not in _registered:
            names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
            numbers = [name for name in names if isinstance(getattr(component, name), float)]
            jax.tree_util.register_dataclass(kind, numbers, [name for name in names if name not in numbers])
            _registered.add(kind)
    return component


def compiled(function: Callable[..., T]) -> Callable[..., T]:
    """Like jax.jit, but it times compilation, and threads that need the same program compile it once."""

    @lru_cache(PROGRAMS_KEPT)
    def slot(key: Any) -> tuple[threading.Lock, list[Any]]:
        return threading.Lock(), []

    @wraps(function)
    def call(*arguments: Any) -> T:
        leaves, structure = jax.tree.flatten(arguments)
        with _lock:
            compiling, program = slot((structure, current_device(), *map(np.shape, leaves)))
        if not program:
            started = time.perf_counter()
            # A GPU's default product keeps 10 bits of its inputs, which flips near ties.
            with compiling, jax.default_matmul_precision("highest"):
                # A new function each time, or JAX would keep its own reference to every program.
                program[:] = program or [jax.jit(partial(function)).lower(*arguments).compile()]
            add_compile_seconds(time.perf_counter() - started)
        return program[0](*arguments)

    return call


def compile_seconds() -> float:
    """How long this thread has waited for compilation so far."""
    return getattr(_clock, "seconds", 0.0)


def add_compile_seconds(seconds: float) -> None:
    _clock.seconds = compile_seconds() + seconds

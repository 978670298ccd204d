"""Compile once for each shape, and count the time apart from the fit's.

No global option of JAX is changed here, since qoe may run inside somebody else's program.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache, partial, wraps
from typing import Any, TypeVar

import jax

from qoe_cli.fitting.runtime import programs
from qoe_cli.fitting.runtime.devices import current_device
from qoe_cli.support.live_code import live_digest

T = TypeVar("T")

# Each holds memory mappings, of which a process has a limited number.
PROGRAMS_KEPT = 48
# Options of these types shape the program. All others, such as floats, are its arguments.
STATIC_TYPES = (bool, int, str, list, tuple, dict, type(None))
# It marks the classes whose source is not qoe's, in the text that describes a program's arguments.
FOREIGN = "from another package"

_lock = threading.Lock()
_registered: set[type] = set()
_clock = threading.local()


@dataclass(frozen=True)
class StaticPart:
    """What JAX keeps of a component besides its numbers."""

    description: str
    traced_names: tuple[str, ...]
    options: dict[str, Any] = field(compare=False, repr=False)


def traceable(component: T) -> T:
    """Let a dataclass into compiled code with its floats as arguments, so that changing one compiles nothing."""
    kind = type(component)
    with _lock:
        if kind not in _registered:
            jax.tree_util.register_pytree_node(kind, _flatten, partial(_unflatten, kind))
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
        shapes = [getattr(leaf, "shape", ()) for leaf in leaves]
        options = programs.compiler_options(sum(map(math.prod, shapes)))
        with _lock:
            compiling, program = slot((structure, current_device(), *options.items(), *shapes))
        # Fits run in float32, whatever the program round them has chosen.
        with jax.enable_x64(False):
            if not program:
                started = time.perf_counter()
                with compiling:
                    if not program:
                        program.append(_program(function, arguments, options))
                add_compile_seconds(time.perf_counter() - started)
            return program[0](*arguments)

    return call


@dataclass
class Clock:
    """The seconds of some work, apart from those of compiling for it."""

    fitting: float = 0.0
    compiling: float = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        started, before = time.perf_counter(), compile_seconds()
        yield
        compiling = compile_seconds() - before
        self.fitting += max(0.0, time.perf_counter() - started - compiling)
        self.compiling += compiling


def compile_seconds() -> float:
    """How long this thread has waited for compilation so far."""
    return getattr(_clock, "seconds", 0.0)


def add_compile_seconds(seconds: float) -> None:
    _clock.seconds = compile_seconds() + seconds


def _program(function: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    @cache
    def lowered() -> Any:
        # A GPU's default product keeps 10 bits of its inputs, which flips near ties.
        with jax.default_matmul_precision("highest"), jax.numpy_dtype_promotion("standard"):
            # A new function each time, or JAX would keep its own reference to every program.
            return jax.jit(partial(function)).lower(*jax.tree.map(_shape_only, arguments))

    leaves, structure = jax.tree.flatten(arguments)
    signature = f"{function.__module__}.{function.__name__} {structure} {[str(jax.typeof(leaf)) for leaf in leaves]}"
    return programs.load_or_compile(signature, FOREIGN not in signature, lowered, arguments, options)


def _shape_only(leaf: Any) -> Any:
    """In JAX 0.12, an array from a program that was read from disk has a layout that equals no other in a trace."""
    if isinstance(leaf, jax.Array):
        return jax.ShapeDtypeStruct(leaf.shape, leaf.dtype, weak_type=jax.typeof(leaf).weak_type)
    return leaf


def _flatten(component: Any) -> tuple[list[Any], StaticPart]:
    values = {each.name: getattr(component, each.name) if each.compare else None for each in fields(component)}
    static = {name: value for name, value in values.items() if isinstance(value, STATIC_TYPES)}
    traced = {name: value for name, value in values.items() if name not in static}
    module = type(component).__module__
    origin = module if module.startswith("qoe_cli.") else f"{FOREIGN} {live_digest(type(component))}"
    return list(traced.values()), StaticPart(f"{origin} {static}", tuple(traced), static)


def _unflatten(kind: type, static: StaticPart, numbers: Any) -> Any:
    return kind(**static.options, **dict(zip(static.traced_names, numbers, strict=True)))

"""Compiled programs on disk.

JAX's own cache finds a program only after tracing it again, which takes a fifth of a small study's later runs and
makes them slower than a cblearn script. It is also a global setting, which `qoe_cli.fit` must not make.

A program's key is its traced text, so it cannot be stale. qoe's own command skips the tracing where every class in
the program is qoe's. Its key then covers all that could be traced: all of qoe's source, and every installed package.
"""

import hashlib
import os
import pickle
import platform
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from qoe_cli.fitting.runtime.devices import current_device
from qoe_cli.support import process
from qoe_cli.support.atomic import replacing
from qoe_cli.support.memory import release_freed_memory
from qoe_cli.support.paths import PACKAGE, cache_folder

# XLA would hand sums to a library whose every call costs more than a small sum.
OPTIONS: dict[str, Any] = {
    "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",
    "xla_cpu_prefer_vector_width": 512,
}
# Many fits keep the cores busy, so none gains from being spread over them.
ON_ONE_CORE: dict[str, Any] = {
    "xla_disable_hlo_passes": "cpu-parallel-task-assigner",
    "xla_cpu_multi_thread_eigen": False,
}
# On little data, compiling takes far longer than fitting. Up to this many numbers in a program's arguments, it is
# compiled by the older, quicker emitters, with each sum as one loop, and hardly optimised.
SMALL = 30_000
QUICK_TO_COMPILE: dict[str, Any] = {
    "xla_cpu_use_fusion_emitters": False,
    "xla_disable_hlo_passes": "tree_reduction_rewriter",
}
# Code that is not optimised at all runs three times slower, which this many fits no longer repay.
MANY_FITS = 150

_compiling = threading.Lock()
_is_used_often: ContextVar[bool] = ContextVar("is_used_often", default=False)
_wanted_later: list[str] = []


@contextmanager
def expecting(n_fits: int) -> Iterator[None]:
    """The programs of this block will serve about so many fits."""
    token = _is_used_often.set(n_fits >= MANY_FITS)
    try:
        yield
    finally:
        _is_used_often.reset(token)


def import_while_compiling(*modules: str) -> None:
    """Compiling leaves the interpreter idle. If nothing needs compiling, they are imported where they are used."""
    _wanted_later.extend(modules)


def compiler_options(n_numbers: int) -> dict[str, Any]:
    is_used_often = _is_used_often.get()
    options = OPTIONS | (ON_ONE_CORE if is_used_often else {})
    if n_numbers <= SMALL:
        return (
            options | QUICK_TO_COMPILE | {"xla_backend_optimization_level": int(is_used_often or n_numbers > SMALL / 2)}
        )
    return options


def load_or_compile(
    signature: str, is_own: bool, lowered: Callable[[], Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """The cache only saves time, so an entry that cannot be read is made again, and need not be writable."""
    device = current_device()
    source = _source_digest() if is_own and process.is_command else None
    settings = sorted((name, repr(value)) for name, value in jax.config.values.items())
    machine = [_environment(), str(device), device.device_kind]
    key = repr([signature, source or lowered().as_text(), settings, options, machine])
    path = cache_folder() / "programs" / hashlib.sha256(key.encode()).hexdigest()[:32]

    with suppress(OSError, zlib.error, jax.errors.JaxRuntimeError):
        # zlib's checksum finds an entry that was cut short or changed.
        code, result_structure, calls_libraries = pickle.loads(zlib.decompress(path.read_bytes()))
        if calls_libraries:
            lowered()  # JAX loads LAPACK only while it lowers a call to it.
        structure = jax.tree.structure((arguments, {}))
        return deserialize_and_load(code, structure, result_structure, device.client, [device])

    traced, options = lowered(), options if device.platform == "cpu" else {}
    if options.keys() >= QUICK_TO_COMPILE.keys():
        program = _compile(traced, options)
    else:
        # A large program takes all the cores and some hundreds of megabytes, so those go one at a time.
        with _compiling:
            program = _compile(traced, options)
            release_freed_memory()
    # JAX cannot store every program, and a user's own solver may have a state that cannot be pickled.
    with suppress(OSError, NotImplementedError, ValueError, AttributeError, pickle.PicklingError):
        code, _, result_structure = serialize(program)
        entry = pickle.dumps((code, result_structure, "custom_call" in lowered().as_text()))
        with replacing(path) as file:
            file.write(zlib.compress(entry, level=1))
    return program


def _compile(lowered: Any, options: dict[str, Any]) -> Any:
    if modules := [name for name in _wanted_later if name not in sys.modules]:
        threading.Thread(target=lambda: list(map(import_module, modules))).start()
    while True:
        try:
            return lowered.compile(options)
        except jax.errors.JaxRuntimeError as error:
            # XLA's versions differ in their options. It names one that it does not know, and the others stay.
            known = {name: value for name, value in options.items() if name not in str(error)}
            if known == options:
                raise
            options = known


@cache
def _source_digest() -> str | None:
    """None if a file has changed since this process began, so that the code which is running may be another."""
    files = sorted(PACKAGE.rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return None if any(process.started <= path.stat().st_mtime <= time.time() for path in files) else digest


@cache
def _environment() -> list[Any]:
    """All else that machine code depends on. A cluster's nodes may share a home folder, but not a processor."""
    packages = [sorted(each.name for each in Path(folder).glob("*.*-info")) for folder in sys.path]
    processor = [platform.node(), platform.machine(), np.show_config(mode="dicts").get("SIMD Extensions")]
    return [list(filter(None, packages)), platform.python_version(), os.environ.get("XLA_FLAGS"), processor]

"""Compiled programs on disk. JAX's own cache is a global setting, and would take in a user's functions too."""

import hashlib
import os
import pickle
import platform
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import jax
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize

from qoe_cli.fitting.runtime.devices import current_device
from qoe_cli.support.atomic import replacing
from qoe_cli.support.paths import PACKAGE, cache_folder

# The source that compiled code is traced from.
TRACED = ("arrays.py", "fitting/**/*.py", "inference/*.py", "losses/*.py", "regularizers/*.py", "spaces/*.py")
# Options of JAX that change what a function is traced to.
TRACING_OPTIONS = ("jax_default_prng_impl", "jax_threefry_partitionable", "jax_numpy_rank_promotion")
# On little data, compiling takes far longer than fitting. By the most numbers in a program's arguments, these
# are the options of XLA that give up some speed of the code for a shorter wait.
QUICK_TO_COMPILE: dict[int, dict[str, Any]] = {
    15_000: {"xla_cpu_use_fusion_emitters": False, "xla_backend_optimization_level": 0},
    30_000: {"xla_cpu_use_fusion_emitters": False},
}


def load_or_compile(description: str, lowered: Callable[[], Any], arguments: tuple[Any, ...]) -> Any:
    """The cache only saves time, so an entry that cannot be read is made again, and need not be writable."""
    device = current_device() or jax.devices()[0]
    options = [jax.config.values[name] for name in TRACING_OPTIONS]
    key = repr([description, _environment(), options, str(device), device.device_kind])
    path = cache_folder() / "programs" / hashlib.sha256(key.encode()).hexdigest()[:32]

    with suppress(OSError, zlib.error, jax.errors.JaxRuntimeError):
        # zlib's checksum finds an entry that was cut short or changed.
        code, result_structure, calls_libraries = pickle.loads(zlib.decompress(path.read_bytes()))
        if calls_libraries:
            lowered()  # JAX loads LAPACK only while it lowers a call to it.
        structure = jax.tree.structure((arguments, {}))
        return deserialize_and_load(code, structure, result_structure, device.client, [device])

    program = _compile(lowered(), arguments) if device.platform == "cpu" else lowered().compile()
    # JAX cannot store every program, and a user's own solver may have a state that cannot be pickled.
    with suppress(OSError, NotImplementedError, ValueError, AttributeError, pickle.PicklingError):
        code, _, result_structure = serialize(program)
        entry = pickle.dumps((code, result_structure, "custom_call" in lowered().as_text()))
        with replacing(path) as file:
            file.write(zlib.compress(entry, level=1))
    return program


def _compile(lowered: Any, arguments: tuple[Any, ...]) -> Any:
    size = sum(np.size(leaf) for leaf in jax.tree.leaves(arguments))
    options = next((options for most, options in QUICK_TO_COMPILE.items() if size <= most), {})
    try:
        return lowered.compile(options)
    except jax.errors.JaxRuntimeError:
        # XLA refuses an option that it does not know, and its versions differ in their options.
        return lowered.compile()


@cache
def _environment() -> list[Any]:
    """All else that machine code depends on. A cluster's nodes may share a home folder, but not a processor."""
    source = hashlib.sha256(b"".join(path.read_bytes() for each in TRACED for path in sorted(PACKAGE.glob(each))))
    processor = [platform.node(), platform.machine(), np.show_config(mode="dicts").get("SIMD Extensions")]
    return [source.hexdigest(), jax.__version__, platform.python_version(), os.environ.get("XLA_FLAGS"), processor]

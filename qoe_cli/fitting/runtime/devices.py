"""The processor or card that a fit runs on."""

import os
from typing import Any

import jax

from qoe_cli.support.errors import InputError

# Comparisons times fits. A core does this much in a few seconds, which is about what a card needs to compile.
LEAST_WORK_FOR_A_CARD = 20_000_000


def current_device() -> Any:
    """This thread's, which `jax.default_device` sets, or else the CPU."""
    return _callers_device() or _processor()


def find_device(choice: str, work: float = 0) -> Any:
    """`auto` is the caller's `jax.default_device`, or else a card if there is one and `work` is worth it."""
    if choice == "auto":
        return _callers_device() or (jax.devices()[0] if work >= LEAST_WORK_FOR_A_CARD else _processor())
    if (device := _callers_device()) and device.platform == choice:
        return device
    try:
        return jax.devices(choice)[0]
    except RuntimeError as error:
        raise InputError(
            f"device={choice}: JAX finds no {choice.upper()} here. Use device=cpu, or for an NVIDIA card "
            "install the extra in qoe's folder: pip install '.[cuda]'"
        ) from error


def share_the_machine() -> None:
    """Settings that are global, so that only qoe's own processes make them. JAX must not have started yet."""
    # By default JAX queues each call on the CPU behind the last, so that threads could not fit side by side.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    # And it takes 75% of a card's memory at once, which leaves none for a second worker.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def _processor() -> Any:
    """Or the first device, where JAX_PLATFORMS leaves the CPU out."""
    platforms = jax.config.jax_platforms  # type: ignore[attr-defined]
    return jax.devices("cpu" if not platforms or "cpu" in platforms.split(",") else None)[0]


def _callers_device() -> Any:
    device = jax.config.jax_default_device  # type: ignore[attr-defined]
    # JAX also takes the name of a platform there.
    return jax.devices(device)[0] if isinstance(device, str) else device

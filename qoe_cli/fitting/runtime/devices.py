"""The processor or card that a fit runs on."""

import os
from typing import Any

import jax

from qoe_cli.errors import InputError


def current_device() -> Any:
    """This thread's, which `jax.default_device` sets."""
    return jax.config.jax_default_device  # type: ignore[attr-defined]


def find_device(choice: str) -> Any:
    try:
        return jax.devices(None if choice == "auto" else choice)[0]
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

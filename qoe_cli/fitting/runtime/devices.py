"""The processor or card that a fit runs on."""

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


def let_threads_share_the_cpu() -> None:
    """By default JAX queues each call on the CPU behind the last. This is global, so only qoe's own process sets it."""
    jax.config.update("jax_cpu_enable_async_dispatch", False)

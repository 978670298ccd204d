"""Ordinal embedding for notebooks. `__all__` is all that is public."""

from typing import TYPE_CHECKING, Any

from qoe_cli.errors import InputError
from qoe_cli.version import __version__

if TYPE_CHECKING:
    from qoe_cli.api import Run, fit, load

__all__ = ["InputError", "Run", "__version__", "fit", "load"]


def __getattr__(name: str) -> Any:
    # On demand, so that `qoe --help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from qoe_cli import api

    return getattr(api, name)

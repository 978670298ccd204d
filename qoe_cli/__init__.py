"""Ordinal embedding from Python. docs/python.md describes the names in `__all__`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qoe_cli.support import process  # noqa: F401  It notes the time before any other module is read.
from qoe_cli.support.errors import InputError
from qoe_cli.version import __version__

if TYPE_CHECKING:
    from qoe_cli.api.estimator import OrdinalEmbedding
    from qoe_cli.api.functions import Run, analyze, fit, load, plot, rows, sweep, table

__all__ = [
    "InputError",
    "OrdinalEmbedding",
    "Run",
    "__version__",
    "analyze",
    "fit",
    "load",
    "plot",
    "rows",
    "sweep",
    "table",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `qoe --help` does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "estimator" if name == "OrdinalEmbedding" else "functions"
    return getattr(import_module(f"qoe_cli.api.{module}"), name)

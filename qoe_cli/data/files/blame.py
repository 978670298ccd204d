"""Whose fault an error is, when a file is read."""

from collections.abc import Iterator
from contextlib import contextmanager

from qoe_cli.support.errors import InputError


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the file's name before any error."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error
    except MemoryError as error:
        raise InputError(f"{name}: there is not enough memory to read it.") from error
    except RecursionError as error:
        raise InputError(f"{name}: its lists are nested too deeply to be a table.") from error
    except Exception as error:
        raise InputError(
            f"{name}: qoe failed on it ({error!r}). The fault is qoe's, and the file may be sound. "
            "Please report it, and meanwhile save the table as plain CSV."
        ) from error


@contextmanager
def parsing() -> Iterator[None]:
    """For the calls of a library that parses a format, and no others. A damaged file raises errors of every kind."""
    try:
        yield
    except (InputError, MemoryError, RecursionError):
        raise
    except Exception as error:
        cause = str(error) or type(error).__name__
        raise InputError(f"it cannot be read as what its name says, and may be damaged ({cause}).") from error

"""Whose fault an error is when a file is read, and what the user can type about it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from qoe_cli.catalog.keys import advice
from qoe_cli.support.errors import InputError, listing

MOST_OFFERED, MOST_HEADINGS = 12, 60
RESHAPE = "Reshape it to one row per judgment: see 'Other shapes' in docs/own-data.md."


def one_of(option: str, values: Iterable[object]) -> str:
    """A line for each value that a key of the data set could be given."""
    return "".join(f"\n  {advice(f'dataset.{option}', value)}" for value in islice(values, MOST_OFFERED))


def one_or_each(variables: Collection[str]) -> str:
    return f"Name one, or list them if each is a participant:{one_of('variable', [list(variables), *variables])}"


def lacking(needed_by: str, missing: list, header: list[str]) -> InputError:
    return InputError(
        f"{needed_by} needs the column {listing(missing)}. The file has: {listing(header, MOST_HEADINGS)}."
    )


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

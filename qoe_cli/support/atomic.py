"""Writing a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from qoe_cli.support import process


@contextmanager
def replacing(path: Path, waiting_in: Path | None = None) -> Iterator[BinaryIO]:
    """A hidden file, beside `path` or in the folder `waiting_in`, that takes the name `path` once it is complete."""
    hidden = (waiting_in or path.parent) / f".{uuid.uuid4().hex}.part"
    path.parent.mkdir(parents=True, exist_ok=True)
    process.unfinished_files.add(hidden)
    try:
        with hidden.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        hidden.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        hidden.unlink(missing_ok=True)
        process.unfinished_files.discard(hidden)

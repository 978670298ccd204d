"""Where qoe keeps things that are not results."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).parents[1]
# A wheel carries conf/ inside the package; a checkout has it beside the package.
CONF = PACKAGE / "conf" if (PACKAGE / "conf").is_dir() else PACKAGE.parent / "conf"


def user_path(text: str | os.PathLike[str]) -> Path:
    # Path.expanduser fails on a name that merely begins with ~.
    return Path(os.path.expanduser(text))  # noqa: PTH111


def cache_folder() -> Path:
    return user_path(os.environ.get("QOE_CACHE") or user_cache_path("qoe"))


def data_folder() -> Path:
    return user_path(os.environ.get("QOE_DATA") or cache_folder() / "data")


def relative(path: Path, folder: Path) -> str:
    """For storing: with forward slashes, and whole where Windows has no way from one drive to another."""
    return Path(os.path.relpath(path, folder) if path.drive.lower() == folder.drive.lower() else path).as_posix()


def printable(path: str | os.PathLike[str]) -> str:
    """A file's name may hold bytes that are not UTF-8, which no table or page can."""
    return os.fsencode(path).decode(errors="backslashreplace")

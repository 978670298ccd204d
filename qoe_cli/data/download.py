"""The published files: fetched on first use, and checked by hash on every use."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qoe_cli.errors import InputError, counted
from qoe_cli.support.paths import data_folder

REGISTRY = Path(__file__).with_name("registry.txt")


class Entry(NamedTuple):
    """A line of the registry: one published file."""

    name: str
    sha256: str
    url: str


@cache
def registry() -> dict[str, Entry]:
    lines = REGISTRY.read_text(encoding="utf-8").splitlines()
    return {entry.name: entry for entry in (Entry(*line.split()) for line in lines)}


def missing(entries: list[Entry]) -> list[Entry]:
    return [entry for entry in entries if not (data_folder() / entry.name).exists()]


def fetch(entries: list[Entry]) -> None:
    wanted = missing(entries)
    for done, entry in enumerate(wanted, 1):
        _download(entry, still_to_come=len(wanted) - done)
    for entry in entries:
        if entry in wanted:
            continue  # its download was checked
        path = data_folder() / entry.name
        # It may be the user's own file, so it is not ours to overwrite.
        if hashlib.sha256(path.read_bytes()).hexdigest() != entry.sha256:
            raise InputError(
                f"{path} is not the published file: its SHA-256 differs. "
                f"Move it away, and qoe will download {entry.url} in its place."
            )


def _download(entry: Entry, still_to_come: int) -> None:
    import pooch
    from tqdm import tqdm

    pooch.get_logger().setLevel("WARNING")
    path = data_folder() / entry.name
    by_hand = f"Save {entry.url} as {path}, or set QOE_DATA to a folder that has {entry.name}."
    if still_to_come:
        by_hand += f" This data set lacks {counted(still_to_come, 'more file')}: see {REGISTRY}."
    try:
        with tqdm(total=1, desc=entry.name, unit="B", unit_scale=True, leave=False) as bar:
            downloader = pooch.HTTPDownloader(progressbar=bar, timeout=30)
            pooch.retrieve(entry.url, entry.sha256, path.name, path.parent, downloader=downloader)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise InputError(f"Could not download {entry.name} ({cause}). {by_hand}") from error
    except ValueError as error:
        raise InputError(f"The download of {entry.name} is corrupt: its SHA-256 differs. {by_hand}") from error

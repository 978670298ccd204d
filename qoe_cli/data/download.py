"""The published files: fetched on first use, and checked by hash on every use."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qoe_cli.errors import InputError
from qoe_cli.paths import data_folder


class Entry(NamedTuple):
    name: str
    sha256: str
    url: str


@cache
def registry() -> dict[str, Entry]:
    lines = Path(__file__).with_name("registry.txt").read_text(encoding="utf-8").splitlines()
    return {entry.name: entry for entry in (Entry(*line.split()) for line in lines)}


def fetch(entry: Entry) -> Path:
    path = data_folder() / entry.name
    if not path.exists():
        _download(entry, path)
    elif hashlib.sha256(path.read_bytes()).hexdigest() != entry.sha256:
        # It may be the user's own file, so it is not ours to overwrite.
        raise InputError(
            f"{path} is not the published file: its SHA-256 differs. "
            f"Move it away, and qoe will download {entry.url} in its place."
        )
    return path


def _download(entry: Entry, path: Path) -> None:
    import pooch
    from tqdm import tqdm

    pooch.get_logger().setLevel("WARNING")
    by_hand = f"Save {entry.url} as {path}, or set QOE_DATA to a folder that has {entry.name}."
    try:
        with tqdm(total=1, desc=entry.name, unit="B", unit_scale=True, leave=False) as bar:
            downloader = pooch.HTTPDownloader(progressbar=bar, timeout=30)
            pooch.retrieve(entry.url, entry.sha256, path.name, path.parent, downloader=downloader)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise InputError(f"Could not download {entry.name} ({cause}). {by_hand}") from error
    except ValueError as error:
        raise InputError(f"The download of {entry.name} is corrupt: its SHA-256 differs. {by_hand}") from error

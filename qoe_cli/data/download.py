"""The published files: fetched on first use, and checked by hash on every use."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qoe_cli.support.atomic import replacing
from qoe_cli.support.errors import InputError, counted
from qoe_cli.support.paths import data_folder

REGISTRY = Path(__file__).with_name("registry.txt")
RETRIES = 4
BUSY = (429, *range(500, 600))


class _IncompleteError(InputError):
    """What came is not the whole file."""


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
    path = data_folder() / entry.name
    by_hand = f"Save {entry.url} as {path}, or set QOE_DATA to a folder that has {entry.name}."
    if still_to_come:
        by_hand += f" This data set lacks {counted(still_to_come, 'more file')}: see {REGISTRY}."
    try:
        # urllib3 tries again until an answer begins, but not if it then breaks off.
        for _ in range(RETRIES):
            with suppress(_IncompleteError):
                return _save(entry, path)
        _save(entry, path)
    except InputError as error:
        raise InputError(f"{error} {by_hand}") from error
    except OSError as error:
        reason = error.__cause__ or error
        cause = getattr(reason, "strerror", None) or type(reason).__name__
        raise InputError(f"Could not download {entry.name} ({cause}). {by_hand}") from error


def _save(entry: Entry, path: Path) -> None:
    import requests
    from tqdm import tqdm
    from urllib3.util import Retry

    retry = Retry(
        total=RETRIES, connect=1, status_forcelist=BUSY, backoff_factor=0.5, retry_after_max=60, raise_on_status=False
    )
    with requests.Session() as session, replacing(path) as file:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
        response, digest = session.get(entry.url, stream=True, timeout=30), hashlib.sha256()
        if not response.ok:
            raise InputError(f"Could not download {entry.name} (HTTP {response.status_code}).")
        size = int(response.headers.get("Content-Length", 0)) or None
        with tqdm(total=size, desc=entry.name, unit="B", unit_scale=True, leave=False) as bar:
            try:
                for block in response.iter_content(2**16):
                    digest.update(block)
                    bar.update(file.write(block))
            except requests.RequestException as error:
                raise _IncompleteError(f"The download of {entry.name} was cut short.") from error
        # Without a stated length, one that is cut short shows only here.
        if digest.hexdigest() != entry.sha256:
            raise _IncompleteError(f"The download of {entry.name} is corrupt: its SHA-256 differs.")

"""The published files: fetched on first use, and checked by hash on every use."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qoe_cli.errors import InputError, counted
from qoe_cli.support.atomic import replacing
from qoe_cli.support.paths import data_folder

REGISTRY = Path(__file__).with_name("registry.txt")
RETRIES = 4
BUSY = (429, *range(500, 600))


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
    import requests
    from tqdm import tqdm
    from urllib3.util import Retry

    path = data_folder() / entry.name
    by_hand = f"Save {entry.url} as {path}, or set QOE_DATA to a folder that has {entry.name}."
    if still_to_come:
        by_hand += f" This data set lacks {counted(still_to_come, 'more file')}: see {REGISTRY}."
    retry = Retry(
        total=RETRIES, connect=1, status_forcelist=BUSY, backoff_factor=0.5, retry_after_max=60, raise_on_status=False
    )
    try:
        with requests.Session() as session, replacing(path) as file:
            session.mount(entry.url, requests.adapters.HTTPAdapter(max_retries=retry))
            response, digest = session.get(entry.url, stream=True, timeout=30), hashlib.sha256()
            if not response.ok:
                raise InputError(f"Could not download {entry.name} (HTTP {response.status_code}). {by_hand}")
            size = int(response.headers.get("Content-Length", 0)) or None
            with tqdm(total=size, desc=entry.name, unit="B", unit_scale=True, leave=False) as bar:
                for block in response.iter_content(2**16):
                    digest.update(block)
                    bar.update(file.write(block))
            if digest.hexdigest() != entry.sha256:
                raise InputError(f"The download of {entry.name} is corrupt: its SHA-256 differs. {by_hand}")
    except OSError as error:
        reason = error.__cause__ or error
        cause = getattr(reason, "strerror", None) or type(reason).__name__
        raise InputError(f"Could not download {entry.name} ({cause}). {by_hand}") from error

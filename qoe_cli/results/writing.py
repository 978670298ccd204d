"""The one rule for every command that writes: qoe never destroys a file that it did not write.

An input of a stored run is refused as a target. qoe's own earlier output is replaced. Anything else is first
moved to a backup.
"""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from qoe_cli.catalog.keys import INPUT_PATHS
from qoe_cli.support.atomic import replacing
from qoe_cli.support.errors import InputError, listing
from qoe_cli.support.paths import cache_folder, printable, user_path

# A file's bytes, whole or in pieces.
Content = bytes | Iterable[bytes]


def write(
    files: Mapping[Path, Content],
    out: Path,
    also_read: Iterable[Path] = (),
    keeps_own: bool = False,
    tell: Callable[[Path], None] = print,
) -> None:
    """`out` holds the stored runs whose inputs are protected, and `also_read` names what this command read.

    `keeps_own` is for files that cannot simply be made again. They get a backup too, whichever command replaces them.
    """
    require_targets(files, out, also_read)
    for target, content in files.items():
        real, digest = target.resolve(), hashlib.sha256()
        with replacing(real) as file:
            for piece in [content] if isinstance(content, bytes) else content:
                digest.update(piece)
                file.write(piece)
            if real.exists() and (old := _digest(real)) != digest.hexdigest():
                if not _receipt(old).exists():
                    _back_up(real, f"qoe cannot tell that it wrote {real.name}")
                elif keeps_own or _receipt(old).stat().st_size:
                    _back_up(real, f"{real.name} may be in use")
        # Without a receipt, the next command only makes a backup that was not needed.
        with suppress(OSError):
            _receipt(digest.hexdigest()).parent.mkdir(parents=True, exist_ok=True)
            _receipt(digest.hexdigest()).write_bytes(b"keep" * keeps_own)
        tell(target)


def ending(target: Path, allowed: Sequence[str]) -> str:
    kind = target.suffix.lower().lstrip(".")
    if kind not in allowed:
        raise InputError(f"--to {target}: expected a name that ends in {listing(f'.{each}' for each in allowed)}.")
    return kind


def require_targets(targets: Iterable[Path], out: Path, also_read: Iterable[Path] = ()) -> None:
    """Refuse a file that must not or cannot be written. A long command calls this before its work."""
    from qoe_cli.data.files.formats.containers import is_data
    from qoe_cli.data.log.schema import is_study

    paths, names = _inputs(out)
    paths |= {printable(path.resolve()) for path in also_read}
    for target in targets:
        real = target.resolve()
        if real.exists() and not real.is_file():
            raise InputError(f"{target} is not an ordinary file, so nothing was written. Choose another --to.")
        if printable(real) in paths or (real.exists() and real.name.casefold() in names):
            raise InputError(f"{target} may be a run's own input, so nothing was written. Choose another --to.")
        is_among_inputs = (
            any(printable(folder) in paths for folder in real.parents) or real.parent.name.casefold() in names
        )
        if is_among_inputs and is_data(real.name) and not any(map(is_study, real.parents)):
            raise InputError(
                f"{target} is in the folder of a run's own input, and would be read as a participant's file. "
                "Nothing was written. Choose another --to."
            )
        try:
            tempfile.TemporaryFile(dir=next(folder for folder in real.parents if folder.exists())).close()
        except OSError as error:
            raise InputError(f"Cannot write {target}: {error.strerror}. Choose another --to.") from error


def _inputs(out: Path) -> tuple[set[str], set[str]]:
    """The paths that any run in `out` read; and for rows that do not record those, the names that were typed."""
    from qoe_cli.results import store

    try:
        rows = store.read_rows(out, warn=lambda fault: None)
    except InputError:
        return set(), set()
    folder = out.parent.parent if out.is_file() else out
    recorded = {each for row in rows for each in row["inputs"] or []}
    configs = [json.loads(row["config"]) for row in rows if row["inputs"] is None]
    typed = {config[key] for config in configs for key in INPUT_PATHS if config.get(key)}
    paths = {printable((folder.resolve() / each).resolve()) for each in recorded}
    return paths, {user_path(each).resolve().name.casefold() for each in typed}


def _back_up(path: Path, reason: str) -> None:
    names = (f"{path.name}.bak" if number == 1 else f"{path.name}.{number}.bak" for number in count(1))
    backup = next(path.with_name(name) for name in names if not path.with_name(name).exists())
    path.rename(backup)
    print(f"Warning: {reason}, so the old file is kept as {backup}", file=sys.stderr)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _receipt(digest: str) -> Path:
    """A file in the cache, which says that qoe once wrote these very bytes. It is empty unless they must be kept."""
    return cache_folder() / "receipts" / digest[:32]

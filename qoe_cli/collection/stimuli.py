"""What is shown for each item: its name, or a picture, a sound or a video."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from qoe_cli.data.files.names.items import Item
from qoe_cli.data.files.names.spelling import plain_name
from qoe_cli.support.errors import InputError, counted, listing

# Those that every current browser has.
MEDIA_TYPES = {
    **{f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    **{".jpg": "image/jpeg", ".svg": "image/svg+xml"},
    **{".mp3": "audio/mpeg", ".m4a": "audio/mp4", ".wav": "audio/wav", ".ogg": "audio/ogg", ".flac": "audio/flac"},
    **{".mp4": "video/mp4", ".m4v": "video/mp4", ".webm": "video/webm"},
}
OTHER_MEDIA = (".tif", ".tiff", ".heic", ".avi", ".mov", ".aiff")
FILE_HEADINGS = ("sound", "audio", "video", "picture", "stimulus", "file", "filename", "path")


class Stimulus(NamedTuple):
    path: Path
    media_type: str
    digest: str

    def is_unchanged(self) -> bool:
        """Since the study started."""
        try:
            return _digest(self.path) == self.digest
        except OSError:
            return False


def stimuli_of(items: list[Item], item_file: Path) -> dict[str, Stimulus]:
    """By name, for the items that have a file."""
    paths = {item.name: path for item in items if (path := _path(item, item_file.parent))}
    if paths and (lacking := [item.name for item in items if item.name not in paths]):
        raise InputError(f"{item_file}: some items have a file to show, and these have none: {listing(lacking)}.")
    if missing := [path for path in paths.values() if not path.is_file()]:
        raise InputError(f"{item_file} names {counted(len(missing), 'missing file')}: {listing(missing)}.")
    if unknown := [path for path in paths.values() if path.suffix.lower() not in MEDIA_TYPES]:
        raise InputError(f"Not every browser can show {listing(unknown, 3)}. Use {listing(MEDIA_TYPES, 20)}.")
    # WebM and MP4 may hold either.
    are_sounds = any(plain_name(title) in ("sound", "audio") for title, _ in items[0].others)
    return {name: _checked(path, are_sounds) for name, path in paths.items()}


def _path(item: Item, folder: Path) -> Path | None:
    if item.image:
        return Path(item.image)
    cells = [cell for title, cell in item.others if plain_name(title) in FILE_HEADINGS] + [item.name]
    files = [cell for cell in cells if Path(cell).suffix.lower() in (*MEDIA_TYPES, *OTHER_MEDIA)]
    return folder / files[0].replace("\\", "/") if files else None


def _checked(path: Path, is_sound: bool) -> Stimulus:
    from PIL import Image

    media_type = MEDIA_TYPES[path.suffix.lower()].replace("video", "audio" if is_sound else "video")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    if media_type.startswith("image") and "svg" not in media_type:
        try:
            with Image.open(path) as image:
                image.load()
        except (OSError, ValueError, Image.DecompressionBombError) as error:
            raise InputError(f"{path} is damaged, or is no picture.") from error
    return Stimulus(path.resolve(), media_type, _digest(path.resolve()))


def _digest(path: Path) -> str:
    found = path.stat()
    return _digest_of_version(path, (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))


@cache
def _digest_of_version(path: Path, _version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

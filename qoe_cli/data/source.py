"""The judgments that a run reads: loaded and checked once, for all the runs that share them."""

import hashlib
import io
import json
import threading
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from qoe_cli.data import checks
from qoe_cli.data.exclusion import without_participants
from qoe_cli.data.fixed import FixedMap, on_map
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.sets.base import Dataset
from qoe_cli.data.splits import sample
from qoe_cli.errors import counted, listing

THUMBNAIL_PIXELS = 96
SOURCES_KEPT = 4

_kept: dict[str, "Source"] = {}
_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Source:
    """Checked judgments, with what every run of them says about the data."""

    data: Judgments
    digest: str  # of the data before any sample was drawn

    def data_hash(self, needs_levels: bool, uses_groups: bool, uses_sides: bool) -> str:
        """What the first release did not read counts only in a run that uses it, so old commands keep their ids."""
        data = self.data
        levels, sides = data.levels if needs_levels else None, data.sides if uses_sides else None
        has_groups = data.group is not None and uses_groups
        if not (levels or has_groups or sides is not None):
            return self.digest
        digest = hashlib.sha256(json.dumps([self.digest, levels, data.groups]).encode())
        for column in (data.group, sides):
            digest.update(b"" if column is None else column.tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def description(self) -> list[str]:
        return checks.describe(self.data)

    @cached_property
    def warnings(self) -> list[str]:
        images = self.data.images or []
        unread = [path for path, png in zip(images, self.thumbnails.png, strict=True) if path and not png]
        missing = [f"Could not read {counted(len(unread), 'image')}: {listing(unread, 3)}."] if unread else []
        return checks.warnings(self.data) + missing

    @cached_property
    def thumbnails(self) -> pd.DataFrame:
        """They are stored with the run, so that a report needs no other file."""
        pngs = pd.Series([_thumbnail(path) if path else b"" for path in self.data.images or []], dtype=object)
        return pd.DataFrame({"item": self.data.items[: len(pngs)], "png": pngs})


def checked(data: Judgments, fixed: FixedMap | None = None) -> Source:
    data = on_map(data, fixed) if fixed else data
    checks.require_fittable(data)
    return Source(data, data.digest)


def read(dataset: Dataset, seed: int, own_split: bool, fixed: FixedMap | None = None) -> Source:
    dataset = dataset.seeded(seed)
    key = repr([replace(dataset, sample=None), own_split and dataset.test_rows_apart, fixed and fixed.run_id])
    with _loading:
        if key not in _kept:
            data = dataset.load()
            if dataset.test_rows_apart and not own_split:
                data = data.take(~data.is_test).without_absent_participants()
            _kept[key] = checked(without_participants(data, dataset.exclude, dataset.min_catch), fixed)
            for old in list(_kept)[: -1 if len(data) > 1_000_000 else -SOURCES_KEPT]:
                del _kept[old]
        source = _kept[key]
    return sampled(source, dataset.sample, seed)


def sampled(source: Source, size: int | None, seed: int) -> Source:
    return Source(sample(source.data, size, seed), source.digest) if size else source


def forget() -> None:
    """Files may change between sweeps."""
    _kept.clear()


def _thumbnail(path: str) -> bytes:
    from PIL import Image, ImageOps

    png = io.BytesIO()
    try:
        with Image.open(path) as image:
            ImageOps.contain(ImageOps.exif_transpose(image).convert("RGBA"), (THUMBNAIL_PIXELS,) * 2).save(png, "PNG")
    except (OSError, ValueError, Image.DecompressionBombError):
        return b""
    return png.getvalue()

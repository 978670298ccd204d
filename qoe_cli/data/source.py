"""The judgments that a run reads: loaded and checked once, for all the runs that share them."""

import hashlib
import io
import json
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.data import checks, design
from qoe_cli.data.exclusion import without_participants
from qoe_cli.data.features import Features, with_features
from qoe_cli.data.fixed import FixedMap, on_map
from qoe_cli.data.held import Held
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.people_file import read_people, with_people, with_reference
from qoe_cli.data.sets.base import Dataset
from qoe_cli.data.splits import sample
from qoe_cli.support.errors import counted, listing
from qoe_cli.support.paths import user_path

THUMBNAIL_PIXELS = 96
SOURCES_KEPT = 4
NO_PICTURES = (".mp3", ".m4a", ".wav", ".ogg", ".flac", ".mp4", ".m4v", ".webm", ".svg")

_kept: dict[str, "Source"] = {}
_loading = threading.Lock()


@dataclass(frozen=True, eq=False)
class Source:
    """Checked judgments, with what every run of them says about the data."""

    data: Judgments
    digest: str  # of the data before any sample was drawn

    def data_hash(self, needs_levels: bool, uses_groups: bool, uses_sides: bool) -> str:
        """Levels, groups and sides count only in a run that uses them. Stored runs are checked against this."""
        data, digest = self.data, self.digest
        levels, sides = data.levels if needs_levels else None, data.sides if uses_sides else None
        if levels or (data.group is not None and uses_groups) or sides is not None:
            columns = [b"" if column is None else column.tobytes() for column in (data.group, sides)]
            digest = _hashed(json.dumps([digest, levels, data.groups]).encode(), *columns)
        return _hashed(digest.encode(), self._of_features.encode()) if self._of_features else digest

    @cached_property
    def _of_features(self) -> str:
        tables = [table for table in (self.data.features, self.data.predictors, self._traits) if table is not None]
        return "".join(_hashed(*map(_as_bytes, table.items())) for table in tables)

    @property
    def _traits(self) -> pd.DataFrame | None:
        return None if self.data.traits is None else self.data.traits.reindex(self.data.subjects)

    @cached_property
    def description(self) -> list[str]:
        return checks.describe(self.data)

    @cached_property
    def warnings(self) -> list[str]:
        images = self.data.images or []
        unread = [
            path
            for path, png in zip(images, self.thumbnails.png, strict=True)
            if path and not (png or path.lower().endswith(NO_PICTURES))
        ]
        missing = [f"Could not read {counted(len(unread), 'image')}: {listing(unread, 3)}."] if unread else []
        return checks.warnings(self.data) + missing

    @cached_property
    def thumbnails(self) -> pd.DataFrame:
        """They are stored with the run, so that a report needs no other file."""
        pngs = pd.Series([_thumbnail(path) if path else b"" for path in self.data.images or []], dtype=object)
        return pd.DataFrame({"item": self.data.items[: len(pngs)], "png": pngs})


def checked(data: Judgments, fixed: FixedMap | None = None, features: Features | None = None) -> Source:
    data = on_map(data, fixed) if fixed else data
    data = with_features(data, features) if features else data
    checks.require_fittable(data)
    data = design.with_levels_from_names(data)
    return Source(data, data.digest)


def read(
    dataset: Dataset, seed: int, own_split: bool, fixed: FixedMap | None = None, fits_features: bool = False
) -> Source:
    dataset = dataset.seeded(seed)
    rows = own_split and dataset.test_rows_apart
    key = repr([replace(dataset, sample=None), rows, fixed and fixed.run_id, fits_features])
    with _loading:
        if key not in _kept:
            data = dataset.load()
            if dataset.test_rows_apart and not own_split:
                data = data.take(~data.is_test).without_absent_participants()
            data = replace(data, listed=data.listed or data.items) if dataset.has_order else data
            features = Features.of(dataset, fits_features)
            _kept[key] = checked(_with_its_people(data, dataset), fixed, features)
            for old in list(_kept)[: -1 if len(data) > 1_000_000 else -SOURCES_KEPT]:
                del _kept[old]
        source = _kept[key]
    return sampled(source, dataset.sample, seed)


def sampled(source: Source, size: int | None, seed: int) -> Source:
    return Source(sample(source.data, size, seed), source.digest) if size else source


def forget() -> None:
    """Files may change between sweeps."""
    with _loading:
        _kept.clear()


def _with_its_people(data: Judgments, dataset: Dataset) -> Judgments:
    data, given = without_participants(data, dataset.exclude, dataset.min_catch), dataset.people_file
    people = given.content if isinstance(given, Held) else user_path(given) if given else data.questionnaire
    if people is not None:
        data = with_people(data, read_people(people, getattr(dataset, "encoding", None)))
    return with_reference(data, dataset.reference)


def _hashed(*parts: bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]


def _as_bytes(column: tuple[Any, pd.Series]) -> bytes:
    title, values = column
    if values.dtype.kind == "f":
        return json.dumps(title).encode() + values.to_numpy(float, na_value=np.inf).tobytes()
    return json.dumps([title, *values.fillna("")]).encode()


def _thumbnail(path: str) -> bytes:
    from PIL import Image, ImageOps

    png = io.BytesIO()
    try:
        with Image.open(path) as image:
            ImageOps.contain(ImageOps.exif_transpose(image).convert("RGBA"), (THUMBNAIL_PIXELS,) * 2).save(png, "PNG")
    except (OSError, ValueError, Image.DecompressionBombError):
        return b""
    return png.getvalue()

"""What the data sets share."""

import hashlib
import json
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, ClassVar
from zipfile import BadZipFile

import numpy as np

from qoe_cli.data.download import Entry, fetch, missing, registry
from qoe_cli.data.judgments import PER_COMPARISON, Judgments, Notice
from qoe_cli.options import Count, Rule, Seed
from qoe_cli.support.atomic import replacing
from qoe_cli.support.paths import cache_folder, data_folder
from qoe_cli.version import __version__

CACHE_FORMAT = 3
Accuracy = Annotated[float, Rule("a share from 0 to 1", lambda value: 0 <= value <= 1)]


@dataclass(frozen=True)
class Dataset(ABC):
    """A source of judgments. Only `load` has to be written."""

    sample: Count | None  # draw this many votes before the split
    exclude: list | None = field(default=None, kw_only=True)  # participants to leave out
    min_catch: Accuracy | None = field(default=None, kw_only=True)  # and the least accuracy on catch trials

    features: str | None = field(default=None, kw_only=True)  # a file with the items' features

    people_file: str | None = field(default=None, kw_only=True)  # and one with the participants' groups and traits
    reference: str | int | None = field(default=None, kw_only=True)  # the group that the others are set against

    # For `qoe datasets` and the methods paragraph.
    size: ClassVar[str]
    credit: ClassVar[str]
    # Whether the data's own test rows are another sample, which only split.by=given uses.
    test_rows_apart: ClassVar[bool] = False
    # Whether its items are in a documented order, which an array of features may follow.
    has_order: ClassVar[bool] = True
    # Whether its default loss keeps distances in proportion, in place of the papers' t-STE.
    keeps_proportions: ClassVar[bool] = False

    @abstractmethod
    def load(self) -> Judgments: ...

    def seeded(self, seed: int) -> "Dataset":
        """The data set that a run with this seed reads."""
        return self

    def availability(self) -> str:
        return "generated"


@dataclass(frozen=True)
class Generated(Dataset):
    """Simulated judgments, drawn anew for each seed of a run unless they have a seed of their own."""

    seed: Seed | None

    def seeded(self, seed: int) -> Dataset:
        return self if self.seed is not None else replace(self, seed=seed)


class Published(Dataset):
    """Other people's files, from the registry."""

    files: ClassVar[tuple[str, ...]]  # names in the registry, or their beginnings

    @abstractmethod
    def parse(self, folder: Path) -> Judgments: ...

    def entries(self) -> list[Entry]:
        return [entry for name, entry in registry().items() if name.startswith(self.files)]

    def availability(self) -> str:
        return "not downloaded" if missing(self.entries()) else "present"

    def load(self) -> Judgments:
        fetch(self.entries())
        key = hashlib.sha256(repr([__version__, CACHE_FORMAT, self.entries()]).encode()).hexdigest()[:16]
        cached = cache_folder() / "parsed" / f"{key}.npz"
        # The cache only saves time, so one that is missing, damaged or read-only is no error.
        with suppress(OSError, ValueError, EOFError, BadZipFile):
            return _read(cached)
        data = self.parse(data_folder())
        with suppress(OSError):
            # The sets of values are small, and are read as fast as a cache would be.
            if not data.blocks:
                _write(data, cached)
        return data


def _write(data: Judgments, path: Path) -> None:
    described = {name: getattr(data, name) for name in ("items", "task", "subjects", "labels", "levels", "conduct")}
    described["notes"] = [(note, isinstance(note, Notice)) for note in data.notes]
    arrays = {name: getattr(data, name) for name in (*PER_COMPARISON, "sides") if getattr(data, name) is not None}
    with replacing(path) as file:
        np.savez(file, text=json.dumps(described), **arrays)


def _read(path: Path) -> Judgments:
    with np.load(path) as arrays:
        described = json.loads(arrays["text"].item())
        described["notes"] = tuple(Notice(note) if is_notice else note for note, is_notice in described["notes"])
        return Judgments(**described, **{name: arrays[name] for name in arrays if name != "text"})

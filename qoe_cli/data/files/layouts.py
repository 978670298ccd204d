"""Which column plays which role. The layouts themselves are data, in layouts.yaml."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from qoe_cli.errors import InputError, listing, suggestion

# The roles that make up each kind of question.
TASKS = (
    "anchor near far",
    "anchor a b answer",
    "anchor a b c answer",
    "anchor a b c d answer",
    "anchor a b votes_a votes_b",
    "anchor shown answer",
    "anchor shown selected",
    "anchor shown ranked",
    "a b odd",
    "a b c odd",
    "a b central",
    "a b c central",
    "near_a near_b far_a far_b",
    "a b c d answer",
)
LIST_ROLES = ("shown", "selected", "ranked")
EXTRA_ROLES = (
    "subject",
    "trial",
    "votes",
    "split",
    "catch",
    "loser",
    "is_ranked",
    "anchor_name",
    "a_name",
    "b_name",
)
IGNORED = "_"

Positions = dict[str, list[int]]


@dataclass(frozen=True)
class Layout:
    """One way in which files name or order their columns. layouts.yaml explains the fields."""

    name: str
    columns: dict[str, Any] = field(default_factory=dict)
    optional: dict[str, Any] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    answer: str | None = None
    first_id: int | None = None
    stale_answers: bool = False
    means: str = ""

    def match(self, header: list[str]) -> Positions | None:
        """Where each role is in this header, if all that are needed are there."""
        found = {role: self.find(role, names, header) for role, names in self.columns.items()}
        if not found or not all(found.values()):
            return None
        taken = {position for positions in found.values() for position in positions}
        for role, names in [*_presets()["everywhere"].items(), *self.optional.items()]:
            if role not in found and (positions := self.find(role, names, header)) and positions[0] not in taken:
                found[role] = positions
        return found

    def find(self, role: str, names: Any, header: list[str]) -> list[int]:
        """A preset lists alternatives for one role; a user lists the several columns of one role."""
        hits = [_positions(str(name), header) for name in (names if isinstance(names, list) else [names])]
        if self.name == "dataset.columns":
            return [position for positions in hits for position in positions] if all(hits) else []
        # Two columns that could each be a part of the question are both returned, to be refused.
        if role in self.columns and role not in LIST_ROLES:
            return [position for positions in hits for position in positions]
        return next(filter(None, hits), [])

    def by_order(self) -> Positions:
        roles = [role for role in self.order if role != IGNORED]
        return {role: [place for place, each in enumerate(self.order) if each == role] for role in roles}


@cache
def presets() -> dict[str, Layout]:
    return {name: Layout(name, **values) for name, values in _presets()["layouts"].items()}


def typed_layout(name: str | None, columns: dict | list | None) -> Layout | None:
    """The layout that `dataset.layout` or `dataset.columns` asks for."""
    if name is not None and name not in presets():
        raise InputError(f"Unknown dataset.layout={name}. {suggestion(name, presets())}")
    if not columns:
        return presets()[name] if name else None
    if name is not None:
        raise InputError("dataset.layout and dataset.columns both say what the columns mean. Give one.")

    roles = {str(role) for role in columns} - {IGNORED}
    known = [*dict.fromkeys(" ".join(TASKS).split()), *EXTRA_ROLES]
    for role in sorted(roles - set(known)):
        raise InputError(f"dataset.columns: {role} is not a role; write role:column. {suggestion(role, known)}")
    if isinstance(columns, list):
        for role in sorted(role for role in roles - set(LIST_ROLES) if columns.count(role) > 1):
            raise InputError(f"dataset.columns: {role} is there twice. Only {listing(LIST_ROLES)} can be.")
        _require_task(roles)
        return Layout("dataset.columns", order=columns)
    if roles - set(EXTRA_ROLES):
        _require_task(roles)
    return Layout("dataset.columns", columns=columns)


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _require_task(roles: set[str]) -> None:
    if roles - set(EXTRA_ROLES) not in [set(task.split()) for task in TASKS]:
        tasks = "".join(f"\n  {task.replace(' ', ', ')}" for task in TASKS)
        raise InputError(f"dataset.columns: these roles make no question. Give one of these sets:{tasks}")


def _positions(name: str, header: list[str]) -> list[int]:
    pattern = re.escape(plain_name(name) or name) + (r"\d+" if name.endswith("#") and name not in header else "")
    found = [place for place, cell in enumerate(header) if re.fullmatch(pattern, plain_name(cell) or cell)]
    if name.endswith("#"):
        return sorted(found, key=lambda place: (len(header[place]), header[place]))
    return [place for place in found if header[place] == name] or found


@cache
def _presets() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_name("layouts.yaml").read_bytes()))

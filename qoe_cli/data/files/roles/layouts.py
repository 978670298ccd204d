"""Which column plays which role. The layouts themselves are data, in layouts.yaml."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from qoe_cli.data.files.names.spelling import plain_name
from qoe_cli.data.files.shape.header import positions_of
from qoe_cli.support.errors import InputError, listing, suggestion

# The roles that make up each kind of question.
TASKS = (
    "anchor near far",
    "anchor a b answer",
    "anchor a b c answer",
    "anchor a b c d answer",
    "anchor a b votes_a votes_b",
    "anchor a b votes_a total",
    "anchor a b votes_b total",
    "anchor a b signed_votes",
    "anchor shown answer",
    "anchor shown selected",
    "anchor shown ranked",
    "a b odd",
    "a b c odd",
    "a b c votes_a votes_b votes_c",
    "shown odd",
    "shown central",
    "a b central",
    "a b c central",
    "near_a near_b far_a far_b",
    "a b c d answer",
    "item1 item2 value",
    "item1 item2",
    "item pile",
    "item x y",
)
LIST_ROLES = ("shown", "selected", "ranked")
# These may have a column for each person.
OF_A_PERSON = ("value", "pile", "x", "y")
SEVERAL = (*LIST_ROLES, *OF_A_PERSON)
EXTRA_ROLES = (
    "subject",
    "trial",
    "votes",
    "split",
    "asked_after",
    "catch",
    "kind",
    "status",
    "group",
    "rt",
    "side",
    "loser",
    "is_ranked",
    "anchor_name",
    "a_name",
    "b_name",
)
IGNORED, AND_SO_ON = "_", "..."
TYPED = "dataset.columns"

Positions = dict[str, list[int]]


@dataclass(frozen=True)
class Layout:
    """One way in which files name or order their columns. layouts.yaml explains the fields."""

    name: str
    columns: dict[str, Any] = field(default_factory=dict)
    optional: dict[str, Any] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)
    answer: str | None = None
    high_means_alike: bool | None = None
    first_id: int | None = None
    stale_answers: bool = False
    has_prompts: bool = False
    means: str = ""
    signature: list[str] = field(default_factory=list)
    unless: list[str] = field(default_factory=list)
    takes_first: bool = False
    priority: int = 0
    needs_values: str | None = None
    if_missing: dict[str, str] = field(default_factory=dict)

    @property
    def is_typed(self) -> bool:
        return self.name == TYPED

    def match(self, header: list[str]) -> Positions | None:
        """Where each role is in this header, if all that are needed are there."""
        found = {role: self.find(role, names, header) for role, names in self.columns.items()}
        if (
            not self.columns
            or not all(found.values())
            or not all(positions_of(name, header) for name in self.signature)
            or any(positions_of(name, header) for name in self.unless)
        ):
            return None
        # Further columns with a usual name for the answer. Their content decides, once all the files are read.
        for role in {"value", "pile"} & {
            role for role, places in found.items() if len(places) == 1 and self.takes_first
        }:
            others = {hits[0] for hits in _hits(self.columns[role], header) if len(hits) == 1} - {*found[role]}
            found |= {f"rival {plain_name(header[place])}": [place] for place in sorted(others)}
        taken = {position for positions in found.values() for position in positions}
        for role, names in [
            *(self.optional.items() if self.takes_first else ()),
            *_presets()["everywhere"].items(),
            *self.optional.items(),
        ]:
            positions = next(filter(None, _hits(names, header)), [])
            if role not in self.columns and role not in found and positions and positions[0] not in taken:
                found[role] = positions
        return found

    def find(self, role: str, names: Any, header: list[str]) -> list[int]:
        """A preset lists alternatives for one role; a user lists the several columns of one role."""
        hits = _hits(names, header)
        if self.is_typed and not all(hits):
            return []
        if self.takes_first or (role in SEVERAL and not self.is_typed):
            return next(filter(None, hits), [])
        # Two columns that could each be a part of the question are both returned, to be refused.
        return [position for positions in hits for position in positions]

    def in_order(self, width: int) -> list[str]:
        """Each column's role. A final ... repeats the roles of one person to the end of the row."""
        if self.order[-1] != AND_SO_ON:
            return self.order
        own = [role for role in self.order if role in OF_A_PERSON]
        return self.order[:-1] + own * ((width + 1 - len(self.order)) // max(len(own), 1))


@cache
def presets() -> dict[str, Layout]:
    return {name: Layout(name, **values) for name, values in _presets()["layouts"].items()}


def typed_layout(name: str | None, columns: dict | list | None) -> Layout | None:
    """The layout that `dataset.layout` or `dataset.columns` asks for. The latter may only add `extra_columns`."""
    if name is not None and name not in presets():
        raise InputError(f"Unknown dataset.layout={name}. {suggestion(name, presets())}")
    order = [str(role).lower() for role in columns or []]
    known = [*dict.fromkeys(" ".join(TASKS).split()), *EXTRA_ROLES]
    for role in sorted(set(order) - {*known, IGNORED, AND_SO_ON}):
        raise InputError(f"dataset.columns: {role} is not a role; write role:column. {suggestion(role, known)}")
    roles = set(order) - {*EXTRA_ROLES, IGNORED, AND_SO_ON}
    if not (roles or (order and isinstance(columns, list))):
        return presets()[name] if name else None
    if name is not None:
        raise InputError("dataset.layout and dataset.columns both say what the columns mean. Give one.")
    if isinstance(columns, dict):
        named = {role: names for role, names in zip(order, columns.values(), strict=True) if names != IGNORED}
        _require_task(roles & set(named))
        return Layout(TYPED, columns={role: names for role, names in named.items() if role in roles})
    for role in sorted(role for role in set(order) - {*SEVERAL, IGNORED} if order.count(role) > 1):
        raise InputError(f"dataset.columns: {role} is there twice. Only {listing(SEVERAL)} can be.")
    _require_task(roles)
    return Layout(TYPED, order=order)


def extra_columns(columns: dict | list | None) -> dict[str, str]:
    """The columns that were typed for roles beside the question. They go with any layout."""
    named = columns.items() if isinstance(columns, dict) else ()
    return {str(role).lower(): str(name) for role, name in named if str(role).lower() in EXTRA_ROLES}


def _require_task(roles: set[str]) -> None:
    if roles not in [set(task.split()) for task in TASKS]:
        tasks = "".join(f"\n  {task.replace(' ', ', ')}" for task in TASKS)
        raise InputError(f"dataset.columns: these roles make no question. Give one of these sets:{tasks}")


def usual_names(*roles: str) -> list[str]:
    """Of these columns beside the question, or of any."""
    by_role = _presets()["everywhere"]
    return [plain_name(name) for role in roles or by_role for name in by_role[role]]


def _hits(names: Any, header: list[str]) -> list[list[int]]:
    return [positions_of(str(name), header) for name in (names if isinstance(names, list) else [names])]


@cache
def _presets() -> dict[str, Any]:
    return dict(yaml.safe_load(Path(__file__).with_name("layouts.yaml").read_bytes()))

"""The user's say in how a file is read. docs/own-data.md explains each option."""

import codecs
from dataclasses import dataclass
from typing import Literal

from qoe_cli.options import Count
from qoe_cli.support.errors import InputError

Coding = Literal["item", "position0", "position1", "true_first", "true_second", "column", "low_first", "high_first"]


@dataclass(frozen=True)
class Reading:
    """The `dataset.*` keys of a user's own file."""

    layout: str | None = None
    columns: dict | list | None = None
    answer: Coding | list | None = None
    chosen: Literal["near", "far"] | None = None  # whether the answer is the more alike or the more different
    values: Literal["similarity", "dissimilarity", "confusion"] | None = None
    missing: list | None = None
    component: Count | None = None
    swapped: list | None = None
    where: dict | None = None
    design: str | None = None
    design_key: str | None = None
    design_columns: list | None = None
    variable: str | list | None = None
    item_file: str | None = None
    people_file: str | None = None
    item_variable: str | None = None
    first_id: Literal[0, 1] | None = None
    encoding: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError as error:
            raise InputError(
                f"dataset.encoding={self.encoding} is no text encoding. Examples are cp1251, shift_jis and latin-1."
            ) from error

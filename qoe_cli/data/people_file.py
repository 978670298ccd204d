"""What is known of the participants besides their answers: their groups, their traits, and the reference group."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import advice
from qoe_cli.data.checks import loosely
from qoe_cli.data.files.blame import naming
from qoe_cli.data.files.formats.containers import read_single
from qoe_cli.data.files.formats.grid import from_frame
from qoe_cli.data.files.formats.memory import as_frame
from qoe_cli.data.files.names.matching import counterparts
from qoe_cli.data.files.names.spelling import MISSING, one_spelling_each, plain_name, tidy_ids
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.features import typed_features
from qoe_cli.data.files.shape.header import below_title, under_header
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, counted, listing, suggestion

ID_HEADINGS = ("participant", "participantid", "subject", "subjectid", "observer", "rater", "person", "id", "name")
# What qoe export writes of a study's people besides their questionnaire, and a table's row numbers.
NO_TRAITS = ("answers", "finished_at", "")
# A slope needs this many people more than there are slopes and groups.
FEWEST_SPARE_PEOPLE = 3


def read_people(source: Any, encoding: str | None) -> pd.DataFrame:
    """`source` is a path or a table. Its cells as text, indexed by participant."""
    grid = read_single(source, Reading(encoding=encoding)) if isinstance(source, Path) else None
    with naming(str(source) if grid else "dataset.people_file"):
        if grid is None:
            frame = as_frame(source, "table")
            grid = from_frame(frame.reset_index() if frame.index.name else frame)
        if len(grid.cells) < 2:
            raise InputError("it needs a header, and then a row for each participant.")
        cells = under_header(grid, below_title(grid))
        headings = list(map(plain_name, cells.columns))
        if (place := next((headings.index(each) for each in ID_HEADINGS if each in headings), None)) is None:
            raise InputError(f"it has no column participant. Its columns are {listing(cells.columns)}.")
        ids = cells.iloc[:, place].map(tidy_ids(set(cells.iloc[:, place])))
        if (ids == "").all():
            raise InputError(f"its column {cells.columns[place]} is empty.")
        table = cells.iloc[:, np.arange(cells.shape[1]) != place].set_axis(ids)[(ids != "").to_numpy()]
        table = table.loc[:, [title not in NO_TRAITS and not title.startswith("link_") for title in table]]
        table = table[~pd.DataFrame(table.to_numpy()).assign(id=table.index).duplicated().to_numpy()]
        if table.index.has_duplicates:
            twice = listing(table.index[table.index.duplicated()].unique())
            raise InputError(f"it has several different rows for {twice}. Give each participant one row.")
        return table


def with_people(data: Judgments, table: pd.DataFrame) -> Judgments:
    if not data.subjects:
        raise InputError("dataset.people_file needs data that names its participants.")
    # Nobody who has not answered yet, or who is excluded, may set the reference or the kind of a column.
    names = counterparts(data.subjects, list(table.index))
    if not any(names):
        raise InputError(
            f"dataset.people_file names none of the participants. It has {listing(table.index, 3)}, and the answers "
            f"have {listing(data.subjects, 3)}."
        )
    table = table[table.index.isin(names)].rename(index=dict(zip(names, data.subjects, strict=True)))
    table = table.rename(columns=lambda title: "group" if plain_name(title) == "group" else title)
    if list(table).count("group") > 1:
        raise InputError("dataset.people_file has two columns called group. Rename one, and it becomes a trait.")
    notes, warnings = list[str](), list[str]()
    if missing := [name for name in data.subjects if name not in table.index]:
        warnings.append(
            f"These participants are not in dataset.people_file, so it says nothing of them: {listing(missing, 40)}."
        )
    if "group" in table and not data.groups:
        data, table = _with_groups(data, table.group), table.drop(columns="group")
        if without := [
            name
            for name in data.members().pipe(lambda each: each[each.group.isna()]).participant
            if name not in missing
        ]:
            notes.append(f"These participants have no group, so they are left out of the groups: {listing(without)}.")
    elif "group" in table and _has_same_groups(data, table.group):
        table = table.drop(columns="group")
    elif "group" in table:
        notes.append("The answers have groups of their own, so the group in dataset.people_file counts as a trait.")
    traits, more = _traits(data, table)
    return replace(
        data,
        traits=traits if traits.shape[1] else None,
        notes=(*data.notes, *map(Notice, notes + more)),
        warnings=(*data.warnings, *warnings),
    )


def with_reference(data: Judgments, typed: str | int | None) -> Judgments:
    """By default it is the first group in the file."""
    if typed is None:
        first = [] if data.group is None else [data.groups[each] for each in pd.unique(data.group) if each >= 0]
        return replace(data, reference=data.reference if data.reference in first else next(iter(first), None))
    found = [name for name in data.groups if loosely(name) == loosely(str(typed))]
    if not found or data.groups.index(found[0]) not in data.group:  # type: ignore[operator]
        hint = suggestion(str(typed), data.groups) if data.groups and not found else "No participant is in that group."
        raise InputError(f"{advice('dataset.reference', typed)}: there is no such group. {hint}")
    return replace(data, reference=found[0])


def _with_groups(data: Judgments, texts: pd.Series) -> Judgments:
    own = one_spelling_each(texts.map(tidy_ids(set(texts))))[~texts.isin(MISSING)]
    limits.enforce(own.nunique(), limits.GROUPS, "groups in dataset.people_file")
    if own.empty:
        return data
    names = sorted(own.unique())
    group = pd.Index(names).get_indexer(own.reindex(data.subjects)).astype(np.int32)
    return replace(data, groups=names, group=group[data.subject], reference=own.iloc[0])


def _has_same_groups(data: Judgments, texts: pd.Series) -> bool:
    members = data.members().dropna().query("participant in @texts.index")
    return bool((members.group.map(loosely).to_numpy() == texts[members.participant].map(loosely).to_numpy()).all())


def _traits(data: Judgments, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Numbers, with NaN for gaps. A category is 1 or 0, against the first one of its column."""
    typed, notes = typed_features(table, "traits")
    columns = {}
    for title, column in typed.items():
        if column.dtype.kind == "f":
            columns[title] = column
        else:
            others = column.dropna().unique()[1:]
            columns |= {f"{title} = {each}": (column == each).astype(float).where(column.notna()) for each in others}
    traits, kept = pd.DataFrame(columns, table.index), list[str]()
    membership = pd.DataFrame(data.membership()).groupby(np.arange(data.n_members) // data.groups_per_person).max()
    known = np.column_stack([np.ones(len(table)), membership.set_axis(data.subjects).loc[table.index]])
    for title, column in traits.items():
        wider = np.column_stack([known, ((column - column.mean()) / column.std()).fillna(0)])
        if np.linalg.matrix_rank(known) < np.linalg.matrix_rank(wider) <= len(table) - FEWEST_SPARE_PEOPLE:
            known, kept = wider, [*kept, str(title)]
    if left := [title for title in traits if title not in kept]:
        notes.append(
            f"Did not use {listing(map(repr, left))} as traits: among {counted(len(table), 'participant')}, they "
            "cannot be told apart from the groups and the other traits."
        )
    if gaps := [title for title in kept if traits[title].isna().any()]:
        notes.append(f"Took the mean where a participant has no value of {listing(map(repr, gaps))}.")
    return traits[kept], notes

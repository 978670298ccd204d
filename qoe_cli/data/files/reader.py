"""Files, or a table in memory, to judgments."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import pandas as pd

from qoe_cli.data.blocks.rows import joined
from qoe_cli.data.checks import unjoined_sets
from qoe_cli.data.files.blame import naming
from qoe_cli.data.files.direction import by_heading
from qoe_cli.data.files.formats.containers import contents
from qoe_cli.data.files.formats.endings import ending, is_delimited, read_grid
from qoe_cli.data.files.formats.grid import Grid, from_frame
from qoe_cli.data.files.formats.squares import BY_PERSON
from qoe_cli.data.files.names.items import Item, natural_order, read_item_file
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.features import typed_features
from qoe_cli.data.files.roles.layouts import typed_layout
from qoe_cli.data.files.roles.many_files import EmptyFiles, joined_files
from qoe_cli.data.files.roles.matrix_rows import as_table
from qoe_cli.data.files.roles.parts import Part, read_part
from qoe_cli.data.files.roles.table import Table, arrange, has_header
from qoe_cli.data.files.roles.values import holds_values
from qoe_cli.data.files.shape.joining import Design
from qoe_cli.data.files.shape.matrices import in_cells, refuse_too_many_items
from qoe_cli.data.files.shape.qualtrics import only_responses
from qoe_cli.data.files.shape.reshape import kept_where, repeated_along_rows
from qoe_cli.data.files.shape.unpacking import unpacked
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.data.log import reading as answer_log
from qoe_cli.data.log import schema
from qoe_cli.support.errors import InputError, counted, listing
from qoe_cli.support.memory import release_freed_memory
from qoe_cli.support.paths import user_path


def read(paths: list[Path], reading: Reading) -> Judgments:
    typed_layout(reading.layout, reading.columns)
    for path in paths:
        if schema.is_study(folder := path.parent if path.name == schema.FILE else path):
            return _of_study(folder, reading)
    beside = [
        user_path(each).resolve()
        for each in (reading.item_file, reading.design, reading.people_file)
        if isinstance(each, str)
    ]
    files, others = contents(paths, apart_from=beside)
    several = list(map(str, reading.variable)) if isinstance(reading.variable, list) else []
    empty, grids = EmptyFiles(reading.skip_bad_rows, len(several or files)), {}
    if several and len(files) > 1:
        raise InputError("dataset.variable can list several participants only for a single file.")
    for name in list(files):
        raw = files.pop(name)
        with naming(name):
            refuse_too_many_items(raw if is_delimited(name) else b"")
        for variable in several:
            grids[f"{name}/{variable}{ending(name)}"] = read_grid(name, raw, replace(reading, variable=variable))
        with empty.passed_over(name):
            grids |= {} if several else {name: read_grid(name, raw, reading)}
        del raw
    release_freed_memory(sum(len(grid.cells) for grid in grids.values()))
    data = from_grids(grids, reading, empty)
    del grids
    release_freed_memory(len(data))
    if not others:
        return data
    passed_over = Notice(f"Passed over {counted(len(others), 'other file')}: {listing(others, 3)}.")
    return replace(data, notes=(*data.notes, passed_over))


def _of_study(folder: Path, reading: Reading) -> Judgments:
    """The log of qoe serve, and no other file of its folder."""
    with answer_log.reading(folder) as log:
        (task, table), *others = answer_log.answers(log).items()
        coding, listed = answer_log.latest_design(log, task)["coding"], answer_log.listed_items(log, folder)
        doubts, people = answer_log.doubts(log, folder), answer_log.people(log)
        groups = answer_log.latest_design(log)["settings"].get("groups") or []
    if table.empty:
        raise InputError(" ".join([f"The study in {folder} has no answers yet.", *doubts]))
    if others:
        raise InputError(
            f"The study in {folder} has answers to several tasks: {listing([task, *dict(others)])}. "
            f"qoe export {folder} --to answers.csv writes a file for each."
        )
    grids = {str(folder): from_frame(table.drop(columns="answered_at"))}
    data = from_grids(grids, replace(reading, answer=reading.answer or coding), listed=listed)
    reference = next((name for name in map(str, groups) if name in data.groups), None)
    questionnaire = people if set(people) - set(answer_log.OF_PEOPLE) else None
    return replace(data, warnings=(*doubts, *data.warnings), reference=reference, questionnaire=questionnaire)


def from_grids(
    grids: dict[str, Grid], reading: Reading, empty: EmptyFiles | None = None, listed: list[Item] | None = None
) -> Judgments:
    """For `dataset.component`, they are read again with only that set's items, so that no other shapes its scale."""
    data = _with_items(grids, reading, empty, listed)
    if not reading.component:
        return data
    if reading.component > len(sets := unjoined_sets(data)):
        raise InputError(f"dataset.component={reading.component}: the items make only {counted(len(sets), 'set')}.")
    return _with_items(grids, reading, empty, listed, {data.items[item] for item in sets[reading.component - 1]})


def _with_items(
    grids: dict[str, Grid],
    reading: Reading,
    empty: EmptyFiles | None,
    listed: list[Item] | None,
    wanted: Collection[str] = (),
) -> Judgments:
    """Files of choices are one kind, and so are those of each layout and direction of values."""
    empty = empty or EmptyFiles(reading.skip_bad_rows, len(grids))
    shaped, notes = _one_row_per_trial({name: grid for name, grid in grids.items() if not grid.matrices}, reading)
    grids = {name: shaped.get(name, grid) for name, grid in grids.items() if grid.matrices or name in shaped}
    kinds: dict[object, dict[str, Table]] = defaultdict(dict)
    for name, grid in grids.items():
        with empty.passed_over(name), naming(name):
            table = _table(grid, reading, len(grids) == 1)
            direction = table.high_means_alike, by_heading(table.titles.get("value", ""))
            kinds[(table.layout.name, direction) if holds_values(table) else None][name] = table
    if not kinds:
        raise InputError(f"None of the files has a judgment: {listing(empty.names, 3)}.")
    listed, item_notes = (
        read_item_file(user_path(reading.item_file), reading.encoding) if reading.item_file else (listed or [], [])
    )

    parts = []
    for tables in kinds.values():
        sheet = joined_files(tables, grids, reading.skip_bad_rows, empty.n_files)
        sheet.notes = notes + sheet.notes + item_notes
        with naming(listing(tables, 3)) if len(kinds) > 1 else nullcontext():
            parts.append(read_part(sheet, tables, grids[next(iter(tables))], reading, listed, len(kinds) == 1, wanted))
    data = parts[0].data
    if len(parts) > 1:
        names = sorted({name for part in parts for name in part.data.items}, key=natural_order)
        data = joined([part.data for part in parts], names)
        data = replace(data, warnings=(*data.warnings, *_unshared_items([set(part.data.items) for part in parts])))
    skipped = f"Skipped {counted(len(empty.names), 'file')} without rows: {listing(empty.names, 3)}."
    data = replace(data, warnings=(*[skipped] * bool(empty.names), *data.warnings))
    listed = listed or list(map(Item, next(iter(grids.values())).names))
    return _described(data, parts, listed, warns_of_unasked=not wanted)


def _table(grid: Grid, reading: Reading, is_only_file: bool) -> Table:
    typed, matrices = typed_layout(reading.layout, reading.columns), grid.matrices
    if not (matrices or grid.layout or (typed and typed.order) or has_header(grid, reading)):
        matrices = in_cells(grid, bool(reading.values) or reading.layout in BY_PERSON, reading.layout)
        grid = grid if matrices else unpacked(grid)
    if matrices:
        first_id = grid.first_id or 0 if reading.first_id is None else reading.first_id
        return as_table(matrices, first_id, reading, is_only_file)
    table = arrange(grid, reading)
    return replace(table, notes=[*grid.notes, *table.notes])


def _one_row_per_trial(grids: dict[str, Grid], reading: Reading) -> tuple[dict[str, Grid], list[str]]:
    design, shaped = Design(user_path(reading.design), reading) if reading.design else None, {}
    for name, grid in grids.items():
        with naming(name):
            shaped[name] = design.joined(only_responses(grid)) if design else only_responses(grid)
            if isinstance(reading.columns, dict):
                shaped[name] = repeated_along_rows(shaped[name], reading.columns)
    notes = [note for grid in shaped.values() for note in grid.notes]
    if not (reading.where and shaped):
        return shaped, notes
    kept, note = kept_where(shaped, reading.where)
    return kept, [*notes, note]


def _unshared_items(kinds: list[set[str]]) -> list[str]:
    """Kinds are joined by their items' names, so a name that one of them lacks may be a slip."""
    for first, second in permutations(kinds, 2):
        if all(map(str.isdecimal, first)) and "0" in first and {str(int(name) + 1) for name in first} == second:
            raise InputError(
                "Some files number the items from 0, and others from 1. If a matrix without names counts from 1, "
                "add dataset.first_id=1"
            )
    if not (unshared := set.union(*kinds) - set.intersection(*kinds)):
        return []
    names = sorted(unshared, key=lambda name: (natural_order(name.casefold()), name))
    return [f"These names are not in every kind of file, so check their spelling: {listing(names, 12)}."]


def _described(data: Judgments, parts: list[Part], listed: list[Item], warns_of_unasked: bool) -> Judgments:
    """With what the list of items says of each."""
    by_name = {item.name: item for part in parts for item in part.items}
    items, features, notes = [by_name[name] for name in data.items], None, list[str]()
    own_levels = {item.name: level for part in parts for item, level in zip(part.items, part.levels, strict=True)}
    has_levels = any(item.level for item in items)
    if titles := [title for title, _ in items[0].others if title]:
        cells = [[cell for title, cell in item.others if title] for item in items]
        features, notes = typed_features(pd.DataFrame(cells, data.items, titles))
    unasked = sorted({item.name for item in listed} - set(by_name), key=natural_order)
    warnings = (
        [f"Listed but in no judgment, so given no coordinates: {listing(unasked)}."] * bool(unasked) * warns_of_unasked
    )
    return replace(
        data,
        labels=[item.label for item in items] if any(item.label for item in items) else None,
        images=[item.image for item in items] if any(item.image for item in items) else None,
        levels=[item.level or "" if has_levels else own_levels[item.name] for item in items],
        listed=[item.name for item in listed] or None,
        features=None if features is None or features.empty else features,
        notes=tuple(dict.fromkeys([*data.notes, *notes])),
        warnings=(*data.warnings, *warnings),
    )

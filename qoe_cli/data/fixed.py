"""Judgments about new items, set on a map that is already fitted."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from qoe_cli.data.checks import loosely
from qoe_cli.data.files.names.items import natural_order
from qoe_cli.data.graph import components
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.support.errors import InputError, counted, listing


@dataclass(frozen=True, eq=False)
class FixedMap:
    """The items of a stored run, which `fixed_run` keeps where they are."""

    run_id: str
    items: list[str]
    z: np.ndarray
    labels: list[str | None] | None
    levels: list[str] | None
    n_judgments: int  # that the run had
    deviations: np.ndarray | None  # of its resamples from `z`, if it has any


def on_map(data: Judgments, fixed: FixedMap) -> Judgments:
    """Over the old and the new items together, without the trials that show no new item."""
    data = _in_old_spelling(data, fixed)
    is_new = ~np.isin(data.items, fixed.items)
    if not is_new.any():
        raise InputError(f"Run {fixed.run_id} already has every item of these judgments, so there is none to place.")
    if is_new.all():
        raise InputError(
            f"These judgments name no item of run {fixed.run_id}, so nothing joins them to its map. "
            f"It has {listing(map(repr, fixed.items), 3)}, and they have {listing(map(repr, data.items), 3)}."
        )
    kept = data.take(np.isin(data.trial, data.trial[is_new[data.pairs].any(axis=1)]))
    group = components(*kept.edges(), kept.n_items)
    if (is_apart := is_new & ~np.isin(group, group[~is_new])).any():
        raise InputError(
            f"These new items are never compared with an item of run {fixed.run_id}, directly or through others, so "
            f"they cannot be placed on its map: {listing(np.array(data.items)[is_apart])}."
        )
    if kept.subjects:
        kept = kept.without_absent_participants()
    items = sorted({*data.items, *fixed.items}, key=natural_order)
    place = {name: number for number, name in enumerate(items)}
    z = np.full((len(items), fixed.z.shape[1]), np.nan)
    z[[place[name] for name in fixed.items]] = fixed.z

    def by_item(ours: list | None, theirs: list | None = None) -> list | None:
        known = dict(zip(fixed.items, theirs or [], strict=False))
        known |= {name: value for name, value in zip(data.items, ours or [], strict=False) if value is not None}
        return [known.get(name) for name in items] if known else None

    note = f"Kept the {len(fixed.items):,} items of run {fixed.run_id} in place, and placed {is_new.sum():,} more."
    if left_out := data.n_trials - kept.n_trials:
        note += f" Set aside {counted(left_out, 'trial')} without a new item."
    return replace(
        kept,
        items=items,
        pairs=np.array([place[name] for name in data.items], np.int32)[kept.pairs],
        fixed=z,
        labels=by_item(data.labels, fixed.labels),
        images=by_item(data.images),
        levels=by_item(data.levels or data.items, fixed.levels or fixed.items),
        features=None if data.features is None else data.features.reindex(items),
        truth=data.truth if items == data.items else None,
        notes=(*data.notes, Notice(note)),
    )


def _in_old_spelling(data: Judgments, fixed: FixedMap) -> Judgments:
    """A name that differs from one old name only by case is that item, unless these judgments use both."""
    alike = pd.Series(fixed.items, [loosely(name) for name in fixed.items])
    alike = alike[~alike.index.duplicated(keep=False) & ~alike.isin(data.items)]
    spellings = pd.Series([loosely(name) for name in data.items], data.items)
    old_name = spellings[~spellings.duplicated(keep=False)].map(alike).dropna().to_dict()
    if not old_name:
        return data
    taken = listing(f"'{name}' as '{old}'" for name, old in old_name.items())
    return replace(
        data,
        items=[old_name.get(name, name) for name in data.items],
        features=None if data.features is None else data.features.rename(index=old_name),
        notes=(*data.notes, Notice(f"Took these names as those of the old map: {taken}.")),
    )

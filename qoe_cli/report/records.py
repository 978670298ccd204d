"""Stored rows, each with the typed keys that tell it from others."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from qoe_cli.catalog.keys import COMPONENTS, LOGISTICS, spelled
from qoe_cli.results.releases import config_of
from qoe_cli.results.schema import Row
from qoe_cli.support.errors import InputError, listing, suggestion
from qoe_cli.version import __version__

# A row's column, and the key that it was typed as.
ALIASES = {
    "split_ratio": "split.ratio",
    "split_by": "split.by",
    "space_distance": "space.distance",
    "strength": "regularizer.strength",
    "experiment_name": "experiment",
    "code_hash": "code",
}
# Runs that differ only in these are repeats of one another. `data` stands in for the paths.
INCIDENTAL = (
    "seed",
    "dataset.path",
    "dataset.item_file",
    "dataset.design",
    "dataset.features",
    "dataset.people_file",
    "version",
    *LOGISTICS,
)


class Record(NamedTuple):
    """A stored row, and its keys as they would be typed."""

    keys: dict[str, str]
    row: Row

    def at(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(self.keys.get(name, "") for name in names)


def from_rows(rows: Iterable[Row]) -> list[Record]:
    records, alike = [], defaultdict(list)
    for row in rows:
        config = config_of(row)
        keys = {key: spelled(value) for key, value in config.items() if value is not None}
        # Generated data is drawn anew by each seed, and its options say all there is to say.
        data = row["truth_hash"] if "dataset.seed" in config else row["data_hash"]
        keys["experiment"] = keys.pop("experiment_name", "")
        records.append(Record(keys | ({"data": data[:8]} if data else {}) | {"version": row["qoe_version"]}, row))
        alike[records[-1].at(COMPONENTS)].append(records[-1])
    for group in alike.values():
        _tell_code_apart(group)
    return records


def _tell_code_apart(records: list[Record]) -> None:
    """Among runs with the same components, `code` and `outdated` differ wherever those were not made alike."""
    versions, codes = ({record.row[column] for record in records} for column in ("qoe_version", "code_hash"))
    for keys, row in records:
        is_outdated = len(versions) > 1 and row["qoe_version"] != __version__
        keys["outdated"] = row["qoe_version"] if is_outdated else ""
        keys["code"] = (row["code_hash"] or "unknown")[:8] if len(codes) > 1 else ""


def picked(records: Sequence[Record], warn: Callable[[str], None]) -> str:
    """The id of the one run that conditions have left. Of repeats, it is the latest."""
    if further := distinguishing(records):
        raise InputError(
            f"{len(records):,} runs meet those conditions, and they differ in {listing(further, 20)}. "
            f"Add a condition, as in --where {further[0]}={records[-1].keys.get(further[0], '')}"
        )
    row = next((each.row for each in reversed(records) if each.row["status"] == "ok"), records[-1].row)
    if len(records) > 1:
        warn(f"{len(records):,} repeats meet those conditions. This is the latest, with seed={row['seed']}.")
    return str(row["run_id"])


def key_names(records: Sequence[Record], typed: Iterable[str]) -> list[str]:
    known = list(dict.fromkeys(key for record in records for key in record.keys))
    names = [ALIASES.get(name, name) for name in typed]
    for name in names:
        if name not in known:
            raise InputError(f"No run has the key {name}. {suggestion(name, known)}")
    return names


def conditions(records: Sequence[Record], words: Iterable[str]) -> dict[str, list[str]]:
    """From KEY=A,B words, the values that each key may take, as the records spell them."""
    found: dict[str, list[str]] = {}
    for word in words:
        typed, equals, text = word.partition("=")
        if not equals:
            raise InputError(f"'{word}' is not KEY=VALUE.")
        [key] = key_names(records, [typed])
        if key in found:
            both = f"{key}={','.join([*found[key], text])}"
            raise InputError(f"{key} has two conditions. For either value, give them as one: {both}")
        present = {order(value): value for record in records for value in record.at([key])}
        values = [text] if order(text) in present else text.split(",")
        for value in values:
            if order(value) not in present:
                raise InputError(f"No run has {key}={value}. {suggestion(value, present.values())}")
        found[key] = [present[order(value)] for value in values]
    return found


def where(records: Sequence[Record], words: Iterable[str]) -> list[Record]:
    wanted = conditions(records, words)
    kept = [record for record in records if all(record.keys.get(key, "") in wanted[key] for key in wanted)]
    if not kept:
        raise InputError("No run meets all those conditions.")
    return kept


def distinguishing(records: Sequence[Record], given: Sequence[str] = (), apart_from: str | None = None) -> list[str]:
    """The fewest further keys, in their usual order, that leave only repeats together."""
    every = dict.fromkeys([*COMPONENTS, "dim", *(key for record in records for key in record.keys)])
    names = list(given)
    for key in every:
        if key not in INCIDENTAL and apart_from not in (key, key.partition(".")[0]):
            before, after = ({record.at(each) for record in records} for each in (names, [*names, key]))
            if len(after) > len(before):
                names.append(key)
    further = names[len(given) :]
    paths = [
        key
        for key in ("dataset.path", "dataset.item_file", "dataset.features", "dataset.people_file")
        if len({each.at([key]) for each in records}) > 1
    ]
    return further + paths if "data" in further else further


def order(value: str) -> tuple[int, float, str]:
    """Numbers by size, then words."""
    try:
        return 0, float(value), ""
    except ValueError:
        return 1, 0, value

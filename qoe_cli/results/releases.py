"""Rows that earlier releases stored: how they are read, and which of them this release would still make."""

import json

from qoe_cli.keys import ADDED_KEYS, Config
from qoe_cli.results.schema import SCHEMA, Row
from qoe_cli.version import __version__


def migrated(stored: Row) -> Row:
    """The row with every column of the present format. The file itself is never changed."""
    row = dict.fromkeys(SCHEMA.names) | stored
    if row["schema_version"] == 1:
        # That format kept its notices among the other lines of the data check.
        lines, starts = row["data_check"] or [], ("Set aside", "Passed", "Took")
        row["notices"] = [line for line in lines if line.startswith(starts) or "no human" in line]
        row["finds_rank"] = row["regularizer"] in ("lore", "nuclear")
        row |= {"participants": "pooled", "excluded": []}
    return row


def config_of(row: Row) -> Config:
    """Its config, with the keys that have been added since."""
    config = json.loads(row["config"])
    return config | {key: value for key, value in ADDED_KEYS.items() if key not in config and value is not None}


def is_current(row: Row) -> bool:
    """Whether it can stand beside a run of this release: in a mean, or in place of a refit."""
    if row["qoe_version"] == "0.1.0":
        # Its fits minimise the same objectives, but its search for the dimension was another.
        return not row["dim_auto"]
    return row["qoe_version"] in ("0.2.0", __version__)

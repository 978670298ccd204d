"""Rows that earlier releases stored, as this release reads them."""

import json

from qoe_cli.catalog.keys import TARGET, Config
from qoe_cli.results.schema import SCHEMA, Row
from qoe_cli.scoring.uncertainty import wilson_interval

# Keys that the first release lacked, with the values that mean what it did.
ADDED_KEYS: Config = {
    "participants": "pooled",
    "embedding": "free",
    "bias": "none",
    "item_effects": "none",
    "resample": "split",
    "split_halves": 0,
    "split.final_fit": "training",
}
# And those of one of qoe's own components.
ADDED_OPTIONS: dict[tuple[str, str], Config] = {
    ("loss", "choice"): {"loss.power": 1.0},
    ("space", "hyperbolic"): {"space.curvature": 1.0},
}
# What the first two formats stored where none was typed.
FORMER_DIM_MAX = 16


def migrated(stored: Row) -> Row:
    """The row with every column of the present format. The file itself is never changed."""
    row: Row = dict.fromkeys(SCHEMA.names) | stored
    row["embedding"] = row["embedding"] or "free"
    if row["schema_version"] < 4:
        row["is_unfinished"] = "checkpoints" in json.loads(row["checksums"] or "{}")
    if row["schema_version"] == 1:
        # That format kept its notices among the other lines of the data check.
        lines, starts = row["data_check"] or [], ("Set aside", "Passed", "Took")
        row["notices"] = [line for line in lines if line.startswith(starts) or "no human" in line]
        row["finds_rank"] = row["regularizer"] in ("lore", "nuclear")
        row |= {"participants": "pooled", "excluded": []}
    if row["schema_version"] < 3 and row["choice_chance_error"] == 0.5 and row["repeated_error"] is not None:
        # An answer is one comparison here, so the bounds need only their sampling error. Format 1 lacks their count.
        count = row["n_repeated"]
        low, high = (wilson_interval(row[f"noise_error_{end}"], (count or 1e12) / 2) for end in ("low", "high"))
        row |= {"ceiling_low": low[0], "ceiling_high": high[1], "n_repeated_answers": count}
        row["repeated_choice_error"] = row["repeated_error"]
    return row


def config_of(row: Row) -> Config:
    """Its config, with the keys that have been added since."""
    config, added = json.loads(row["config"]), dict(ADDED_KEYS)
    if row["schema_version"] < 3 and config.get("dim_max") == FORMER_DIM_MAX:
        config["dim_max"] = "auto"
    for (group, name), options in ADDED_OPTIONS.items():
        if config.get(group) == name and f"{group}.{TARGET}" not in config:
            added |= options
    return config | {key: value for key, value in added.items() if key not in config}

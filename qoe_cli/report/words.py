"""A run's row in plain sentences, for the terminal and the page."""

import json
from pathlib import PurePath

from qoe_cli.results.schema import Row


def data_name(row: Row) -> str:
    return PurePath(json.loads(row["config"]).get("dataset.path") or row["dataset"]).name


def summary(row: Row) -> list[str]:
    read = [f"Read {data_name(row)}: {row['data_check'][0]}", *row["notices"]]
    if row["status"] != "ok":
        return [*read, f"Failed: {row['message']}"]
    return [*read, *fitted(row), *errors(row), *dimension(row)]


def fitted(row: Row) -> list[str]:
    if not row["dim"]:
        return []
    space = row["space"] + (f" ({row['space_distance']})" if row["space_distance"] else "")
    penalty = "no regularizer" if row["strength"] is None else f"{row['regularizer']} at {row['strength']:g}"
    chosen = " (chosen on validation data)" if json.loads(row["config"]).get("regularizer.strength") == "auto" else ""
    lines = [
        f"Fitted {space} at dim {row['dim']} with {row['loss']} and {penalty}{chosen} in {row['fit_seconds']:.2f} s."
    ]
    if row["restart_agreement"] is not None:
        lines.append(
            f"Every start's distances correlate at least {row['restart_agreement']:.3f} with the chosen one's."
        )
    return lines


def errors(row: Row) -> list[str]:
    if row["test_error"] is None:
        validation = "" if row["validation_error"] is None else f", validation error {row['validation_error']:.4f}"
        return [f"No test data. Training error {row['train_error']:.4f}{validation} (chance 0.5)."]
    labels = "" if row["label_auc"] is None else f", label AUC {row['label_auc']:.4f}"
    lines = [
        f"Test error {row['test_error']:.4f} (chance 0.5) on {row['n_test']:,} votes. AUC {row['auc']:.4f}{labels}."
    ]
    if row["choice_chance_error"] not in (None, 0.5):
        lines.append(f"Whole answers missed: {row['choice_error']:.4f} (chance {row['choice_chance_error']:.4f}).")
    if row["repeated_error"] is not None:
        lines.append(
            f"On repeated questions the model errs {row['repeated_error']:.4f}; people's own disagreement "
            f"leaves {row['noise_error_low']:.4f} to {row['noise_error_high']:.4f}."
        )
    return lines


def dimension(row: Row) -> list[str]:
    if row["has_structure"] is False:
        return [
            f"No structure was found, so there is no dimension to report: rank {row['rank']}"
            + (" means nothing." if row["rank"] else ".")
        ]
    if row["dim_auto"]:
        low, high = row["dim_low"], row["dim_high"]
        alike = f"the data cannot tell {low} to {high} apart" if low < high else "no other fits as well"
        return [f"Dimension {row['dim']}, by cross-validation; {alike}. Rank {row['rank']}."]
    if row["finds_rank"]:
        return [f"Rank {row['rank']}, found by {row['regularizer']}."]
    return [f"Rank {row['rank']}. To find the dimension, use dim=auto or experiment=lore."]

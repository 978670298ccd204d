"""A metric's mean and spread over repeats, for each combination of some keys."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from qoe_cli.report.formats import Best, Grid
from qoe_cli.report.records import INCIDENTAL, Record, Row, distinguishing, from_rows, order
from qoe_cli.results.schema import SCHEMA
from qoe_cli.scoring.sampling import Estimate
from qoe_cli.support.errors import InputError, listing, suggestion

METRICS = [field.name for field in SCHEMA if field.type in (pa.float64(), pa.int64())]
HIGHER_IS_BETTER = ("auc", "label_auc", "mean_label_auc", "truth_correlation", "restart_agreement", "reliability")
LOWER_IS_BETTER = (
    "test_error",
    "validation_error",
    "train_error",
    "majority_error",
    "choice_error",
    "repeated_error",
    "repeated_choice_error",
    "unseen_error",
    "stress",
    "fit_seconds",
)
# What two runs of one seed must share to have the same test data.
PAIRING = ("split.ratio", "split.by", "dataset.sample")

Place = tuple[str, ...]


class Difference(NamedTuple):
    """Of a cell's mean from the baseline's, with its 95% interval and its p before any correction for their number."""

    difference: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    overlap: float = 0.0  # the test data over the training data, where the splits overlap


@dataclass(frozen=True)
class Cell:
    """The repeats of one combination of keys, and a metric's value in each."""

    records: list[Record]  # those with a value
    values: np.ndarray
    failed: int
    best: bool = False
    difference: Difference | None = None

    @property
    def mean(self) -> float:
        return float(self.values.mean()) if len(self.values) else np.nan

    @property
    def sd(self) -> float:
        return float(self.values.std(ddof=1)) if len(self.values) > 1 else np.nan

    def text(self, digits: int) -> str:
        parts = []
        if len(self.values):
            parts.append(f"{self.mean:.{digits}f}")
        if len(self.values) > 1:
            parts.append(f"± {self.sd:.{digits}f}")
        if self.difference:
            mean, low, high = (f"{value:+.{digits}f}" for value in self.difference[:3])
            parts.append(f"({mean})" if np.isnan(self.difference[1]) else f"({mean} [{low}, {high}])")
        if self.failed:
            parts.append(f"({self.failed} failed)")
        text = " ".join(parts) or "-"
        return Best(text) if self.best else text


def tabulate(
    records: Sequence[Record], keys: Sequence[str], metric: str, best_of: str | None = None
) -> dict[Place, Cell]:
    """With `best_of`, each seed takes the value of that key with the lowest validation error."""
    if metric not in METRICS:
        raise InputError(f"Unknown metric {metric}. {suggestion(metric, METRICS)}")
    if further := distinguishing(records, keys, apart_from=best_of):
        values = [record.keys.get(further[0], "") for record in records]
        # A final comma also keeps the runs that have no such key.
        example = f"{further[0]}={next(filter(None, values))}{',' * ('' in values and '.' in further[0])}"
        raise InputError(
            f"These runs also differ in {listing(further, 20)}, so they are not repeats and are not averaged. "
            f"Tabulate by those keys too, or keep one value of each, as in --where {example}"
        )
    groups = defaultdict(list)
    for record in records:
        groups[record.at(keys)].append(record)
    cells = {}
    for place, group in groups.items():
        finished = [record for record in group if record.row["status"] == "ok"]
        counted = _best_of_each_seed(finished) if best_of else finished
        counted = [record for record in counted if record.row[metric] is not None]
        cells[place] = Cell(
            counted, np.array([each.row[metric] for each in counted], float), len(group) - len(finished)
        )
    return cells


def require_values(cells: dict[Place, Cell], metric: str) -> None:
    if not any(cell.records or cell.failed for cell in cells.values()):
        raise InputError(f"None of these runs has a {metric}. Choose another with --metric, such as validation_error.")


def in_order(cells: dict[Place, Cell]) -> dict[Place, Cell]:
    return dict(sorted(cells.items(), key=lambda entry: [order(value) for value in entry[0]]))


def mark_best(cells: dict[Place, Cell], n_row_keys: int, metric: str) -> dict[Place, Cell]:
    """The best of each column, among cells with the same test data."""
    sign = (metric in LOWER_IS_BETTER) - (metric in HIGHER_IS_BETTER)
    rivals = defaultdict(list)
    for place, cell in cells.items():
        if cell.records and sign:
            first = cell.records[0]
            about_data = [key for key in first.keys if key.startswith("data") and key not in INCIDENTAL]
            rivals[place[n_row_keys:], first.at([*about_data, *PAIRING])].append(place)
    marked = dict(cells)
    for places in (places for places in rivals.values() if len(places) > 1):
        best = min(sign * cells[place].mean for place in places)
        marked |= {place: replace(cells[place], best=True) for place in places if sign * cells[place].mean == best}
    return marked


def against(cells: dict[Place, Cell], keys: Sequence[str], baseline: dict[str, list[str]]) -> dict[Place, Cell]:
    """Each cell with its paired difference from the cell that has the baseline's values."""
    for key, values in baseline.items():
        if key not in keys or len(values) > 1:
            raise InputError(f"The baseline takes one value of a key in the table: {listing(keys)}.")
    compared = dict(cells)
    for place, cell in cells.items():
        # The baseline may lack an option that the cell has, such as space.distance.
        allowed = [baseline.get(key, [value, ""]) for key, value in zip(keys, place, strict=True)]
        for other in cells:
            if other != place and all(value in each for value, each in zip(other, allowed, strict=True)):
                compared[place] = replace(cell, difference=paired_difference(cell, cells[other]))
    if not any(cell.difference for cell in compared.values()):
        raise InputError(
            "No run shares its data, split, seed and other keys with a run of the baseline, so none can be paired. "
            "If the baseline has options that other runs lack, give their values in --baseline too."
        )
    return compared


def paired_difference(cell: Cell, baseline: Cell) -> Difference | None:
    """Random splits of one data set overlap, so the usual interval is too narrow.

    This one then has the correction of Nadeau and Bengio (Machine Learning, 2003). Data that each seed generates
    anew has no overlap, and gets Student's plain interval.
    """
    ours, theirs = (
        {
            (record.row["data_hash"], *record.at(["seed", *PAIRING])): value
            for record, value in zip(each.records, each.values, strict=True)
        }
        for each in (cell, baseline)
    )
    differences = np.array([ours[pair] - theirs[pair] for pair in ours if pair in theirs])
    if len(differences) < 2:
        return Difference(float(differences[0])) if len(differences) else None
    overlap = float(np.mean([record.row["n_test"] / record.row["n_train"] for record in cell.records]))
    if len({pair[0] for pair in ours if pair in theirs}) == len(differences):
        overlap = 0.0
    mean, n = float(differences.mean()), len(differences)
    error = float(np.sqrt((1 / n + overlap) * differences.var(ddof=1)))
    estimate = Estimate(mean, error, n - 1)
    # Differences that never vary, as those of a count may, leave a t-test nothing to go by.
    p = np.nan if mean and not error else estimate.p
    return Difference(mean, *estimate.interval(0.95), p, overlap)


def column_titles(places: Iterable[Place], n_row_keys: int, columns: Sequence[str]) -> dict[Place, str]:
    """Each column's values of the keys, in order, with its heading. That is empty where a run has none of them."""
    across = sorted({place[n_row_keys:] for place in places}, key=lambda place: [*map(order, place)])
    return {
        place: ", ".join(f"{key}={value}" for key, value in zip(columns, place, strict=True) if value)
        for place in across
    }


def pivot(cells: dict[Place, Cell], rows: Sequence[str], columns: Sequence[str], metric: str) -> Grid:
    row_places = dict.fromkeys(place[: len(rows)] for place in cells)
    titles = column_titles(cells, len(rows), columns)
    body = [
        [
            *row,
            *(cells[row + column].text(digits(metric)) if row + column in cells else "" for column in titles),
        ]
        for row in row_places
    ]
    return [[*rows, *(title or metric for title in titles.values())], *body]


def overview(rows: list[Row]) -> Grid:
    """What a sweep ends with."""
    records = from_rows(rows)
    keys = distinguishing(records) or ["dataset"]
    metrics = ["test_error", "auc"] if any(row["n_test"] for row in rows) else ["validation_error"]
    metrics += ["unseen_error"] * any(row["unseen_error"] is not None for row in rows)
    metrics += ["dim", "rank"] if any(row["dim_auto"] for row in rows) else ["rank"]
    columns = {metric: tabulate(records, keys, metric) for metric in metrics}
    body = [
        [
            *place,
            *(replace(columns[metric][place], failed=0).text(digits(metric)) for metric in metrics),
            str(len(cell.values)),
            str(cell.failed),
        ]
        for place, cell in columns["rank"].items()
    ]
    return [
        [*keys, *("dim found" if metric == "dim" else metric for metric in metrics), "runs", "failed"],
        *body,
    ]


def digits(metric: str) -> int:
    return 1 if SCHEMA.field(metric).type == pa.int64() else 3 if metric.endswith("seconds") else 4


def _best_of_each_seed(records: list[Record]) -> list[Record]:
    # One choice for all seeds would see test data, since one seed's test trials are another's validation.
    if any(record.row["validation_error"] is None for record in records):
        raise InputError("--best-of chooses on validation error, which some of these runs lack.")
    worst_first = sorted(
        records, key=lambda record: (record.row["validation_error"], record.row["run_id"]), reverse=True
    )
    return list({record.row["seed"]: record for record in worst_first}.values())

"""The table of `qoe table`: metrics by keys, with the best in bold and the differences from a baseline marked."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.report import formats, tables
from qoe_cli.report.formats import Best, Grid
from qoe_cli.report.records import Record, conditions, distinguishing, key_names
from qoe_cli.report.tables import Cell, Place
from qoe_cli.results.writing import ending
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.support.errors import InputError, counted

ENDINGS = {"md": "markdown", "tex": "latex", "csv": "csv"}
MARK = "†"

Cells = dict[str, dict[Place, Cell]]  # by metric


class Request(NamedTuple):
    rows: list[str]
    columns: list[str]
    metrics: list[str]
    baseline: list[str]  # words of KEY=VALUE
    best_of: str | None


def format_of(typed: str | None, target: Path | None) -> str:
    if typed not in (None, *ENDINGS.values()):
        raise InputError(f"Unknown format {typed}. Choose from: {', '.join(ENDINGS.values())}.")
    return typed or (ENDINGS[ending(target, list(ENDINGS))] if target else "markdown")


def render(records: Sequence[Record], asked: Request, kind: str) -> str:
    [*best_of], columns = key_names(records, filter(None, [asked.best_of])), key_names(records, asked.columns)
    rows = key_names(records, asked.rows or distinguishing(records, columns, *best_of))
    rows = rows or ["dataset"] * ("dataset" not in columns)
    if len(set(keys := rows + columns)) < len(keys):
        raise InputError("A key can stand only once in --rows and --columns.")
    cells: Cells = {}
    baseline = conditions(records, asked.baseline)
    for metric in asked.metrics or ["test_error"]:
        if metric.endswith("_loss") and any(key.partition(".")[0] == "loss" for key in baseline):
            raise InputError(f"Each loss has its own scale, so {metric} cannot tell which is better. Use test_error.")
        own = tables.mark_best(tables.in_order(tables.tabulate(records, keys, metric, *best_of)), len(rows), metric)
        tables.require_values(own, metric)
        cells[metric] = tables.against(own, keys, baseline) if baseline else own
    corrected = _by_holm(cells)
    if kind == "csv":
        return formats.csv(_tidy(cells, keys, corrected))
    groups, grid = _grid(cells, rows, columns, corrected if asked.baseline else None)
    note = _note(cells, asked, len(corrected))
    return _as_latex(groups, grid, note) if kind == "latex" else _as_markdown(groups, grid, note)


def _by_holm(cells: Cells) -> dict[tuple[str, Place], float]:
    """Each p, corrected for all the comparisons in the table (Holm, 1979)."""
    tests = {
        (metric, place): cell.difference.p
        for metric, own in cells.items()
        for place, cell in own.items()
        if cell.difference
    }
    in_order = sorted((key for key in tests if not np.isnan(tests[key])), key=tests.__getitem__)
    scaled = [tests[key] * (len(in_order) - rank) for rank, key in enumerate(in_order)]
    return dict(zip(in_order, np.maximum.accumulate(scaled).clip(max=1).tolist(), strict=True))


def _tidy(cells: Cells, keys: Sequence[str], corrected: dict[tuple[str, Place], float]) -> pd.DataFrame:
    """A row for each cell and metric, with every number."""
    rows = []
    for metric, own in cells.items():
        for place, cell in own.items():
            row: dict[str, object] = {
                "metric": metric,
                "mean": cell.mean,
                "sd": cell.sd,
                "runs": len(cell.values),
                "failed": cell.failed,
            }
            row["best"] = cell.best
            if cell.difference:
                row |= cell.difference._asdict() | {"p_corrected": corrected.get((metric, place), np.nan)}
            rows.append(dict(zip(keys, place, strict=True)) | row)
    return pd.DataFrame(rows)


def _grid(
    cells: Cells, rows: list[str], columns: list[str], corrected: dict[tuple[str, Place], float] | None
) -> tuple[list[str], Grid]:
    """The heading over each column's group, if there are groups, and the table under those."""
    places = list(next(iter(cells.values())))
    across = tables.column_titles(places, len(rows), columns)
    titles = [title or "-" for title in across.values()]
    names = [metric.replace("_", " ") if metric != "auc" else "AUC" for metric in cells]

    def text(metric: str, place: Place) -> str:
        if place not in cells[metric]:
            return ""
        cell, digits = cells[metric][place], tables.digits(metric)
        if corrected is None or not len(cell.values):
            return cell.text(digits)
        found = f"{cell.mean:.{digits}f}" + MARK * (corrected.get((metric, place), 1) < SIGNIFICANT)
        return (Best if cell.best else str)(found + f" ({cell.failed} failed)" * bool(cell.failed))

    grid = [[*rows, "n", *(titles * len(names) if columns else names)]]
    for down in dict.fromkeys(place[: len(rows)] for place in places):
        counts = [len(own[down + each].values) for own in cells.values() for each in across if down + each in own]
        n = str(counts[0]) if len(set(counts)) == 1 else f"{min(counts)} to {max(counts)}"
        grid.append([*down, n, *(text(metric, down + each) for metric in cells for each in across)])
    return [""] * (len(rows) + 1) + [name for name in names for _ in titles] if columns else [], grid


def _note(cells: Cells, asked: Request, n_tests: int) -> str:
    every = [cell for own in cells.values() for cell in own.values()]
    sentences = [f"Entries are means{'' if asked.baseline else ' ± standard deviations'} over n runs."]
    if asked.best_of:
        sentences.append(f"Each seed takes the {asked.best_of} with the lowest validation error.")
    sentences += ["The best in each column is in bold."] * any(cell.best for cell in every)
    if asked.baseline and not n_tests:
        sentences.append("Nothing was tested, since that takes two or more runs that share their splits.")
    elif asked.baseline:
        test = "a two-sided paired t-test"
        if any(cell.difference and cell.difference.overlap for cell in every):
            test += ", corrected for overlapping splits (Nadeau and Bengio, 2003)"
        sentences.append(
            f"{MARK} Differs from {', '.join(asked.baseline)} at the {SIGNIFICANT:.0%} level, by {test}, with "
            "Holm's correction "
            f"for {counted(n_tests, 'comparison')}."
        )
    return " ".join(sentences)


def _as_markdown(groups: list[str], grid: Grid, note: str) -> str:
    """It has no cell that spans others, so each heading repeats its group."""
    header = [", ".join(filter(None, pair)) for pair in zip(groups, grid[0], strict=True)] if groups else grid[0]
    return f"{formats.markdown([header, *grid[1:]])}\n{formats.markdown_text(note)}\n"


def _as_latex(groups: list[str], grid: Grid, note: str) -> str:
    spans, rules, first = [], [], 1
    for title, members in groupby(groups):
        count = len(list(members))
        spans.append(rf"\multicolumn{{{count}}}{{c}}{{{formats.latex_text(title)}}}")
        rules += [rf"\cmidrule(lr){{{first}-{first + count - 1}}}"] * bool(title)
        first += count
    above = [" & ".join(spans) + r" \\", " ".join(rules)] if groups else []
    table = formats.latex(grid, above)
    return table + rf"\par\smallskip{{\footnotesize {formats.latex_text(note)}\par}}" + "\n"

"""Curves: of one run, or of a metric over a sweep."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qoe_cli.report.figures import COLOURS, canvas, label_ticks, level_label, log_if_ratios, look, panels
from qoe_cli.report.records import order
from qoe_cli.report.tables import Cell, Place
from qoe_cli.report.words import noise_of_scale
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError, counted

LINES = ("-", "--", "-.", ":")


def spectrum(run: StoredRun) -> Figure:
    run.require_structure()
    figure, values = canvas(), np.linalg.svd(run.z, compute_uv=False)
    axes, rank = figure.subplots(), run.row["rank"]
    axes.bar(
        np.arange(1, len(values) + 1),
        values,
        color=[COLOURS[0]] * rank + [COLOURS[-1]] * (len(values) - rank),
    )
    axes.set(
        xlabel="axis",
        ylabel="singular value of Z",
        title=f"Rank {rank} of {counted(run.z.shape[1], 'free coordinate')}",
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure


def scale(run: StoredRun) -> Figure:
    table, figure = run.scale(), canvas()
    axes = figure.subplots()
    bars = [table.scale - table.low, table.high - table.scale] if "low" in table else None
    axes.errorbar(table.level, table.scale, bars, capsize=3, label=f"{run.level:.0%} bootstrap interval", **look(0))
    axes.set(xlabel=level_label(table.level), ylabel="perceived scale")
    axes.set_title(" ".join(noise_of_scale(run)), size="medium", wrap=True)
    if bars:
        axes.legend(fontsize="small")
    log_if_ratios(axes, table.level)
    return figure


def dimension(run: StoredRun) -> Figure:
    if run.row["is_from_matrix"]:
        raise InputError("Answers that were computed from a matrix cannot show a dimension.")
    if "dimensions" not in run.tables:
        raise InputError("This run has no dimension curve. Fit it with dim=auto.")
    # Dimension 0 is chance. Beside real structure it would flatten the part that decides.
    curve = run.tables["dimensions"].iloc[int(run.row["dim"] > 0) :]
    figure, both = panels(2, (4.5, 3.8))
    for axes, name, title in zip(
        both,
        ("excess", "error"),
        ("held-out loss above the best", "held-out error"),
        strict=True,
    ):
        band(axes, curve.dim, curve[name], curve[f"{name}_se"], 0, "mean ± standard error")
        axes.axvspan(
            run.row["dim_low"] - 0.3,
            (run.row["dim_high"] or run.row["dim"]) + 0.3,
            color="0.92",
            zorder=0,
            label="fit about as well",
        )
        axes.axvline(run.row["dim"], color=COLOURS[3], linestyle="--", label=f"chosen: {run.row['dim']}")
        axes.set(xlabel="dimension", ylabel=title)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=3 if figure.get_figwidth() > 5 else 2,
    )
    return figure


def shepard(run: StoredRun) -> Figure:
    """Each pair's distance against its mean value, with a panel for each kind of value."""
    if "shepard" not in run.tables:
        raise InputError("A Shepard diagram needs values of pairs, such as ratings, and this run has only choices.")
    run.require_structure()
    diagrams = run.tables["shepard"].groupby("block")
    figure, every = panels(len(diagrams), (5, 4))
    for axes, (number, pairs) in zip(every, diagrams, strict=True):
        block = run.tables["blocks"].iloc[number]
        is_crowded = len(pairs) > 500
        axes.scatter(
            pairs.value,
            pairs.distance,
            4 if is_crowded else 14,
            COLOURS[0],
            alpha=0.5,
            linewidths=0,
            label="a pair",
            rasterized=is_crowded,
        )
        axes.plot(pairs.value, pairs.disparity, color=COLOURS[3], label="monotone regression")
        axes.set(xlabel=block.heading, ylabel="distance in the map")
        axes.set_title(f"{block.kind.capitalize()}: stress-1 {block.stress:.3f}", size="medium")
        axes.legend(fontsize="small")
    return figure


def learning(run: StoredRun) -> Figure:
    if "curves" not in run.tables:
        raise InputError("This run has dimension 0, so nothing was fitted.")
    curve, (figure, (objective, error)) = run.tables["curves"], panels(2, (4.5, 3.8), sharex=True)
    for series, (phase, steps) in enumerate(curve.groupby("phase", sort=False)):
        objective.plot(
            steps.step,
            steps.objective,
            color=COLOURS[series],
            linestyle="-" if series == 0 else "--",
            label=phase,
        )
    held_out = "validation_error" if curve.validation_error.notna().any() else "validation_loss"
    error.plot(curve.step, curve[held_out], color=COLOURS[0])
    for axes, title in ((objective, "training objective"), (error, held_out.replace("_", " "))):
        axes.set(xlabel="epoch" if run.row["optimizer"] == "adam" else "step", ylabel=title)
        for start in curve.step[curve.strength.diff().fillna(0) != 0]:
            axes.axvline(start, color="0.9", zorder=0)
    note = "grey lines: a new strength" if curve.strength.nunique() > 1 else None
    figure.legend(title=note, loc="outside lower center", ncols=curve.phase.nunique())
    return figure


def learning_curves(series: dict[str, list[pd.DataFrame]], title: str) -> Figure:
    """A line for each run. Two losses' values cannot be compared, so it is the validation error where there is one."""
    every = [curve for curves in series.values() for curve in curves]
    columns = ("validation_error", "validation_loss", "objective")
    column = next(name for name in columns if all(curve[name].notna().any() for curve in every))
    figure, handles = canvas(), []
    axes = figure.subplots()
    for number, curves in enumerate(series.values()):
        line = {
            "color": look(number)["color"],
            "linestyle": LINES[number % len(LINES)],
            "linewidth": 1.1,
            "alpha": 0.85,
        }
        drawn = [axes.plot(curve.step, curve[column], **line)[0] for curve in curves]
        handles.append(drawn[0])
    each = ", a line for each repeat" if len(every) > len(series) else ""
    axes.set(xlabel=f"step{each}", ylabel=column.replace("_", " ").replace("objective", "training objective"))
    axes.legend(handles, series, title=title or None, loc="upper right", fontsize="small")
    return figure


def draw_sweep(axes: Axes, cells: dict[Place, Cell], keys: Sequence[str], metric: str) -> None:
    """The last key runs along x, and the others make the series. Bands are one standard deviation."""
    values = sorted({place[-1] for place in cells}, key=order)
    is_numeric = all(order(value)[0] == 0 for value in values)
    position = {value: float(value) if is_numeric else number for number, value in enumerate(values)}
    lines = defaultdict(list)
    for place, cell in cells.items():
        lines[place[:-1]].append((position[place[-1]], cell.mean, cell.sd))

    handles = []
    for series, points in enumerate(lines.values()):
        x, mean, sd = np.array(sorted(points)).T
        if is_numeric and len(x) > 1:
            handles.append(band(axes, x, mean, sd, series))
        else:
            nudge = 0 if is_numeric else (series - (len(lines) - 1) / 2) * 0.5 / len(lines)
            handles.append(axes.errorbar(x + nudge, mean, sd, linestyle="", capsize=3, **look(series)))
    if is_numeric and 0 < 30 * position[values[0]] < position[values[-1]]:
        axes.set_xscale("log")
    elif is_numeric:
        log_if_ratios(axes, position.values())
    if len(values) <= 12 or not is_numeric:
        label_ticks(axes, {place: value or "-" for value, place in position.items()}, may_thin=is_numeric)
    axes.set(xlabel=keys[-1], ylabel=metric.replace("_", " "))
    if len(keys) > 1:
        names = [", ".join(filter(None, place)) or "-" for place in lines]
        axes.legend(
            handles, names, title=", ".join(keys[:-1]), loc="upper left", bbox_to_anchor=(1, 1), fontsize="small"
        )


def band(axes: Axes, x: np.ndarray, mean: np.ndarray, spread: np.ndarray, series: int, label: str = "") -> Any:
    axes.fill_between(x, mean - spread, mean + spread, color=look(series)["color"], alpha=0.18, linewidth=0)
    return axes.plot(x, mean, markersize=4, label=label, **look(series))[0]

"""The tables and the figures of qoe plan: of the map at each number of answers, and of power."""

import pandas as pd
from matplotlib.figure import Figure

from qoe_cli.report.figures import canvas, label_ticks, look
from qoe_cli.report.formats import Grid
from qoe_cli.report.plots import band
from qoe_cli.scoring.uncertainty import LEVEL

USUAL_POWER = 0.8
PANELS = {
    "truth_correlation": "correlation with the true distances",
    "test_error": "error on new random questions",
    "dim": "dimension found",
}


def table(found: pd.DataFrame, true_dim: int) -> Grid:
    grid = [["answers", "questions", "truth_correlation", "test_error", "dim", f"finds dim {true_dim}"]]
    for (answers, questions), studies in found.groupby(["answers", "questions"], sort=False):
        scores = [f"{studies[name].mean():.3f}" for name in ("truth_correlation", "test_error")]
        right = f"{(studies.dim == true_dim).sum()} of {len(studies)}"
        grid.append([str(answers), str(questions), *scores, f"{studies.dim.median():g}", right])
    return grid


def figure(found: pd.DataFrame, true_dim: int) -> Figure:
    drawn = canvas(10, 3.4)
    for axes, (name, title) in zip(drawn.subplots(1, len(PANELS)), PANELS.items(), strict=True):
        for series, (questions, studies) in enumerate(found.groupby("questions", sort=False)):
            values = studies.groupby("answers")[name]
            band(axes, values.mean().index, values.mean(), values.std().fillna(0), series, f"{questions} questions")
        axes.set(xscale="log", xlabel="answers", ylabel=title)
        label_ticks(axes, {budget: f"{budget:,}" for budget in found.answers.unique()})
    drawn.axes[-1].axhline(true_dim, color="0.85", linewidth=7, zorder=0, label="true dimension")
    drawn.axes[-1].yaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    legend = drawn.axes[-1].get_legend_handles_labels()
    drawn.legend(*legend, loc="outside upper center", ncols=3, title="mean ± standard deviation of simulated studies")
    return drawn


def table_of_power(found: pd.DataFrame) -> Grid:
    rows = (
        [f"{each.people}", f"{each.trials}", f"{each.power:.2f}", f"{each.low:.2f} to {each.high:.2f}"]
        for each in found.itertuples()
    )
    return [["people", "trials", "power", f"{LEVEL:.0%} interval"], *rows]


def figure_of_power(found: pd.DataFrame, is_within: bool) -> Figure:
    drawn = canvas()
    axes = drawn.subplots()
    for series, (trials, own) in enumerate(found.groupby("trials")):
        bars = [(own.power - own.low).clip(0), (own.high - own.power).clip(0)]
        axes.errorbar(own.people, own.power, bars, capsize=3, label=f"{trials} trials each", **look(series))
    axes.axhline(USUAL_POWER, color="0.7", linestyle="--", linewidth=1, zorder=0)
    axes.set(xlabel="people" if is_within else "people per group", ylim=(0, 1.02))
    axes.set_ylabel(f"power, with the simulation's {LEVEL:.0%} interval")
    label_ticks(axes, {count: str(count) for count in found.people.unique()})
    axes.legend()
    return drawn

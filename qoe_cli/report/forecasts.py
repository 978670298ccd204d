"""The table and the figure of qoe plan. `found` has a row for each simulated study at each budget."""

import pandas as pd
from matplotlib.figure import Figure

from qoe_cli.report.figures import canvas, label_ticks
from qoe_cli.report.formats import Grid
from qoe_cli.report.plots import band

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

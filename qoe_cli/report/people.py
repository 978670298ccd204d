"""Figures of each person's weights or scale."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qoe_cli.report.figures import canvas, level_label, log_if_ratios, look
from qoe_cli.report.group_words import NOTABLE_WEIGHT, proportions
from qoe_cli.report.names import shortened
from qoe_cli.results.groups import groups_of
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError

LONGEST_LEGEND = 16
MOST_ROWS, ROW_HEIGHT = 60, 0.17  # inches


def participants(run: StoredRun) -> Figure:
    """Each person's weights as a row of colours, or their own scale."""
    if "scales" in run.tables:
        return scales(run, "participant")
    people = run.tables.get("participants")
    if people is None or "w0" not in people:
        raise InputError(
            "This run has no weights or scales for its participants. "
            "That takes several of them, and participants=weights or space=scale."
        )
    people = people[people.train_votes > 0]
    logs, group = proportions(people), people.group.fillna("").to_numpy()
    uneven = np.argsort(-logs.abs().max(axis=1).to_numpy(), kind="stable")[:MOST_ROWS]
    # By group, and then so that people with like weights stand together.
    rows = uneven[np.lexsort([np.linalg.svd(logs.to_numpy()[uneven], full_matrices=False).U[:, 0], group[uneven]])]
    names = [
        shortened(name) + (f" ({shortened(own)})" if own and name == person else "") + " *" * bool(stands_out)
        for name, person, own, stands_out in zip(logs.index, people.participant, group, people.stands_out, strict=True)
    ]
    figure = canvas(7.2, 1.8 + ROW_HEIGHT * max(len(rows), 8))
    axes, limit = figure.subplots(), max(np.log(NOTABLE_WEIGHT), float(logs.abs().max(axis=None)))
    cells = axes.pcolormesh(logs.to_numpy()[rows], cmap="RdBu_r", vmin=-limit, vmax=limit)
    bar = figure.colorbar(cells, label="weight beside the person's other axes", ticks=np.linspace(-limit, limit, 5))
    bar.set_ticklabels([f"×{factor:.2f}" for factor in np.exp(bar.get_ticks())])
    axes.set_yticks(np.arange(len(rows)) + 0.5, [names[row] for row in rows], size="small")
    axes.set_xticks(np.arange(logs.shape[1]) + 0.5, map(str, logs.columns))
    axes.set(xlabel="axis", ylim=(len(rows), 0))
    notes = [f"The {MOST_ROWS} most uneven of {len(logs):,} people"] * (len(logs) > MOST_ROWS)
    axes.set_title("; ".join(notes + ["* stands out"] * bool(people.stands_out.iloc[rows].any())), size="medium")
    return figure


def scales(run: StoredRun, by: str) -> Figure:
    table = run.tables["scales"].merge(run.scale()[["level"]], on="item").sort_values("level")
    table = table[table.participant.isna() == (by == "group")].fillna({"participant": "", "group": ""})
    people = run.tables.get("participants")
    flagged = set() if people is None else set(people.participant[people.stands_out])
    if by == "group" and groups_of(run.tables):
        # The means that the groups are compared by, which leave out those who stand out.
        means = run.groups().features.groupby("group").mean().stack()
        table = table.assign(scale=means.reindex(pd.MultiIndex.from_frame(table[["group", "item"]])).to_numpy())
    figure, handles = canvas(7.2), {}
    axes = figure.subplots()
    # Observers take the colour of their group, if they have one.
    series_by = "group" if table.group.any() else "participant"
    for series, (name, members) in enumerate(table.groupby(series_by)):
        for observer, own in members.groupby("participant"):
            line = ":" if observer in flagged else "-"
            [handles[name]] = axes.plot(own.level, own.scale, linestyle=line, markersize=4, linewidth=1, **look(series))
    axes.set(xlabel=level_label(table.level), ylabel="perceived scale")
    log_if_ratios(axes, table.level)
    if flagged and by == "participant":
        axes.set_title("Dotted observers stand out", size="medium")
    if len(handles) <= LONGEST_LEGEND:
        axes.legend(handles.values(), handles.keys(), title=series_by, loc="upper left", bbox_to_anchor=(1, 1))
    return figure

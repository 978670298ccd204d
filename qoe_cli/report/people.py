"""Figures of each person's weights or scale."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qoe_cli.report.axis_names import axis_names
from qoe_cli.report.figures import COLOURS, canvas, level_label, log_if_ratios, look, panels
from qoe_cli.report.geometry_words import p_value
from qoe_cli.report.group_words import NOTABLE_WEIGHT, beside_the_others, proportions
from qoe_cli.report.names import shortened
from qoe_cli.results.groups import log_weights, traits_of
from qoe_cli.results.run import StoredRun
from qoe_cli.support.errors import InputError

LONGEST_LEGEND, MOST_TRAITS = 16, 9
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


def weights(run: StoredRun, shown: tuple[int, int] | None = None) -> Figure:
    """People in the plane of two axes' weights, by group, as INDSCAL's weight space has them."""
    people = run.tables.get("participants", pd.DataFrame())
    if "w1" not in people:
        raise InputError("This run has no weights on two axes. That takes participants=weights, and two or more axes.")
    table = run.tables.get("own_weights", people[(people.train_votes > 0) & ~people.stands_out])
    logs = np.log(table.filter(regex=r"^w\d+$").to_numpy())
    if shown and max(shown) >= logs.shape[1]:
        raise InputError(f"This map has no axis {max(shown) + 1}: people weigh {logs.shape[1]}.")
    # By default, the two whose ratio differs most between the groups, or else the first two.
    means = pd.DataFrame(logs).groupby(table.group.to_numpy()).mean().to_numpy()
    change = means[-1] - means[0] if len(means) > 1 else np.arange(logs.shape[1]) == 1
    first, second = shown or sorted([int(change.argmin()), int(change.argmax())])
    points, names, figure = np.exp(logs[:, [first, second]]), axis_names(run), canvas(5.4, 4.6)
    axes, group = figure.subplots(), table.group.fillna("no group").to_numpy()
    for own in table.groupby("participant").indices.values():
        if len(own) > 1:
            axes.plot(*points[own].T, color="0.8", linewidth=0.7, zorder=0)
    ordered, (across, up) = sorted(set(group), key=lambda name: (name != run.row["reference"], name)), points.T
    handles = [axes.scatter(across[group == name], up[group == name], 26, **look(n)) for n, name in enumerate(ordered)]
    axes.axline((1, 1), (2, 2), color="0.6", linewidth=0.8, linestyle="--", zorder=0)
    axes.set(xlabel=f"weight of {names[first]}", ylabel=f"weight of {names[second]}", aspect="equal")
    axes.set(xlim=(0, 1.1 * points.max()), ylim=(0, 1.1 * points.max()))
    if len(ordered) > 1:
        axes.legend(handles, map(shortened, ordered), loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    return figure


def traits(run: StoredRun) -> Figure:
    """A panel for each trait, the clearest first, with the axis whose weight changes most."""
    table, values = run.traits().dropna(), traits_of(run.tables)
    if table.empty or values is None:
        raise InputError("This run has no weights to draw. That takes participants=weights, and two or more axes.")
    # Of two axes, one rises as the other falls.
    steepest = table.loc[table.slope.abs().round(9).groupby(table.trait).idxmax()].sort_values("p", kind="stable")
    logs, names = log_weights(run.tables).groupby("participant").mean(), axis_names(run)
    figure, every = panels(min(len(steepest), MOST_TRAITS), (3.6, 3.2), 3)
    for axes, each in zip(every, steepest.itertuples(), strict=False):
        both = pd.DataFrame({"x": values[each.trait], "y": logs.iloc[:, each.axis - 1]}).dropna()
        x = np.linspace(both.x.min(), both.x.max())
        line, low, high = (both.y.mean() + slope * (x - both.x.mean()) for slope in (each.slope, each.low, each.high))
        ratio, line, low, high = (np.exp(beside_the_others(y, logs.shape[1])) for y in (both.y, line, low, high))
        axes.scatter(both.x, ratio, 18, linewidths=0, **look(0))
        axes.fill_between(x, low, high, color=COLOURS[3], alpha=0.15, linewidth=0)
        axes.plot(x, line, color=COLOURS[3])
        axes.set(xlabel=shortened(each.trait), ylabel=f"weight of {names[each.axis - 1]}\nbeside the other axes")
        axes.set_title(p_value(each.p), size="medium")
    cut = f" These are the clearest {MOST_TRAITS} of {len(steepest)} traits." * (len(steepest) > MOST_TRAITS)
    figure.supxlabel(
        f"A band is the {run.level:.0%} interval of the slope.{cut}", size="small", color="0.35", wrap=True
    )
    return figure


def scales(run: StoredRun, by: str) -> Figure:
    table = run.tables["scales"].merge(run.scale()[["level"]], on="item").sort_values("level")
    table = table[table.participant.isna() == (by == "group")].fillna({"participant": "", "group": ""})
    people = run.tables.get("participants")
    flagged = set() if people is None else set(people.participant[people.stands_out])
    if by == "group" and run.compared_groups and run.compared_groups.has_weights:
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

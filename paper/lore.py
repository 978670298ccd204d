"""The tables and figures of Anand et al., ICLR 2026."""

from dataclasses import replace

from paper import rivals, rows
from paper.output import published, share_legend, write_figure, write_tables
from qoe_cli.report import figures, plots, projection, tables
from qoe_cli.report.formats import Grid
from qoe_cli.report.records import Record
from qoe_cli.report.tables import Cell, Place

LOSSES = {"soe": "SOE", "tste": "t-STE", "ckl": "CKL", "gnmds1": "GNMDS"}
RIVALS = {f"cblearn {method}": f"{method} (cblearn)" for method in rivals.METHODS}
METHODS = ("LORE", "dim=auto", *LOSSES.values(), *RIVALS.values())
# Each experiment's swept key, its name on an axis, and its title.
SWEEPS = {
    "lore_share": ("dataset.n_trials", "triplets, of 58,800 possible", "Share of questions asked (true rank 5)"),
    "lore_rank": ("dataset.true_rank", "true rank", "True rank"),
    "lore_items": ("dataset.n_items", "items", "Items (true rank 5)"),
    "lore_noise": ("dataset.noise", "noise", "Noise (true rank 5)"),
    "lore_semantic": ("dataset.true_rank", "true rank", "Simulated perception"),
}
TRUE_RANK = 5
RANKS = "A baseline's rank counts its singular values above 1% of the largest."
GNMDS = (
    "GNMDS is gnmds1, whose hinge is on distances, as Hou et al. have it. That of Agarwal et al., and cblearn's, is on "
    "squared distances."
)


def method(record: Record) -> str:
    if record.keys.get("regularizer") == "lore":
        return "LORE"
    return "dim=auto" if record.keys.get("dim") == "auto" else (LOSSES | RIVALS)[record.keys["loss"]]


def by_method(records: list[Record], x: str, metric: str) -> dict[Place, Cell]:
    cells: dict[Place, Cell] = {}
    for name in METHODS:
        # With the number of items, the number of triplets changes too.
        for value in {record.keys[x] for record in records if method(record) == name}:
            own = [record for record in records if method(record) == name and record.keys[x] == value]
            cells[name, value] = tables.tabulate(own, [], metric)[()]
    return dict(sorted(tables.in_order(cells).items(), key=lambda entry: METHODS.index(entry[0][0])))


def accuracy(cell: Cell) -> str:
    return replace(cell, values=1 - cell.values).text(4)


def real_table() -> None:
    records, sections = rows.records("lore_real"), []
    for dataset, metric in {"food": "test_error", "materials": "majority_error", "cars": "test_error"}.items():
        own = [record for record in records if record.keys["dataset"] == dataset]
        ranks, errors, times = (by_method(own, "dataset", each) for each in ("rank", metric, "fit_seconds"))
        grid: Grid = [["method", "runs", "rank", "published", "accuracy", "published", "fit seconds"]]
        for place, cell in tables.mark_best(errors, 1, metric).items():
            late = [each.row["message"] for each in own if method(each) == place[0] and each.row["status"] != "ok"]
            rank, score, time = (
                (ranks[place].text(1), accuracy(cell), times[place].text(2)) if cell.records else ("-", "-", late[0])
            )
            theirs = [published(f"lore_{dataset}", place[0], column) for column in ("rank", "accuracy")]
            grid.append([place[0], str(len(cell.values)), rank, theirs[0], score, theirs[1], time])
        theirs = [published(f"lore_{dataset}", "best baseline", column) for column in ("rank", "accuracy")]
        grid.append(["the paper's best baseline", "", "", theirs[0], "", theirs[1], ""])
        scored = "each question's majority" if metric == "majority_error" else "every test vote"
        sections.append(
            (f"{dataset.title()}, split.by={own[0].keys['split.by']}, scored against {scored}. {RANKS}", grid)
        )
    write_tables("lore_real", "LORE on real data", sections, GNMDS)


def sweep(name: str) -> None:
    key, label, title = SWEEPS[name]
    records, figure, sections = rows.records(name), figures.canvas(11.5, 4.2), []
    for axes, metric in zip(figure.subplots(1, 2), ("rank", "test_error"), strict=True):
        cells = by_method(records, key, metric)
        plots.draw_sweep(axes, cells, ["method", key], metric)
        axes.set_xlabel(label)
        sections.append(
            (
                f"{metric}, mean ± standard deviation.",
                tables.pivot(tables.mark_best(cells, 1, metric), ["method"], [key], metric),
            )
        )
    x = sorted({float(record.keys[key]) for record in records})
    figure.axes[0].plot(
        x, x if key == "dataset.true_rank" else [TRUE_RANK] * len(x), color="0.85", linewidth=7, zorder=0
    )
    figure.suptitle(f"{title}. Mean ± standard deviation; the thick grey line is the truth.")
    share_legend(figure)
    write_figure(name, figure)
    write_tables(
        name, f"{title}. cblearn's methods have one seed, and fail past {rivals.LIMIT_SECONDS} s", sections, GNMDS
    )


def lambda_sweep() -> None:
    records, figure, sections = rows.records("lore_lambda"), figures.canvas(11.5, 4.2), []
    keys = ["dataset.true_rank", "regularizer.strength"]
    for axes, metric in zip(figure.subplots(1, 2), ("rank", "test_error"), strict=True):
        cells = tables.in_order(tables.tabulate([each for each in records if method(each) == "LORE"], keys, metric))
        auto = tables.in_order(tables.tabulate([each for each in records if method(each) != "LORE"], keys[:1], metric))
        plots.draw_sweep(
            axes, {(f"true rank {rank}", strength): cell for (rank, strength), cell in cells.items()}, keys, metric
        )
        axes.set_xlabel("lambda")
        for series, cell in enumerate(auto.values()):
            axes.axhline(cell.mean, color=figures.COLOURS[series], linestyle=":")
        both = cells | {(*place, "none, with dim=auto"): cell for place, cell in auto.items()}
        sections.append(
            (
                f"{metric}, mean ± standard deviation.",
                tables.pivot({place[::-1]: cell for place, cell in both.items()}, ["lambda"], keys[:1], metric),
            )
        )
    figure.suptitle("LORE by lambda. Mean ± standard deviation; dotted lines are dim=auto.")
    share_legend(figure)
    write_figure("lore_lambda", figure)
    write_tables("lore_lambda", "LORE by lambda", sections)


def food_axes() -> None:
    sections = []
    for record in sorted(rows.records("lore_axes"), key=method):
        ends = projection.axis_ends(rows.as_run(record.row), n_axes=3, n_items=6)
        grid = [
            ["axis", "low end", "high end"],
            *([str(axis), *map("; ".join, pair)] for axis, pair in enumerate(ends, start=1)),
        ]
        sections.append((f"{method(record)}, which finds rank {record.row['rank']} on all the judgments.", grid))
    write_tables("lore_axes", "Food's first three axes, with the dishes at each end", sections)


def draw() -> None:
    real_table()
    for name in SWEEPS:
        sweep(name)
    lambda_sweep()
    food_axes()

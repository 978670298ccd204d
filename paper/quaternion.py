"""The tables and figures of Hou et al., IJCAI 2022."""

from dataclasses import replace
from typing import NamedTuple

from paper import rows
from paper.output import published, share_legend, write_figure, write_tables
from qoe_cli.report import figures, maps, plots, projection, tables
from qoe_cli.report.formats import Grid
from qoe_cli.report.names import add_names
from qoe_cli.report.records import Record, where
from qoe_cli.report.tables import Cell, Place

DATASETS = ("Synthetic", "Music", "Food", "Bird")
LOSSES = ("gnmds1", "gnmds2", "ckl", "ste", "tste")
VARIANTS = {"_protocol": "the paper's protocol", "": "qoe's defaults"}
BASELINE = "euclidean, best loss"
BEST_LOSS = "Where no loss is named, each seed takes the one of the five with the lowest validation error."
TUNED_BASELINE = "euclidean, choice"
TUNED = "Test error with loss=choice, whose scale and tail each space chooses on validation data."
MERELY_EUCLIDEAN = {("quatQ", "flat"): " (merely Euclidean)", ("matrix", "flat"): " (merely Euclidean)"}


class Line(NamedTuple):
    label: str
    condition: str
    in_paper: str = ""


def lines(records: list[Record], spaces: tuple[str, ...]) -> list[Line]:
    """The paper's own rows stand beside the distance of its public code, where that was run."""
    found = []
    for space in spaces:
        distances = {record.keys["space.distance"] for record in records if record.keys["space"] == space}
        names = {"released" if "released" in distances else "chordal": space, "flat": f"{space} w/o dis"}
        for distance in (each for each in ("chordal", "printed", "released", "flat") if each in distances):
            label = f"{space}, {distance}{MERELY_EUCLIDEAN.get((space, distance), '')}"
            found.append(Line(label, f"space={space} space.distance={distance}", names.get(distance, "")))
    return found


def cells_of(records: list[Record], shown: list[Line], column: str, metric: str = "test_error") -> dict[Place, Cell]:
    best_of = None if column == "loss" else "loss"
    return {
        (line.label, *place): cell
        for line in shown
        for place, cell in tables.in_order(
            tables.tabulate(where(records, line.condition.split()), [column], metric, best_of)
        ).items()
    }


def beside_published(table: str, cells: dict[Place, Cell], shown: list[Line], column: str) -> Grid:
    header, *body = tables.pivot(tables.mark_best(cells, 1, "test_error"), ["method"], [column], "test_error")
    values = [title.partition("=")[2] for title in header[1:]]
    theirs = [
        ["published"] * len(values),
        *([published(table, line.in_paper, value) for value in values] for line in shown),
    ]
    return [
        [ours[0], *(cell for pair in zip(ours[1:], other, strict=True) for cell in pair)]
        for ours, other in zip([header, *body], theirs, strict=True)
    ]


def with_papers_losses(records: list[Record]) -> list[Record]:
    return [record for record in records if record.keys["loss"] in LOSSES]


def paired_differences(cells: dict[Place, Cell], baseline: str) -> tuple[str, Grid]:
    paired = tables.against(cells, ["method", "dim"], {"method": [baseline]})
    differences = {place: replace(cell, values=cell.values[:0]) for place, cell in paired.items() if cell.difference}
    caption = f"Paired difference from {baseline}, with its 95% interval."
    return caption, tables.pivot(differences, ["method"], ["dim"], "test_error")


def main_table(number: int, variant: str) -> None:
    every = rows.records(f"table{number}{variant}")
    records, tuned = with_papers_losses(every), [record for record in every if record.keys["loss"] == "choice"]
    losses = [loss for loss in LOSSES if any(record.keys["loss"] == loss for record in records)]
    shown = [Line(f"euclidean, {loss}", f"space=euclidean loss={loss}", f"euclidean {loss}") for loss in losses]
    others = [Line("hyperbolic", "space=hyperbolic", "hyperbolic"), *lines(records, ("quatQ", "quatR"))]
    spaces = [Line(BASELINE, "space=euclidean"), *others]
    sections = [
        (
            f"Test error, mean ± standard deviation. {BEST_LOSS}",
            beside_published(f"table{number}", cells_of(records, shown + spaces, "dim"), shown + spaces, "dim"),
        ),
        paired_differences(cells_of(records, spaces, "dim"), BASELINE),
    ]
    if tuned:
        cells = cells_of(tuned, [Line(TUNED_BASELINE, "space=euclidean"), *others], "dim")
        grid = tables.pivot(tables.mark_best(cells, 1, "test_error"), ["method"], ["dim"], "test_error")
        sections += [(TUNED, grid), paired_differences(cells, TUNED_BASELINE)]
    write_tables(
        f"table{number}{variant}", f"Table {number}: {DATASETS[number - 1]}, under {VARIANTS[variant]}", sections
    )


def matrix_table(variant: str) -> None:
    records = rows.records(f"table5{variant}")
    shown = lines(records, ("matrix", "quatQ", "quatR"))
    grid = beside_published("table5", cells_of(records, shown, "loss"), shown, "loss")
    caption = (
        "Test error on Music, mean ± standard deviation. The matrix has 9 numbers an item, and the quaternions D = 8."
    )
    write_tables(f"table5{variant}", f"Table 5: a free 3 x 3 matrix, under {VARIANTS[variant]}", [(caption, grid)])


def curves(name: str, experiment: str, x: str, metrics: list[str], title: str) -> None:
    """The first metric is drawn, and each gets a table."""
    figure, sections = figures.canvas(11, 4.2), []
    for axes, (variant, label) in zip(figure.subplots(1, 2), VARIANTS.items(), strict=True):
        records = [
            each
            for each in with_papers_losses(rows.records(experiment + variant))
            if each.keys.get("space.distance", "chordal") == "chordal"
        ]
        found = {metric: tables.in_order(tables.tabulate(records, ["space", x], metric, "loss")) for metric in metrics}
        plots.draw_sweep(axes, found[metrics[0]], ["space", x], metrics[0])
        axes.set_title(label)
        for metric, cells in found.items():
            grid = tables.pivot(tables.mark_best(cells, 1, metric), ["space"], [x], metric)
            sections.append((f"{metric}, under {label}.", grid))
    figure.suptitle(f"{title} (mean ± standard deviation)")
    share_legend(figure)
    write_figure(name, figure)
    write_tables(name, title, sections)


def map_figure(name: str, size: tuple[float, float], with_names: bool) -> None:
    runs, figure = [rows.as_run(record.row) for record in rows.records(name)], figures.canvas(*size)
    for axes, run in zip(
        figure.subplots(1, len(runs), squeeze=False)[0], sorted(runs, key=lambda run: run.row["space"]), strict=True
    ):
        plane = projection.tsne_plane(run)
        maps.draw_map(axes, run, plane)
        if with_names:
            add_names(axes, run.items, plane.points)
    if not with_names:
        share_legend(figure)
    write_figure(name, figure)


def draw() -> None:
    for variant in VARIANTS:
        for number in range(1, len(DATASETS) + 1):
            main_table(number, variant)
        matrix_table(variant)
    curves("figure3", "table2", "dim", ["mean_label_auc", "label_auc"], "Figure 3: genres on Music, with the best loss")
    curves("figure6", "figure6", "split.ratio", ["test_error"], "Figure 6: Food at D = 4 with t-STE, by test share")
    map_figure("figure4", (13, 10), with_names=True)
    map_figure("figure5", (11, 4.6), with_names=False)

"""The tables and figures of Hou et al., IJCAI 2022."""

from dataclasses import replace
from typing import NamedTuple

from paper import rows
from paper.output import published, share_legend, write_figure, write_tables
from qoe_cli.report import figures, maps, plots, projection, tables
from qoe_cli.report.formats import Grid
from qoe_cli.report.records import Record, where
from qoe_cli.report.tables import Cell, Place

DATASETS = ("Synthetic", "Music", "Food", "Bird")
LOSSES = ("gnmds1", "gnmds2", "ckl", "ste", "tste")
VARIANTS = {"_protocol": "the paper's protocol", "": "qoe's defaults"}
BASELINE = "euclidean, best loss"
BEST_LOSS = "Where no loss is named, each seed takes the one of the five with the lowest validation error."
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


def main_table(number: int, variant: str) -> None:
    records = rows.records(f"table{number}{variant}")
    losses = [loss for loss in LOSSES if any(record.keys["loss"] == loss for record in records)]
    shown = [Line(f"euclidean, {loss}", f"space=euclidean loss={loss}", f"euclidean {loss}") for loss in losses]
    spaces = [Line(BASELINE, "space=euclidean"), Line("hyperbolic", "space=hyperbolic", "hyperbolic")]
    spaces += lines(records, ("quatQ", "quatR"))
    cells = cells_of(records, shown + spaces, "dim")

    paired = tables.against(cells_of(records, spaces, "dim"), ["method", "dim"], {"method": [BASELINE]})
    differences = {place: replace(cell, values=cell.values[:0]) for place, cell in paired.items() if cell.difference}
    write_tables(
        f"table{number}{variant}",
        f"Table {number}: {DATASETS[number - 1]}, under {VARIANTS[variant]}",
        [
            (
                f"Test error, mean ± standard deviation. {BEST_LOSS}",
                beside_published(f"table{number}", cells, shown + spaces, "dim"),
            ),
            (
                f"Paired difference from {BASELINE}, with its 95% interval.",
                tables.pivot(differences, ["method"], ["dim"], "test_error"),
            ),
        ],
    )


def matrix_table(variant: str) -> None:
    records = rows.records(f"table5{variant}")
    shown = lines(records, ("matrix", "quatQ", "quatR"))
    grid = beside_published("table5", cells_of(records, shown, "loss"), shown, "loss")
    caption = (
        "Test error on Music, mean ± standard deviation. The matrix has 9 numbers an item, and the quaternions D = 8."
    )
    write_tables(f"table5{variant}", f"Table 5: a free 3 x 3 matrix, under {VARIANTS[variant]}", [(caption, grid)])


def curves(name: str, experiment: str, x: str, metric: str, title: str) -> None:
    figure, sections = figures.canvas(11, 4.2), []
    for axes, (variant, label) in zip(figure.subplots(1, 2), VARIANTS.items(), strict=True):
        records = [
            each
            for each in rows.records(experiment + variant)
            if each.keys.get("space.distance", "chordal") == "chordal"
        ]
        cells = tables.in_order(tables.tabulate(records, ["space", x], metric, best_of="loss"))
        plots.draw_sweep(axes, cells, ["space", x], metric)
        axes.set_title(label)
        sections.append(
            (f"{metric}, under {label}.", tables.pivot(tables.mark_best(cells, 1, metric), ["space"], [x], metric))
        )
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
            maps.add_names(axes, run.items, plane.points)
    if not with_names:
        share_legend(figure)
    write_figure(name, figure)


def draw() -> None:
    for variant in VARIANTS:
        for number in range(1, len(DATASETS) + 1):
            main_table(number, variant)
        matrix_table(variant)
    curves("figure3", "table2", "dim", "label_auc", "Figure 3: genres on Music, with the best loss")
    curves("figure6", "figure6", "split.ratio", "test_error", "Figure 6: Food at D = 4 with t-STE, by test share")
    map_figure("figure4", (13, 10), with_names=True)
    map_figure("figure5", (11, 4.6), with_names=False)

"""From what was asked of `qoe plot` to a figure."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles.features import read_features
from qoe_cli.report import compared, figures, geometries, groups, maps, people, plots, projection, tables
from qoe_cli.report.colourings import colouring
from qoe_cli.report.names import add_names
from qoe_cli.report.records import Record, distinguishing, key_names, order
from qoe_cli.results.features import single_features
from qoe_cli.results.run import StoredRun
from qoe_cli.results.store import Warn
from qoe_cli.support.errors import InputError, listing, suggestion

# The figures that take no options but a size and a title.
PLAIN = {
    draw.__name__: draw
    for draw in (plots.scale, plots.spectrum, plots.dimension, plots.shepard, plots.learning, people.participants)
} | {"geometries": geometries.geometries, "asymmetry": geometries.asymmetry, "traits": people.traits}
OF_MAPS = ("axes", "color", "images", "names", "features", "against", "turn", "regions")
OPTIONS = {"map": OF_MAPS, "tsne": ("color", "images", "names"), "tree": ("color", "images", "clusters")}
OPTIONS |= dict.fromkeys(["groups", "kinds", "weights"], ("axes",))
KINDS = (*OPTIONS, *PLAIN)
MOST_CURVES = 200


class Options(NamedTuple):
    """`qoe plot --help` explains each."""

    kind: str | None = None
    x: str | None = None
    by: list[str] | None = None
    metric: str | None = None
    best_of: str | None = None
    title: str | None = None
    size: tuple[float, float] | None = None
    axes: tuple[int, int] | None = None  # counted from 1
    color: str | None = None
    images: bool = False
    names: list[str] | None = None
    features: Any = None  # a path or a table, or True for the run's own
    against: str | None = None
    turn: str | None = None
    regions: bool = True
    clusters: int | None = None
    level: float | None = None

    @property
    def is_of_several(self) -> bool:
        return bool(self.x or self.by or self.metric or self.best_of)

    def beyond(self, allowed: Sequence[str]) -> list[str]:
        """The options of single figures that were given, and are not among these."""
        own = {name for names in OPTIONS.values() for name in names} - set(allowed)
        return [name for name in self._fields if name in own and getattr(self, name) is not self._field_defaults[name]]

    def adjusted(self, figure: Figure) -> Figure:
        """With the size and the title that were asked for."""
        if self.size:
            figure.set_size_inches(self.size)
        if self.title is not None and len(figure.axes) == 1:
            figure.axes[0].set_title(self.title, wrap=True)
        elif self.title:
            figure.suptitle(self.title, wrap=True)
        return figures.fitted_in(figure)


def of_several(records: Sequence[Record], asked: Options, load: Callable[[str], StoredRun]) -> Figure:
    """A metric against a key, or the learning curves of several runs."""
    is_of_curves = asked.kind == "learning" and not (asked.x or asked.metric or asked.best_of)
    if asked.beyond(()) or asked.level or not (is_of_curves or (asked.x and not asked.kind)):
        raise InputError("Draw one run (map, spectrum, ...), a metric (--x KEY), or curves (learning --by KEY).")
    [*best_of], by = key_names(records, filter(None, [asked.best_of])), key_names(records, asked.by or [])
    with figures.style(asked.size):
        if is_of_curves:
            return asked.adjusted(_curves(records, by + distinguishing(records, by), load))
        x, metric = key_names(records, [asked.x or ""]), asked.metric or "test_error"
        keys = (by or key_names(records, distinguishing(records, x, *best_of))) + x
        cells = tables.in_order(tables.tabulate(records, keys, metric, *best_of))
        tables.require_values(cells, metric)
        figure, failed = figures.canvas(7.2), sum(cell.failed for cell in cells.values())
        plots.draw_sweep(axes := figure.subplots(), cells, keys, metric)
        if any(len(cell.values) > 1 for cell in cells.values()):
            axes.set_ylabel(f"{axes.get_ylabel()} (mean ± standard deviation)", wrap=True)
        axes.set_title(f"{failed} failed runs left out" if failed else "", size="medium")
        return asked.adjusted(figure)


def of_one(whole: StoredRun, asked: Options, warn: Warn) -> Figure:
    run, kind = whole.at_level(asked.level or whole.level).placed, asked.kind or "map"
    if asked.axes and (len(set(asked.axes)) != 2 or min(asked.axes) < 1):
        raise InputError("axes: expected two different axes, which count from 1.")
    shown = asked.axes and (asked.axes[0] - 1, asked.axes[1] - 1)
    if kind not in KINDS:
        raise InputError(f"Unknown plot {kind}. {suggestion(kind, KINDS)}")
    is_scale = kind in ("map", "tsne") and run.space.needs_levels
    if wrong := asked.beyond(() if is_scale else OPTIONS.get(kind, ())):
        cause = "A scale is drawn against its levels, so it" if is_scale else f"The plot {kind}"
        raise InputError(
            f"{cause} takes no {' or '.join(f'--{name}' for name in wrong)}.".replace("--regions", "--no-regions")
        )
    with figures.style(asked.size):
        if is_scale or kind in PLAIN:
            return asked.adjusted(PLAIN["scale" if is_scale else kind](run))
        if kind == "tree":
            return asked.adjusted(geometries.tree(run, asked.color, asked.images, asked.clusters))
        if kind in ("groups", "kinds"):
            return getattr(groups, kind)(run, asked.adjusted, shown)
        return asked.adjusted(people.weights(run, shown)) if kind == "weights" else _map(run, asked, shown, warn)


def _curves(records: Sequence[Record], keys: list[str], load: Callable[[str], StoredRun]) -> Figure:
    fitted = [record for record in records if record.row["status"] == "ok" and record.row["dim"]]
    if not 0 < len(fitted) <= MOST_CURVES:
        raise InputError(
            f"There are {len(fitted):,} curves, and a figure takes 1 to {MOST_CURVES}. Pick some with --where."
        )
    series: dict[str, list[pd.DataFrame]] = {}
    for record in sorted(fitted, key=lambda record: [*map(order, record.at(keys))]):
        name = ", ".join(filter(None, record.at(keys))) or "none"
        series.setdefault(name, []).append(load(record.row["run_id"]).tables["curves"])
    return plots.learning_curves(series, ", ".join(keys))


def _map(run: StoredRun, asked: Options, shown: tuple[int, int] | None, warn: Warn) -> Figure:
    if asked.turn and (shown or asked.against):
        raise InputError("--turn chooses the plane itself, so it takes no --axes or --against.")
    features, arrows = _features(run, asked.features, warn), {}
    if asked.against:
        values = _numbers(run, "against", asked.against, features)
        plane = projection.against(run, asked.against, values, shown[0] if shown else 0)
    elif asked.turn:
        plane = projection.turned_plane(run, asked.turn, _numbers(run, "turn", asked.turn, features))
    else:
        plane = projection.tsne_plane(run) if asked.kind == "tsne" else projection.principal_plane(run, shown)
    plane = plane if asked.regions else replace(plane, regions=[])
    if features is not None and asked.features is not None and not asked.against:
        arrows = compared.arrows(compared.directions_of(run, single_features(features)))
        if not arrows:
            warn("The map predicts no feature better than chance, so no arrow is drawn.")
    figure = figures.canvas(*(asked.size or ((7, 5.5) if len(run.z) <= maps.FEW_ITEMS or asked.against else (10, 8))))
    figure.set_dpi(figures.PRINT_DPI)
    axes, colours = figure.subplots(), colouring(run, asked.color, features)
    painted = maps.draw_map(axes, run, plane, colours)
    if asked.title is not None:
        axes.set_title(maps.with_warning(asked.title, run), wrap=True)
    if asked.against:
        figures.log_if_ratios(axes, plane.points[:, 0])
    is_named = np.isfinite(plane.points).all(axis=1) & (not asked.against)
    if asked.images:
        is_named &= ~maps.draw_images(axes, run, plane, None if colours.name == "none" else painted)
    if asked.names:
        chosen = {"all": run.items, "none": []}.get(",".join(asked.names))
        is_named = np.isin(run.items, list(map(run.find, asked.names)) if chosen is None else chosen)
    tips = maps.draw_arrows(axes, plane, arrows)
    figures.fitted_in(figure)
    left_out = add_names(axes, run.items, plane.points, is_named, tips, insists=bool(asked.names))
    if left_out and asked.names:
        warn(f"{left_out:,} of the names overlap others. A larger --size gives them room.")
    elif left_out:
        warn(f"There is no room for {left_out:,} of the names. A larger --size shows more, and so does --names all.")
    return figure


def _features(run: StoredRun, given: Any, warn: Warn) -> pd.DataFrame | None:
    if given is None or given is True:
        if given and "features" not in run.tables:
            raise InputError("This run's dataset.item_file had no features. Name a file: --features FILE")
        return run.tables.get("features")
    table, is_matrix, notes = read_features(given, run.items, Reading())
    if is_matrix:
        raise InputError("--features names a matrix of distances, which has no directions. Use qoe compare for it.")
    for note in notes:
        warn(note)
    return table


def _numbers(run: StoredRun, option: str, name: str, features: pd.DataFrame | None) -> np.ndarray:
    """A numeric feature, or the number in each item's own name."""
    columns = {} if features is None else dict(single_features(features).items())
    in_names = pd.Series(run.items).str.findall(r"\d+(?:\.\d+)?")
    if (in_names.map(len) == 1).all():
        columns.setdefault("name", in_names.str[0])
    if name not in columns:
        known = f"There are: {listing(columns)}." if columns else "Name a file of them with --features."
        raise InputError(f"--{option} {name}: the items have no such numeric feature. {known}")
    return columns[name].to_numpy(float)

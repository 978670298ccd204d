"""Figures of a run's geometry: the candidates, the tree, and the asymmetry that no geometry can hold."""

from statistics import fmean

import numpy as np
from matplotlib import rcParams
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import offset_copy

from qoe_cli.report import maps
from qoe_cli.report.colourings import colouring, from_column
from qoe_cli.report.figures import COLOURS, canvas, look, panels
from qoe_cli.report.geometry_words import SURE, named, p_value
from qoe_cli.report.names import shortened
from qoe_cli.report.projection import Plane
from qoe_cli.results.run import StoredRun
from qoe_cli.results.tree import Node
from qoe_cli.support.errors import InputError

ROW, ROW_OF_IMAGES, TALLEST = 0.17, 0.36, 40  # inches
MOST_BIASES = 40
# On a wider linear axis, the geometries that tie could not be told apart.
WIDEST_LINEAR = 10


def geometries(run: StoredRun) -> Figure:
    """Each one's paired difference from the Euclidean map. Those that lose by far get a logarithmic axis."""
    if "geometries" not in run.tables or run.tables["geometries"].skipped[1:].notna().all():
        raise InputError("This run compared no geometries. That takes space=auto, and a map with structure.")
    table = run.tables["geometries"].dropna(subset="gain").sort_values("gain", ascending=False, ignore_index=True)
    figure = canvas(6.4, 1.8 + 0.34 * len(table))
    axes = figure.subplots()
    for series, (label, rows) in enumerate({"chosen": table.chosen, "ties": table.ties}.items()):
        own = table[rows]
        axes.errorbar(
            own.gain, own.index, xerr=2 * own.gain_se, ls="", label=label if len(own) else None, **look(series)
        )
    rest = table[~(table.chosen | table.ties)]
    axes.errorbar(rest.gain, rest.index, xerr=2 * rest.gain_se, ls="", marker="D", color="0.5", markersize=4)
    names = [named(each.space, each.dim).removeprefix("a ").removeprefix("the ") for each in table.itertuples()]
    sizes = table.dim.map(lambda dim: f", {dim:.0f}-D", na_action="ignore").fillna("")
    axes.set_yticks(table.index, [name + size for name, size in zip(names, sizes, strict=True)])
    axes.axvline(0, color="0.7", linewidth=1, zorder=0)
    reach = table.gain.abs() + 2 * table.gain_se
    label = "held-out gain over the Euclidean map\n(nats, ± 2 standard errors)"
    of_the_best = max(reach[table.chosen | table.ties].max(), reach[reach > 0].min(), 1)
    if reach.max() > WIDEST_LINEAR * of_the_best:
        linear = 10 ** np.ceil(np.log10(of_the_best))
        axes.set_xscale("symlog", linthresh=linear, linscale=3)
        axes.xaxis.set_major_locator(FixedLocator(list(linear * np.r_[-np.logspace(5, 0, 6), -0.5, 0, 0.5, 1])))
        label += f"\nThe axis is logarithmic below \N{MINUS SIGN}{linear:,.0f}."
    axes.xaxis.set_major_formatter("{x:,g}")
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel=label)
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def tree(run: StoredRun, color: str | None = None, images: bool = False, clusters: int | None = None) -> Figure:
    """The distance of two items is the length of the horizontal lines between them."""
    found, n_items = run.tree(), len(run.items)
    nodes, depth, height = list(found.root.walk()), {found.root: 0.0}, dict[Node, float]()
    for node in nodes:
        depth |= {child: depth[node] + child.length for child in node.children}
    leaves = [node for node in nodes if not node.children]
    for node in reversed(nodes):
        height[node] = fmean(map(height.__getitem__, node.children)) if node.children else leaves.index(node)
    row = min(ROW_OF_IMAGES if images else ROW, TALLEST / n_items)
    figure = canvas(6.4, 1.4 + row * n_items)
    axes, size = figure.subplots(), min(rcParams["font.size"] - 1, 60 * row)
    corners = (
        [(depth[node], height[node]), (depth[node], height[child]), (depth[child], height[child])]
        for node in nodes
        for child in node.children
    )
    axes.add_collection(LineCollection(list(map(np.array, corners)), colors="0.25", linewidths=0.9, zorder=0))
    tips = np.array([(depth[leaf], height[leaf]) for leaf in sorted(leaves, key=lambda leaf: leaf.members[0])])
    colours = (
        from_column("cluster", found.cut(clusters).astype(str))
        if clusters
        else colouring(run, color, run.tables.get("features"))
    )
    plane = Plane(tips, ("path length", ""), [])
    painted = maps.draw_points(axes, colours, plane)
    if images:
        maps.draw_images(axes, run, plane, painted, side=66 * row)
    beside, before = (
        offset_copy(axes.transData, figure, x, y, "points") for x, y in [(4 + 33 * row * images, 0), (-1, 1)]
    )
    for name, tip in zip(run.items, tips, strict=True):
        axes.text(tip[0], tip[1], shortened(name), size=size, va="center", transform=beside)
    for node in (node for node in nodes if not np.isnan(node.support)):
        shade = COLOURS[3] if node.support >= SURE else "0.45"
        text = f"{100 * node.support:.0f}"
        axes.text(
            depth[node], height[node], text, size=size - 2, ha="right", va="bottom", color=shade, transform=before
        )
    if np.isfinite(found.support).any():
        figure.supxlabel("A number is the percentage of resamples that have the branch.", size="small", color="0.35")
    axes.set(ylim=(n_items - 0.3, -0.9), yticks=[])
    axes.spines.left.set_visible(False)
    return figure


def asymmetry(run: StoredRun) -> Figure:
    """Each pair's two orders against each other, and the items' biases."""
    if "asymmetry" not in run.tables:
        raise InputError("This run has no asymmetry to draw. That takes confusions, or values of pairs in both orders.")
    pairs, biases = run.tables["asymmetry"], run.tables["response_biases"].sort_values("bias")
    of_confusions, n_items = "confusions" in run.row["observations"], len(biases)
    biases = biases.loc[biases.bias.abs().nlargest(MOST_BIASES).index].sort_values("bias")
    figure, (of_pairs, of_items) = panels(2, (4.5, max(4.0, 1 + 0.14 * len(biases))))
    # Each pair is turned so that the item with the higher bias is second, which shows what the biases explain.
    bias = run.tables["response_biases"].set_index("item").bias
    is_turned = bias.reindex(pairs.item).to_numpy() > bias.reindex(pairs.other).to_numpy()
    towards, away = np.where(is_turned, [pairs.backward, pairs.forward], [pairs.forward, pairs.backward])
    of_pairs.scatter(away, towards, 10, COLOURS[0], alpha=0.5, linewidths=0, rasterized=len(pairs) > 500)
    of_pairs.axline((away.mean(),) * 2, slope=1, color="0.6", linewidth=1)
    value, role = ("share of responses", "as the response") if of_confusions else ("mean value", "second")
    of_pairs.set(xlabel=f"{value}, in the other order", ylabel=f"{value}, with the more\nfavoured item {role}")
    of_pairs.set_title(f"Test of the biases: {p_value(run.row['asymmetry_p'])}", size="medium")
    of_items.barh(np.arange(len(biases)), biases.bias, color=COLOURS[0])
    of_items.set_yticks(np.arange(len(biases)), map(shortened, biases.item), size="small")
    of_items.set_xlabel("response bias (log odds)" if of_confusions else "how much more alike as the second item")
    of_items.set_title(f"The {MOST_BIASES} largest of {n_items:,}" * (n_items > MOST_BIASES), size="medium")
    return figure

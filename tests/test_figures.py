"""Figures as a paper needs them: whole at one column, with names that cannot be mistaken."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.legend import Legend

import qoe_cli
from benchmarks import planted
from qoe_cli.report import figures
from qoe_cli.report.names import add_names

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    points, answers = planted.plane_study(20, 1500, 0.25, seed=0)
    keys = {"regularizer__strength": 0.1, "out": tmp_path_factory.mktemp("figures")}
    found = qoe_cli.fit(
        answers, dim=2, bootstrap=5, features=pd.DataFrame({"size": 2 ** np.arange(20.0), "x": points[:, 0]}), **keys
    )
    found.tables["embeddings"]["label"] = [f"a class with a rather long name, {item % 5}" for item in range(20)]
    return found


def is_whole(figure):
    figure.draw_without_rendering()
    texts = [text for axes in figure.axes for text in (axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts)]
    boxes = [
        each.get_window_extent()
        for each in [*(text for text in texts + figure.texts if text.get_text()), *figure.findobj(Legend)]
    ]
    return all(figure.bbox.padded(2).contains(*corner) for box in boxes for corner in box.get_points())


@pytest.mark.parametrize("kind", ["map", "spectrum", "learning"])
def test_nothing_is_cropped_at_one_column(study, kind):
    figure = study.plot(kind, size=(3.4, 2.6))
    assert is_whole(figure) and tuple(figure.get_size_inches()) == (3.4, 2.6)


@pytest.mark.exhaustive
def test_nor_of_the_plots_of_people_scales_and_sweeps():
    groups = qoe_cli.analyze(planted.group_study(seed=0, shift=0.4)[1], dim_max=4, bootstrap=0, split_halves=0)
    scale = qoe_cli.analyze(planted.scaling_study(0.15, 0)[1], bootstrap=20, out="scale")
    qoe_cli.sweep(
        dataset__n_items=20, dataset__n_trials=1500, dim=[2, 4, 8], loss=["tste", "soe"], repeats=2, out="sweep"
    )
    drawn = [groups.plot(kind, size=(3.4, 2.6)) for kind in ("dimension", "participants", "groups")]
    drawn += [scale.plot(size=(3.4, 2.6)), qoe_cli.plot(x="dim", out="sweep", size=(3.4, 2.6), title="")]
    assert all(map(is_whole, drawn)) and "90% bootstrap interval" in drawn[3].axes[0].get_legend_handles_labels()[1]
    assert "standard deviation" in drawn[4].axes[0].get_ylabel() and drawn[4].axes[0].get_xscale() == "log"


def test_a_map_shows_no_names_all_or_chosen_ones(study):
    def shown(names):
        return {text.get_text() for text in study.plot(names=names, size=(2, 2), color="none").axes[0].texts}

    assert (shown("none"), shown("all"), shown(["3", "12"])) == (set(), set(study.items), {"3", "12"})
    assert "90% bootstrap regions" in study.plot(title="").get_supxlabel()


def test_an_axis_is_drawn_against_a_feature(study):
    line = replace(study, row=study.row | {"rank": 1})
    [axes] = line.plot(against="size", color="none").axes
    x, y = axes.collections[0].get_offsets().T
    assert axes.get_xscale() == "log" and list(x) == list(2 ** np.arange(20.0))
    np.testing.assert_allclose(np.abs(y), np.abs(study.z[:, 0]), atol=1e-6)
    assert line.plot(against="name", color="none").axes[0].get_xscale() == "linear"
    with pytest.raises(qoe_cli.InputError, match="There are: size, x, name"):
        line.plot(against="weight")


@pytest.mark.parametrize(
    ("levels", "scale"), [([1, 2, 4, 8], "log"), ([0, 0.01, 0.03, 0.1, 0.3], "symlog"), ([1, 2, 3, 4, 5], "linear")]
)
def test_levels_that_are_spaced_by_ratios_get_a_log_axis(levels, scale):
    figures.log_if_ratios(axes := figures.canvas().subplots(), levels)
    assert axes.get_xscale() == scale


def placed_names(points, size):
    """For each item that is named: its name's box, every point's distance from that, and its leader if it has one."""
    axes = figures.canvas(*size).subplots()
    axes.scatter(*points.T)
    axes.margins(0.14)
    add_names(axes, [f"food {item}" for item in range(len(points))], points)
    axes.figure.draw_without_rendering()
    on_page = axes.transData.transform(points)
    leaders = {int(np.linalg.norm(points - line.get_xydata()[0], axis=1).argmin()): line for line in axes.lines}
    boxes = {int(text.get_text()[5:]): text.get_window_extent() for text in axes.texts}
    return {
        item: (box, np.linalg.norm(np.maximum(box.p0 - on_page, on_page - box.p1).clip(0), axis=1), leaders.get(item))
        for item, box in boxes.items()
    }


@pytest.mark.parametrize(("count", "clusters", "size"), [(100, 100, (10, 8)), (36, 3, (7, 5.5))])
def test_a_name_is_clearly_nearest_to_its_own_point_or_has_a_leader_to_it_alone(count, clusters, size):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(clusters, 2))[np.arange(count) % clusters] + 0.08 * rng.normal(size=(count, 2))
    names = placed_names(points, size)
    assert len(names) > 0.85 * count and any(leader for *_, leader in names.values())
    for item, (box, gaps, leader) in names.items():
        if leader is None:
            assert np.delete(gaps, item).min() > 1.5 * gaps[item]
            continue
        np.testing.assert_allclose(leader.get_xydata()[0], points[item])
        assert max(to_rgb(leader.get_color())) < 0.2 and leader.get_zorder() > leader.axes.collections[0].get_zorder()
        path = np.linspace(*leader.axes.transData.transform(leader.get_xydata()), 50)
        assert box.padded(2).contains(*path[-1])
        assert not any(other.padded(2).count_contains(path) for other, *_ in names.values() if other is not box)

"""A ranking of models in words, in tables and in one figure."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from qoe_cli.report.figures import canvas, look
from qoe_cli.report.formats import Grid
from qoe_cli.report.words import has_noise_ceiling
from qoe_cli.results.models import SCORES, Ranking
from qoe_cli.scoring.uncertainty import LEVEL, SIGNIFICANT
from qoe_cli.support.errors import listing

TITLES = {"raw": "raw", "mapped": "after a linear map"}


def has_ceiling(ranking: Ranking) -> bool:
    return has_noise_ceiling(ranking.about)


def of_one(ranking: Ranking) -> str:
    [model] = ranking.models.itertuples()
    return (
        f"Of {_judgments(ranking)}, the raw distances get {model.raw_error:.1%} wrong. After a linear map that has not "
        f"seen a judgment's items, they get {model.mapped_error:.1%} wrong ({LEVEL:.0%} interval "
        f"{model.mapped_low:.1%} to {model.mapped_high:.1%}). Chance is {ranking.about['chance']:.0%}."
    )


def sentences(ranking: Ranking) -> list[str]:
    about, found = ranking.about, [_verdict(ranking, score) for score in reversed(SCORES)]
    found.append(
        f"The errors are on {_judgments(ranking)}, where chance is {about['chance']:.0%}. "
        "The linear map has not seen the items of the judgment that it predicts."
    )
    if has_ceiling(ranking):
        found.append(
            f"On repeated questions, the noise ceiling is {about['ceiling_low']:.1%} to {about['ceiling_high']:.1%}."
        )
    elif not about["of_values"]:
        found.append("Too few questions were repeated to give a noise ceiling.")
    return found


def grid(ranking: Ranking) -> Grid:
    repeated = ["repeated questions, raw", "repeated questions, mapped"] * has_ceiling(ranking)
    rows = [["model", "features", *(f"error {TITLES[score]} ({LEVEL:.0%} interval)" for score in SCORES), *repeated]]
    for model in ranking.models.to_dict("records"):
        errors = [
            "{:.1%} ({:.1%} to {:.1%})".format(*(model[f"{score}_{each}"] for each in ("error", "low", "high")))
            for score in SCORES
        ]
        errors += [f"{model[f'{score}_repeated_error']:.1%}" for score in SCORES if repeated]
        rows.append([model["model"], f"{model['features']:,}" if model["features"] else "a matrix", *errors])
    return rows


def grid_of_differences(ranking: Ranking) -> Grid:
    interval = f"simultaneous {1 - SIGNIFICANT:.0%} interval"
    return [["score", "model", "other", "difference in error, in points", interval, "corrected p"]] + [
        [
            TITLES[each.score],
            each.model,
            each.other,
            f"{100 * each.difference:+.1f}",
            f"{100 * each.low:+.1f} to {100 * each.high:+.1f}",
            "< 0.001" if each.p < 0.001 else f"{each.p:.3f}",
        ]
        for each in ranking.differences.itertuples()
    ]


def figure(ranking: Ranking) -> Figure:
    models, about = ranking.models, ranking.about
    drawn = canvas(6.4, 1.7 + 0.4 * len(models))
    axes, places = drawn.subplots(), np.arange(len(models))
    for series, score in enumerate(SCORES):
        error, low, high = (models[f"{score}_{each}"] for each in ("error", "low", "high"))
        spread = [error - low, high - error]
        axes.errorbar(error, places + 0.25 * series - 0.125, xerr=spread, ls="", label=TITLES[score], **look(series))
    axes.axvline(about["chance"], color="0.4", ls=":", label="chance")
    if has_ceiling(ranking):
        axes.axvspan(
            about["ceiling_low"], about["ceiling_high"], color="0.88", label="noise ceiling of repeated questions"
        )
    axes.set_yticks(places, models.model)
    axes.set(ylim=(len(models) - 0.5, -0.5), xlabel=f"error, with {LEVEL:.0%} intervals over items and people")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    drawn.legend(loc="outside upper center", ncols=2)
    return drawn


def _judgments(ranking: Ranking) -> str:
    about = ranking.about
    what = "the order of {:,} values" if about["of_values"] else "{:,} answers"
    return f"{what.format(about['n_answers'])} about {about['n_items']:,} items"


def _verdict(ranking: Ranking, score: str) -> str:
    best = ranking.models.sort_values(f"{score}_error").iloc[0]
    against = ranking.differences[(ranking.differences.score == score) & (ranking.differences.model == best.model)]
    how = "After a linear map" if score == "mapped" else "By their raw distances"
    if len(alike := against.other[against.p >= SIGNIFICANT]):
        return f"{how}, {best.model} has the lowest error, but this study cannot tell it from {listing(alike)}."
    if best[f"{score}_high"] >= ranking.about["chance"]:
        return f"{how}, {best.model} has the lowest error, but it is not clearly better than chance."
    others = "each other model" if len(against) > 1 else against.other.iloc[0]
    return f"{how}, {best.model} predicts the judgments better than {others}."

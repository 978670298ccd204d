"""What a search says of the dimension: whether there is any, which others fit as well, and whether more could."""

from dataclasses import dataclass, replace

import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted
from qoe_cli.scoring.uncertainty import beats_chance, half_width, mean_and_error
from qoe_cli.selection.held_out import Gain, HeldOut, compare, held_out
from qoe_cli.selection.moves.dimension import AMPLE, Dimension
from qoe_cli.selection.search import Search

# In nats per coordinate, the weakest axis must gain this much before the absence of a further one means anything.
CLEAR_GAIN = 1.5
# Fitting a coordinate costs this much in held-out loss, whether or not the axis is real (Akaike, 1974).
COST_OF_FITTING = 0.5
# The fewest judgments per item and axis that can rule out one more axis.
JUDGMENTS_PER_COORDINATE = 7
# In cross-validation any two questions that agree by luck help each other, which doubles the variance of the
# error under guessing. The best of many dimensions is tested, so the bar is 3 such standard errors.
STANDARD_ERRORS_FROM_CHANCE = 3 * 2**0.5
STANDARD_ERRORS_TO_RULE_OUT = 2
# A mean of planes or of piles is not quite a map, so spare axes save up to this share of the errors in its order.
SHARE_OF_ERRORS = 0.05
TIMES_THE_INTERVAL = 1.6  # a 90% interval this much wider is one of about 99%


@dataclass(frozen=True)
class Evidence:
    """What cross-validation says about the dimension."""

    dim: int
    low: int
    high: int | None  # None if the data cannot rule out more
    curve: pd.DataFrame  # the held-out loss and error of each dimension
    judgments_needed: int | None = None  # to rule out more, roughly
    at_the_top: bool = False  # whether it was dim_max that ended the search
    fitted: Fitted | None = None  # the chosen model on one fold
    weakest_axis: float | None = None  # the spread from which a further axis would have been found
    is_clustered: bool = False
    has_axis_of_change: bool = False  # whether a further axis predicts better, but only by taking up the groups' change

    @property
    def could_hide_an_axis(self) -> bool:
        return self.high is None and self.weakest_axis is None


def weigh(
    search: Search, move: Dimension, chosen: HeldOut, people_agree: bool = False, has_structure: bool = False
) -> Evidence:
    """With `has_structure`, another search has shown that already.

    So has the agreement of people. The pairs were then seen, so no dimension is ruled out.
    """
    data, dim = search.folds.observations.data, chosen.model.dim
    tried = _ladder(search, chosen)
    # A walk ends where the likelihood falls far behind, which need not rule that dimension out.
    while tried[0].model.dim > move.step and not _is_ruled_out(search, tried[0], chosen):
        tried.insert(
            0, search.best_along([replace(tried[0].model, dim=tried[0].model.dim - move.step)], tried[0], move)
        )
    nothing = _without_a_map(search, tried[0])
    curve = _curve([nothing, *tried])
    # Only the first assumptions are tested, since the best of several would beat chance more often.
    first = min(_ladder(search, search.trail[0]), key=search.cost)
    if not (people_agree or has_structure or _beats_chance(search, first, nothing)):
        n_independent = data.information if data.blocks else len(search.folds.totals(1.0)) / search.folds.share
        if n_independent >= AMPLE * data.n_items:
            return Evidence(0, 0, 0, curve)
        return Evidence(0, 0, None, curve, _roughly(AMPLE * data.n_items, data))

    worse = [each.model.dim for each in tried if each.model.dim != dim and _is_ruled_out(search, each, chosen)]
    low = max([each + move.step for each in worse if each < dim], default=tried[0].model.dim)
    # Under people's weights, a further axis may serve one person's quirks, and be no part of the map that they share.
    if shared := [each for each in search.trail if not each.model.participants.stretches_axes]:
        low = min(low, min(shared, key=search.cost).model.dim)
    high = min([each - move.step for each in worse if each > dim], default=tried[-1].model.dim)
    found = Evidence(dim, low, high, curve, fitted=chosen.solutions[0].fitted)
    if people_agree:
        # With nearly as many coordinates as pairs, a spare axis fits what a local minimum has left of them.
        return replace(found, low=max(low - move.step, move.step), high=None, fitted=None)
    if dim == move.limit < move.most:
        return replace(found, high=None, at_the_top=True)

    # An axis's gain, before the cost of fitting it, grows in proportion to the number of judgments.
    fewer, per_step = (
        [nothing, *(each for each in tried if each.model.dim < dim)][-1],
        data.n_items * chosen.model.space.freedom(move.step),
    )
    gain = max(compare(fewer, chosen).nats, 0) / search.folds.share / per_step
    needed = data.n_answers * max(
        (CLEAR_GAIN + COST_OF_FITTING) / (gain + COST_OF_FITTING),
        JUDGMENTS_PER_COORDINATE * per_step * (dim // move.step + 1) / data.information,
    )
    return replace(found, high=None, judgments_needed=_roughly(needed, data)) if needed > data.n_answers else found


def _is_ruled_out(search: Search, scored: HeldOut, best: HeldOut) -> bool:
    """A sorting's or a screen's likelihood is only rough, and spare axes make up for that. There the order decides."""
    if not search.folds.observations.data.has_dependent_rows.all():
        return search.is_behind(scored, best, STANDARD_ERRORS_TO_RULE_OUT)
    theirs, least = (each.totals(lambda side: side.errors) for each in (scored, best))
    excess = Gain.of(theirs - least, search.folds.totals(1.0))
    return excess.is_clear(SHARE_OF_ERRORS * least.sum(), STANDARD_ERRORS_TO_RULE_OUT)


def _ladder(search: Search, scored: HeldOut) -> list[HeldOut]:
    """The dimensions that were tried under its assumptions, from the lowest."""
    alike = [each for each in search.trail if each.model.assumptions == scored.model.assumptions]
    return sorted(alike, key=lambda each: each.model.dim)


def _without_a_map(search: Search, lowest: HeldOut) -> HeldOut:
    """There are still thresholds and biases to fit. In a small study that costs more than to guess."""
    model = lowest.model.holding({"z": 0 * lowest.solutions[0].z})
    fitted = held_out(search.folds, model, [[each.params] for each in lowest.solutions], search.stopping)
    data = search.folds.observations.data
    guesses = [each._replace(fitted=each.fitted.guessing(data)) for each in fitted.solutions]
    return min(fitted, replace(fitted, solutions=guesses), key=lambda each: each.loss)


def _beats_chance(search: Search, best: HeldOut, nothing: HeldOut) -> bool:
    votes, gain = search.folds.totals(1.0), compare(nothing, best)
    if nothing.loss - search.cost(best) <= gain.error:
        return False
    if search.folds.observations.data.blocks:
        # There may be only a few sortings or screens, so this is a t-test of the loss that the map saves on each.
        return bool(gain.nats > TIMES_THE_INTERVAL * half_width(gain.error**2, len(votes)))
    return beats_chance(best.totals(lambda side: side.leads), votes, STANDARD_ERRORS_FROM_CHANCE)


def _curve(tried: list[HeldOut]) -> pd.DataFrame:
    """The first of them has no map."""
    best = min(tried, key=lambda each: each.loss)
    by_person = best.has_people_as_units
    votes, curve = (
        best.folds.totals(1.0, by_person),
        pd.DataFrame({"dim": [0, *(each.model.dim for each in tried[1:])]}),
    )
    columns = {
        "loss": [each.losses(by_person) for each in tried],
        "error": [votes / 2, *(each.totals(lambda side: side.errors, by_person) for each in tried[1:])],
        "excess": [each.losses(by_person) - best.losses(by_person) for each in tried],
    }
    for name, totals in columns.items():
        curve[[name, f"{name}_se"]] = [mean_and_error(each, votes) for each in totals]
    return curve


def _roughly(needed: float, data: Judgments) -> int | None:
    """To two digits, and at least half as many again as there are. A full matrix cannot have more."""
    if data.blocks:
        return None
    return int(float(f"{max(needed, 1.5 * data.n_answers):.2g}"))

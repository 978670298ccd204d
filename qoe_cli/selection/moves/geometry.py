"""Another geometry in the Euclidean map's place, on the same folds and under the same likelihood.

Its fits cannot start from the map's own Z, so each fold lays it out anew from that fold's answers.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from typing import NamedTuple

from qoe_cli.arrays import Params
from qoe_cli.fitting.model import Model
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.solvers.auto import MOST_COMPARISONS_FOR_FULL_GRADIENTS
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.weights import LAPSE_SPREAD
from qoe_cli.selection import starts
from qoe_cli.selection.dimension import SHARE_OF_ERRORS
from qoe_cli.selection.held_out import Gain, HeldOut, compare, held_out
from qoe_cli.selection.moves.dimension import CHARGE
from qoe_cli.selection.search import CHARGE_OF_A_TERM, FAR_BEHIND, Search
from qoe_cli.selection.targets import Pulls
from qoe_cli.spaces.base import Space
from qoe_cli.support import limits

# Several geometries are tried, so the lead of one must be this many standard errors. Within as many, two tie.
STANDARD_ERRORS = 2
# A bounded space cannot grow to fit the noise, so its distances are tried at these factors.
SHARPNESS_IF_BOUNDED = (2.0, 4.0, 8.0, 16.0)
# Fitting a number gains half a nat in training, and costs as much in held-out loss (Akaike, 1974).
OPTIMISM = 1.0


class Candidate(NamedTuple):
    name: str
    scored: HeldOut | None = None  # None if it was skipped
    gain: Gain | None = None  # over the Euclidean map, for all the held-out answers
    search: Search | None = None  # that tuned it, if it was promising
    skipped: str | None = None  # the reason


@dataclass(frozen=True)
class Geometries:
    candidates: list[Candidate]  # the Euclidean map first
    winner: Candidate
    tied: list[Candidate]  # the others that are not clearly behind it

    @property
    def tree(self) -> Candidate | None:
        """One without coordinates that wins, or else the best that ties."""
        found = [each for each in (self.winner, *self.tied) if each.scored and not _has_coordinates(each.scored)]
        return found[0] if found else None


def compare_geometries(
    search: Search,
    euclidean: HeldOut,
    rivals: dict[str, Space],
    search_from: Callable[[Model], Search],
    reasons: dict[str, str],
) -> Geometries:
    """`search_from` makes the search that tunes a rival. Those in `reasons` are skipped."""
    data, contest = search.folds.observations.data, _Contest(search, euclidean, search_from)
    if data.n_items > limits.ITEMS_TO_COMPARE_GEOMETRIES:
        reasons = dict.fromkeys(rivals, f"the study has more than {limits.ITEMS_TO_COMPARE_GEOMETRIES} items")
    elif len(data) > MOST_COMPARISONS_FOR_FULL_GRADIENTS:
        reasons = dict.fromkeys(rivals, f"the study has more than {MOST_COMPARISONS_FOR_FULL_GRADIENTS:,} comparisons")

    def tried(name: str) -> Candidate:
        return Candidate(name, skipped=reasons[name]) if name in reasons else contest.tried(name, rivals[name])

    own, others = (
        Candidate("euclidean", euclidean, Gain(0.0, 0.0), search),
        side_by_side(tried, list(rivals), len(data)),
    )
    in_full = [own, *(each for each in others if each.scored and each.scored.folds is euclidean.folds)]
    in_full.sort(key=lambda each: search.cost(_scored(each)))
    ahead = [each for each in in_full if each is not own and contest.leads(_scored(each), 1)]
    winner = next((each for each in ahead if contest.leads(_scored(each), STANDARD_ERRORS)), own)
    if winner is not own:
        # A held-out pair hides what only it measures, such as the branch above two siblings. So the fit breaks a tie.
        winner = min(_not_behind(winner, ahead), key=lambda each: contest.expected_loss(_scored(each)))
    tied = [each for each in _not_behind(winner, in_full) if each is not winner and each is not own]
    return Geometries([own, *others], winner, tied)


def in_geometry(model: Model, space: Space, dim: int) -> Model:
    """Without what has no meaning there. A tree's twigs are its items' own effects."""
    if model.participants.stretches_axes and space.n_axes(dim) is None:
        model = replace(model, participants=Lapse(LAPSE_SPREAD))
    return replace(model, space=space, dim=dim, has_item_effects=model.has_item_effects and space.has_coordinates)


def regrown(scored: HeldOut) -> HeldOut:
    """A tree that grew from a map has some of the map's errors, and one that grows from that tree has fewer."""
    folds, model = scored.folds, scored.model
    origins = [
        [own.params, Pulls(folds.observations, own.fitted, weights).start(model)]
        for own, weights in zip(scored.solutions, folds.weights, strict=True)
    ]
    return held_out(folds, model, origins, is_warm=True)


class _Contest:
    def __init__(self, search: Search, euclidean: HeldOut, search_from: Callable[[Model], Search]) -> None:
        self.search, self.euclidean, self.search_from = search, euclidean, search_from
        self.folds, self.data = euclidean.folds, euclidean.folds.observations.data
        first_fold = replace(self.folds, held=self.folds.held[:1])
        self.on_first_fold = HeldOut(first_fold, euclidean.model, euclidean.solutions[:1])
        self.pulls = cache(
            lambda origin, fold: Pulls(self.folds.observations, origin.solutions[fold].fitted, self.folds.weights[fold])
        )
        # A power or the items' effects may only have made up for the wrong geometry, and have bent the map to do so.
        self.origins = {euclidean: euclidean.model}
        if not _is_plain(model := euclidean.model) and (
            plain := [each for each in search.trail if _is_plain(each.model)]
        ):
            best = min(plain, key=search.cost)
            power = {name: value for name, value in best.model.held.items() if name == "power"}
            self.origins[best] = replace(model, has_item_effects=False).holding(power)

    def tried(self, name: str, space: Space) -> Candidate:
        """In three stages, each of which costs more: on one fold, on all of them, and with every move made anew."""
        (origin, first), *others = ((each, self._best_on_first_fold(space, each)) for each in self.origins)
        for plain, own in others:
            if own.loss < first.loss and self.expected_loss(own) < self.expected_loss(first):
                origin, first = plain, own
        gain = compare(self.on_first_fold, first)
        if -gain.nats > max(CHARGE_OF_A_TERM, FAR_BEHIND * gain.error):
            return Candidate(name, first, Gain(*(each * self.folds.share / first.folds.share for each in gain)))
        rest = ([self._start(first.model, origin, fold)] for fold in range(1, len(self.folds)))
        scored = held_out(self.folds, first.model, [[first.solutions[0].params], *rest], is_warm=space.can_be_laid_out)
        if space.discrete and not compare(scored, self.euclidean).is_clear(standard_errors=FAR_BEHIND):
            scored = regrown(scored)
        search = None
        if self.search.is_behind(self.euclidean, scored, 1) or not space.can_be_laid_out:
            search = self.search_from(scored.model)
            scored = search.run(scored.model, [each.params for each in scored.solutions], is_warm=True)
        return Candidate(name, scored, compare(self.euclidean, scored), search)

    def leads(self, scored: HeldOut, standard_errors: float) -> bool:
        """After the charges, since a map that needs further axes to keep up with a geometry is the poorer account."""
        gain = compare(self.euclidean, scored)
        is_ahead = gain.is_clear(CHARGE_OF_A_TERM) and self.search.is_behind(self.euclidean, scored, standard_errors)
        is_ahead &= scored.model.width > 1  # A line is Euclidean.
        is_rough = self.data.has_dependent_rows.all() or (
            self.data.has_choices and not scored.model.loss.can_be_calibrated
        )
        if not (is_ahead and is_rough):
            return is_ahead
        # A geometry can make up for a rough likelihood, as a sorting's or a fixed loss is. So the order must agree.
        theirs, ours = (each.totals(lambda side: side.errors) for each in (self.euclidean, scored))
        return Gain.of(theirs - ours, self.folds.totals(1.0)).is_clear(SHARE_OF_ERRORS * ours.sum(), standard_errors)

    def expected_loss(self, scored: HeldOut) -> float:
        """From the training answers alone."""
        per_item = scored.model.space.freedom(scored.model.dim) + scored.model.has_item_effects
        return fmean(each.nats for each in scored.solutions) + (OPTIMISM + CHARGE) * per_item * self.data.n_items

    def _best_on_first_fold(self, space: Space, origin: HeldOut) -> HeldOut:
        """By its training answers. A map in the wrong geometry gets further axes, so the dimension is walked down."""

        def fitted(model: Model) -> HeldOut:
            start = self._start(model, origin, 0)
            return held_out(self.on_first_fold.folds, model, [[start]], is_warm=space.can_be_laid_out)

        dims = self._dims(space, origin.model.dim)
        model = in_geometry(self.origins[origin], space, dims[0])
        factors = SHARPNESS_IF_BOUNDED if space.is_periodic or space.has_constraint else ()
        versions = [replace(model, loss=model.loss.sharpened(each)) for each in factors if model.loss.can_be_calibrated]
        best = min(map(fitted, versions or [model]), key=self.expected_loss)
        for dim in dims[1:]:
            if self.expected_loss(lower := fitted(replace(best.model, dim=dim))) > self.expected_loss(best):
                break
            best = lower
        return best

    def _dims(self, space: Space, dim: int) -> Sequence[int]:
        step = space.dim_step
        if space.fixed_dim or not (self.search.tuning and space.has_coordinates):
            return [space.fixed_dim or -(-dim // step) * step]
        # A line is the same in every geometry that does not close it.
        lowest = step if space.width(step) > 1 else 2
        return range(max(-(-dim // space.freedom(step)) * step, lowest), lowest - 1, -step)

    def _start(self, model: Model, origin: HeldOut, fold: int) -> Params:
        if model.space.can_be_laid_out:
            return self.pulls(origin, fold).start(model)
        observations = self.folds.observations
        return starts.start(observations, model, self.folds.weights[fold], observations.stream("geometry", fold))


def _not_behind(best: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    gains = ((each, compare(_scored(each), _scored(best))) for each in candidates)
    return [each for each, gain in gains if each is best or not gain.is_clear(standard_errors=STANDARD_ERRORS)]


def _is_plain(model: Model) -> bool:
    return not model.has_item_effects and ("power" in model.held or "power" not in model.loss.parameters())


def _scored(candidate: Candidate) -> HeldOut:
    assert candidate.scored
    return candidate.scored


def _has_coordinates(scored: HeldOut) -> bool:
    return scored.model.space.has_coordinates

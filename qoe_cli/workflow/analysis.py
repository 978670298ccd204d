"""A whole analysis as a value: its maps, what was inferred from them, and its intervals. record.py stores it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qoe_cli.config.settings import Settings
from qoe_cli.data.checks import too_few
from qoe_cli.data.design import is_one_order_of_pairs
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.source import Source
from qoe_cli.data.splits import Split
from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations, PackedStudy
from qoe_cli.fitting.runtime.compiled import Clock
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.fitting.runtime.programs import import_while_compiling
from qoe_cli.fitting.solve import Solution
from qoe_cli.inference.asymmetry import Asymmetry, asymmetry
from qoe_cli.inference.groups import Comparison, Hypotheses, comparable, weigh_hypotheses
from qoe_cli.inference.intervals import FEWEST_REPLICATES, Units, resample, resample_tree, units_to_draw
from qoe_cli.inference.misfit import Misfit, lack_of_fit
from qoe_cli.inference.new_items import fits_old_space, old_maps
from qoe_cli.inference.observers import own_scales
from qoe_cli.inference.reliability import Reliability, split_half
from qoe_cli.inference.reversal import Probe, probe
from qoe_cli.inference.screening import Screening
from qoe_cli.inference.trees import has_free_twigs
from qoe_cli.inference.weak_axes import under_misfit, with_axes_that_could_hide
from qoe_cli.participants.auto import Supported
from qoe_cli.results.people import UNUSABLE
from qoe_cli.selection.dimension import Evidence
from qoe_cli.selection.kinds import Found
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.spaces.scale import Scale
from qoe_cli.support.memory import release_freed_memory
from qoe_cli.workflow.evaluation import Evaluation, evaluate
from qoe_cli.workflow.packing import is_screened, study_of_split, whole_study
from qoe_cli.workflow.training import Outcome, train


class Tree(NamedTuple):
    """What is inferred of the tree that stands beside the final map, or in its place."""

    fitted: Fitted
    has_free_twigs: bool
    misfit: Misfit | None
    replicates: list[Solution] | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """`final` is the map that is stored, and `tested` the one that never saw the test data.

    They are one and the same unless split.final_fit=all.
    """

    data: Judgments
    final: Evaluation
    tested: Evaluation
    has_structure: bool | None  # None if there are too few questions to tell
    reversal: Probe | None  # if the answers fit far better when they are turned round
    verdicts: pd.Series | None  # of each participant, if they were screened
    units: Units | None  # that a bootstrap draws
    evidence: Evidence | None = None  # of the dimension, if it was chosen
    people: Hypotheses | None = None
    reliability: Reliability | None = None
    own_scales: pd.DataFrame | None = None
    misfit: Misfit | None = None
    fits_old_space: bool | None = None  # under fixed_run
    asymmetry: Asymmetry | None = None
    replicates: list[Solution] | None = None
    tree: Tree | None = None

    @property
    def groups(self) -> Comparison | None:
        return self.people.groups if self.people else None

    @property
    def is_reversed(self) -> bool:
        space = self.final.space
        return bool(
            self.reversal or (isinstance(space, Scale) and self.has_structure and space.is_reversed(self.final.z))
        )

    @property
    def has_obstacle(self) -> bool:
        """Whether the answers can give no map at all."""
        return self.is_reversed or (self.data.has_one_side and self.has_structure is False)

    @property
    def has_map(self) -> bool:
        return self.final.outcome.selection is not None and not self.has_obstacle

    @cached_property
    def is_from_a_matrix(self) -> bool:
        """Whether choices were computed from a matrix. Held-out ones then reuse the cells that were fitted."""
        counts_axes = self.final.outcome.evidence or self.final.model.regularizer.finds_rank
        is_high = len(self.final.spectrum) > max(4, self.data.n_items / 3)
        return bool(counts_axes and is_high and is_one_order_of_pairs(self.data))

    @property
    def has_meaningful_map(self) -> bool:
        return self.has_map and len(self.final.spectrum) > 0 and self.has_structure is not False


def analyse(settings: Settings, source: Source, splits: list[Split], probes: bool, clock: Clock) -> Analysis:
    """All but the resamples. `splits` are that of the stored map, and then that of the tested one if it is another."""
    plan, method, data = settings.plan, settings.method, source.data
    if method.rivals:
        import_while_compiling("scipy.special", "scipy.cluster.hierarchy")
    whole = whole_study(source, is_screened(settings, data), plan.dim == "auto", bool(method.rivals or method.tree))
    studies = [study_of_split(settings, whole, parts, len(splits)) for parts in splits]
    jobs: list[Callable[[], Any]] = [partial(_with_verdicts, settings, data, splits[0], studies[0], whole)]
    jobs += [partial(_train, settings, data, *each) for each in zip(splits[1:], studies[1:], strict=True)]
    # A fixed map shows a reversal clearly, and would otherwise give confident places that are wrong.
    space = method.space if method.embedding.holds_items else None
    jobs.append(partial(probe, whole, space) if probes or space else lambda: None)
    with clock.running():
        (first, verdicts), *others, probed = side_by_side(lambda job: job(), jobs, len(data))
    release_freed_memory(len(data))
    final, *rest = (evaluate(method, *each) for each in zip(splits, [first, *others], strict=True))
    tested = rest[0] if rest else final

    # With too few judgments, the data's own warning says why there is none.
    has_structure = not too_few(data) and final.has_structure()
    # Where the final fit's validation trials are too few to tell, the test trials may still show it.
    has_structure = True if has_structure is None and rest and tested.has_structure() else has_structure
    is_inferred = plan.bootstrap or plan.dim == "auto"
    units = units_to_draw(first.training, plan.resample == "participants", plan.seed) if is_inferred else None
    reversal = probed if probed and probed.is_reversed else None
    analysis = Analysis(data, final, tested, has_structure, reversal, verdicts, units)
    with clock.running():
        return _with_findings(analysis, settings, studies[0])


def gets_intervals(analysis: Analysis, settings: Settings) -> bool:
    """On a user's own data, none are given that would mislead. diagnostics.py says why."""
    if not (settings.plan.bootstrap and analysis.has_map and settings.is_of_own_data):
        return bool(settings.plan.bootstrap) and analysis.has_map
    return analysis.has_meaningful_map and not (analysis.is_from_a_matrix or analysis.final.loss.has_heavy_tails())


def with_intervals(analysis: Analysis, settings: Settings) -> Analysis:
    outcome, evidence = analysis.final.outcome, analysis.evidence
    assert outcome.selection and analysis.units
    observations, fitted = outcome.observations, outcome.selection.fitted
    old = old_maps(observations, fitted, settings.fixed) if settings.fixed else None
    wants_spare_axis = (
        outcome.has_consistent_answers or old is not None or bool(evidence and evidence.could_hide_an_axis)
    )
    count = max(settings.plan.bootstrap, FEWEST_REPLICATES * settings.is_of_own_data)
    replicates = resample(observations, fitted, analysis.units, count, wants_spare_axis, old)
    if tree := analysis.tree:
        tree = tree._replace(replicates=resample_tree(observations, tree.fitted, analysis.units, replicates))
    return replace(analysis, replicates=replicates, tree=tree)


def _train(
    settings: Settings, data: Judgments, parts: Split, study: PackedStudy, found: Found | None = None
) -> Outcome:
    plan, observations = settings.plan, Observations(parts.training.data, study, settings.plan.seed)
    if too_few(data) and plan.dim == "auto":
        return Outcome(parts.training, observations)
    outcome = train(settings.method, plan, parts.training, observations, found)
    # On a user's own data, a penalty that is to remove axes gets more of them for as long as it keeps them all.
    while settings.is_of_own_data and plan.dim != "auto" and _keeps_every_axis(outcome) and 2 * plan.dim < data.n_items:
        plan = replace(plan, dim=2 * plan.dim)
        outcome = train(settings.method, plan, parts.training, observations, found)
    return outcome


def _keeps_every_axis(outcome: Outcome) -> bool:
    assert outcome.selection
    model, solution = outcome.selection.fitted.model, outcome.selection.solution
    if model.space.is_similarity and model.regularizer.removes_axes and not model.embedding.holds_items:
        return len(model.space.sorted_axes(solution.z)[1]) == model.dim
    return solution.rank == model.width and not model.space.fixed_dim


def _with_verdicts(
    settings: Settings, data: Judgments, parts: Split, study: PackedStudy, whole: PackedStudy
) -> tuple[Outcome, pd.Series | None]:
    if not is_screened(settings, data):
        return _train(settings, data, parts, study), None
    screening, method = Screening(data, whole), settings.method
    is_same_search = not len(parts.test) and isinstance(method.participants, Supported) and method.space == Euclidean()
    found = screening.kinds if is_same_search and isinstance(screening.space, Euclidean) else None
    jobs: list[Callable[[], Any]] = [partial(_train, settings, data, parts, study, found), screening.table]
    outcome, table = side_by_side(lambda job: job(), jobs, len(data))
    return outcome, table.verdict


def _with_findings(analysis: Analysis, settings: Settings, study: PackedStudy) -> Analysis:
    """What takes fits of its own, and is wanted of the stored map alone."""
    final, outcome, n_splits = analysis.final, analysis.final.outcome, settings.plan.split_halves
    observations, jobs = outcome.observations, dict[str, Callable[[], Any]]()
    if outcome.evidence:
        jobs["evidence"] = partial(with_axes_that_could_hide, observations, outcome.evidence)
    if outcome.selection:
        fitted = outcome.selection.fitted
        jobs["own_scales"] = partial(own_scales, observations, fitted)
        if fitted.model.embedding.holds_items:
            jobs["fits_old_space"] = partial(fits_old_space, observations, fitted)
        elif analysis.has_meaningful_map and analysis.data.compares_people:
            jobs["people"] = partial(_people, analysis, Observations(final.train.data, study, observations.seed))
        jobs["asymmetry"] = partial(asymmetry, analysis.data, final.chosen.people.params or {})
        if analysis.units and analysis.has_meaningful_map and not fitted.model.embedding.holds_items:
            jobs["misfit"] = partial(lack_of_fit, observations.data, fitted, analysis.units.of_comparison)
        if analysis.has_meaningful_map and n_splits:
            tree = outcome.tree.fitted if outcome.tree and outcome.is_a_tree else None
            jobs["reliability"] = partial(split_half, observations, fitted, final.z, n_splits, tree)
        if outcome.tree:
            jobs["tree"] = partial(_tree, analysis, outcome.tree.fitted)
    found = side_by_side(lambda job: job(), list(jobs.values()), len(analysis.data))
    analysis = replace(analysis, **dict(zip(jobs, found, strict=True)))
    if analysis.evidence and analysis.misfit and final.loss.can_be_calibrated:
        return replace(analysis, evidence=under_misfit(analysis.evidence, analysis.misfit.ratio))
    return analysis


def _tree(analysis: Analysis, fitted: Fitted) -> Tree:
    data, units = analysis.final.outcome.observations.data, analysis.units
    return Tree(fitted, has_free_twigs(data, fitted), lack_of_fit(data, fitted, units.of_comparison) if units else None)


def _people(analysis: Analysis, everybody: Observations) -> Hypotheses | None:
    """What was fitted to a guesser is noise, so those whom the verdicts flag are left out."""
    final, verdicts, data = analysis.final, analysis.verdicts, everybody.data
    assert final.outcome.selection
    members = comparable(data, np.ones(len(data.subjects), bool) if verdicts is None else ~verdicts.isin(UNUSABLE))
    has_dead_axes = final.space.ignores_zero_columns and final.model.regularizer.finds_rank
    z = final.z[:, : len(final.spectrum)] if has_dead_axes else final.z
    return weigh_hypotheses(everybody, final.outcome.selection.fitted, final.loss, z, members) if len(members) else None

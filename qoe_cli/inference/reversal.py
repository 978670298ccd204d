"""Two quick fits that test a file: its answers as they were read, and turned round."""

from dataclasses import replace
from typing import NamedTuple

from qoe_cli.data.blocks.base import pair_numbers
from qoe_cli.data.checks import too_few
from qoe_cli.data.judgments import Judgments
from qoe_cli.embeddings.fixed import Fixed
from qoe_cli.fitting.observations import MOST_COMPARISONS_TO_SHARE, Observations, PackedStudy, Richest
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.scoring.uncertainty import beats_chance
from qoe_cli.selection import folds, starts
from qoe_cli.selection.agreement import values_agree
from qoe_cli.selection.folds import Folds
from qoe_cli.selection.held_out import Gain, held_out
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.selection.moves.dimension import AMPLE
from qoe_cli.selection.search import FAR_BEHIND
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support import progress
from qoe_cli.support.randomness import stream

# The reversed reading must have an error that is lower by this much.
LEAST_GAIN = 0.02


class Probe(NamedTuple):
    """What the two fits found."""

    finding: str
    warnings: list[str]
    is_reversed: bool = False


def probe(study: PackedStudy, space: Space | None = None) -> Probe:
    """`space` is that of the data's fixed items, if it has any."""
    if too_few(study.data):
        return Probe("There are too few judgments to test the answers with a fit.", [])
    study = _sampled(study)
    data = study.data
    third = folds.by_question(Observations(data, study), 3).until(1)
    if third.held[0].all():
        return Probe("There are too few distinct questions to test the answers with a fit.", [])
    if data.blocks:
        # A few whole sortings could not beat chance, so values count by their pairs.
        third = replace(third, unit=pair_numbers(*data.pairs[:, :2].T))
    with progress.stage("Checking the answers", "fit"):
        sides = side_by_side(
            lambda each: _predicted(third, each, space or Euclidean()), [data, data.swapped()], len(data)
        )
    (as_read, lead), (swapped, swapped_lead) = ((third.totals(side.errors), third.totals(side.leads)) for side in sides)
    held_votes = third.totals(1.0)
    what, turned = ("orders", "high and low") if data.blocks else ("votes", "near and far")
    fit = f"{starts.LOW_DIM}-D fit" if data.fixed is None else "fit on the old map"
    finding = (
        f"A quick {fit} errs on {as_read.sum() / held_votes.sum():.1%} of held-out {what} (chance is 50%), "
        f"and on {swapped.sum() / held_votes.sum():.1%} with {turned} swapped."
    )
    gain = Gain.of(swapped_lead - lead, held_votes)
    if beats_chance(swapped_lead, held_votes) and gain.is_clear(LEAST_GAIN * held_votes.sum(), FAR_BEHIND):
        where = "dataset.values" if data.blocks else "the columns"
        warning = f"The reversed reading fits far better: {turned} may be swapped. Check {where}."
        return Probe(finding, [warning], is_reversed=True)
    # A few items have too few pairs for a third of them to beat chance, however well people agree.
    if not beats_chance(lead, held_votes) and not values_agree(data):
        return Probe(finding, ["The quick fit does not beat chance, so the answers may have no structure."])
    return Probe(finding, [])


def _sampled(study: PackedStudy) -> PackedStudy:
    """A large study's reading shows in a part of it. That needs a program of its own, unless others share one."""
    data = study.data
    count = round(len(data) / max(MOST_COMPARISONS_TO_SHARE // 3, AMPLE * data.n_items))
    if count < 3 or study.richest is not None:
        return study
    part = data.take(folds.deal(data.smallest_unit, count, stream(0, "probe")) == 0)
    return PackedStudy(part, richest=Richest() if len(part) <= MOST_COMPARISONS_TO_SHARE else None)


def _predicted(third: Folds, reading: Judgments, space: Space) -> Predictions:
    study = third.observations.study
    if not reading.is_one_comparison_per_answer:
        # Each comparison is taken alone, since the reverse of an answer need not be an answer to the same task.
        study = PackedStudy(replace(reading, task="quadruplet"), richest=Richest())
    elif reading is not study.data:
        study = PackedStudy(reading, richest=study.richest)
    observations = Observations(study.data, study)
    # Few dimensions on purpose: with many, reversed answers can be fitted nearly as well as true ones.
    model = likelihood_model(observations, space, space.fixed_dim or starts.LOW_DIM)
    if reading.fixed is not None:
        model = replace(model, dim=space.dim_of(reading.fixed), embedding=Fixed(reading.fixed))
    own = replace(third, observations=observations)
    start = starts.start(observations, model, own.weights[0], observations.stream("start"))
    return held_out(own, model, [[start]]).predictions()[0]

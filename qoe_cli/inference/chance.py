"""Whether a fit has found anything: it must beat chance on questions that it has not seen."""

import numpy as np

from qoe_cli.data.design import question_keys
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.observations import Observations, PackedStudy, Richest
from qoe_cli.losses.base import Loss
from qoe_cli.scoring.predictions import Predictions
from qoe_cli.scoring.uncertainty import beats_chance
from qoe_cli.selection.agreement import FEW_QUESTIONS, values_agree
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.selection.moves.dimension import FIRST_DIM, Dimension
from qoe_cli.selection.structure import choose_structure
from qoe_cli.spaces.euclidean import Euclidean

FEWEST_TO_TELL = 10  # distinct questions
SIGNIFICANT = 0.006  # as often as coin flips pass the other test
# If more than this share of held-out questions were also trained on, those that are left may be too few to tell.
MANY_SEEN = 0.3


def has_structure(held_out: Predictions, trained_on: Judgments, seed: int) -> bool | None:
    """None if there are too few questions to tell."""
    keys, question = np.unique(question_keys(held_out.data), return_inverse=True)
    has_values = bool(trained_on.blocks)
    if len(keys) < FEWEST_TO_TELL and not has_values:
        return None
    leads, votes = (np.bincount(question, held_out.data.votes * each) for each in (held_out.leads, 1))
    seen = question_keys(trained_on)
    seen.sort()
    is_new = seen[np.searchsorted(seen, keys).clip(max=len(seen) - 1)] != keys
    if beats_chance(leads[is_new], votes[is_new]) or values_agree(trained_on):
        return True
    may_be_memorised = is_new.mean() < 1 - MANY_SEEN and beats_chance(leads, votes)
    # Chosen questions are close calls, on which even the true map is little better than chance.
    were_chosen = held_out.data.asked_after is not None and held_out.data.asked_after.any()
    # A small matrix or a few sortings leave too little to test on.
    if not (may_be_memorised or were_chosen or has_values):
        return False if len(keys) >= FEW_QUESTIONS else None
    # Folds of whole training questions show whether those can be predicted.
    observations = Observations(trained_on, PackedStudy(trained_on, richest=Richest()), seed)
    dimension = Dimension(trained_on, Euclidean(), FIRST_DIM)
    first = likelihood_model(observations, Euclidean(), dimension.first)
    evidence = choose_structure(observations, first, dimension).evidence
    assert evidence
    if evidence.dim or evidence.high == 0 or (len(trained_on) if has_values else is_new.sum()) >= FEW_QUESTIONS:
        return evidence.dim > 0
    return None


def scale_has_structure(fitted: Predictions, loss: Loss) -> bool | None:
    """By a likelihood-ratio test, since a scale has few parameters and its design has too few questions to hold out.

    The ratio is divided by how much more than binomially the answers to one question vary, so copied rows add nothing.
    """
    from scipy.special import chdtrc

    (question, side), votes = fitted.data.questions(), fitted.data.votes
    chosen = loss.probability(loss.transform(fitted.near), loss.transform(fitted.far)).clip(1e-12)
    residuals = np.bincount(question, votes * (1 - chosen) * (1 - 2 * side))
    dispersion = max(1, residuals @ residuals / max(votes @ (chosen * (1 - chosen)), 1))
    ratio = 2 * votes @ np.log(2 * chosen) / dispersion
    if chdtrc(fitted.data.n_items - 1, max(ratio, 0)) < SIGNIFICANT:
        return True
    return False if question.max() >= FEW_QUESTIONS else None

"""The plain likelihood under which qoe asks its own questions of the data, whatever loss a run has."""

from qoe_cli.fitting.model import Method, Model
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.solvers.auto import Automatic
from qoe_cli.losses.choice import Choice
from qoe_cli.regularizers.l2 import L2
from qoe_cli.spaces.base import Space

# A map that only neighbours hold together is large, and all but the weakest L2 would crumple it.
STRENGTH, STRENGTH_IF_LOCAL = 0.05, 0.001


def usual_strength(observations: Observations) -> float:
    return STRENGTH_IF_LOCAL if observations.has_local_questions else STRENGTH


def likelihood_model(observations: Observations, space: Space, dim: int) -> Model:
    """One map for everybody, with plain distances, and a fitted lapse rate and response bias."""
    loss = Choice(scale=1.0, tail=0.0, lapse="auto", power="auto")
    method = Method(space, loss, L2(usual_strength(observations)), Automatic(), allows_bias=True)
    return method.first_model(observations.data, dim).freeing("bias")

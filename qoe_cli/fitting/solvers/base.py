"""What every solver offers. Only `step` and `stopping` have to be written."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from qoe_cli.arrays import Array, Params
from qoe_cli.fitting.objective import Objective, Score
from qoe_cli.regularizers.base import Regularizer
from qoe_cli.spaces.base import Space

NEVER = 2**30
# In nats for each free parameter. Sampling alone moves the minimum by half a nat for each, so this is far within it.
TOLERANCE = 0.005
# A fit that only informs a choice may stop this many times short of that.
ROUGHLY = 4


class State(NamedTuple):
    """Where a solver stands after a step."""

    params: Params
    score: Score  # of those parameters
    memory: Any = None  # arrays that the solver carries to its next step, such as momentum
    is_measuring: Array = False  # whether the step was no attempt to move, and so says nothing of convergence


class Stopping(NamedTuple):
    """When a descent ends: at the first of these rules that it meets."""

    max_steps: int
    patience: int = NEVER  # steps without a lower validation error
    window: int = NEVER  # steps in which the objective fell by less than `tolerance`
    tolerance: float = TOLERANCE

    def roughly(self) -> "Stopping":
        return self._replace(tolerance=ROUGHLY * self.tolerance)


class ProblemShape(NamedTuple):
    """What `optimizer=auto` may know when it chooses a solver."""

    space: Space
    regularizer: Regularizer
    n_items: int
    n_comparisons: int
    width: int  # the columns of Z
    has_values: bool = False  # They fix a map far more precisely than choices, and mini-batches would not reach it.


@dataclass(frozen=True, kw_only=True)
class Solver(ABC):
    """A way to lower an objective. `start` and `step` run inside the compiled loop.

    A field with `compare=False` is kept out of compiled code, so that changing it compiles nothing.
    """

    refit: bool = field(default=True, compare=False)  # go on with the validation data, once it has chosen

    # How results name a solver that `optimizer=auto` chose.
    name: ClassVar[str | None] = None
    # Whether it calls `Objective.constrained` after each move, and whether it calls `Regularizer.shrink`.
    keeps_constraints: ClassVar[bool] = False
    takes_proximal_steps: ClassVar[bool] = False
    ignores_zero_columns: ClassVar[bool] = False  # whether further columns, fixed at 0, change none of its steps
    path_stride: ClassVar[int] = 1  # it fits only every so many strengths of a path
    advice_if_diverged: ClassVar[str] = "other loss, regularizer or optimizer options"

    def start(self, objective: Objective, params: Params) -> State:
        return State(params, Score.filled(np.inf))

    @abstractmethod
    def step(self, objective: Objective, state: State) -> State: ...

    @abstractmethod
    def stopping(self, to_convergence: bool) -> Stopping:
        """Its stopping rule. Unless `to_convergence` is set, the validation error may stop it early."""

    def comparisons_per_batch(self) -> int | None:
        """For a solver that uses `Objective.batch_gradient`."""
        return None

    def rank(self, state: State) -> int | None:
        """How many axes are left, if this solver removes axes exactly."""
        return None

    def for_fit(self, free: Params, is_warm: bool, stopping: Stopping) -> "Solver":
        """This solver for a fit with these masks, which may start from another fit's minimum."""
        return self

    def chosen_for(self, problem: ProblemShape) -> "Solver":
        """The solver that does the work."""
        return self

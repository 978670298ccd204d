"""How long each kind of fit runs. A fit that only informs a choice can be rougher than the one that is kept."""

from qoe_cli.fitting.problem import Problem, Solution
from qoe_cli.fitting.solvers.base import NEVER, Stopping
from qoe_cli.selection.starts import has_local_minima

FINAL_TOLERANCE = 1e-4


def until_converged(problem: Problem, tolerance: float = FINAL_TOLERANCE) -> Stopping:
    return _tightened(problem, problem.solver.stopping(to_convergence=True)._replace(patience=NEVER), tolerance)


def of_search(problem: Problem, is_validated: bool) -> Stopping:
    stopping = _usual(problem) if is_validated else _usual(problem)._replace(patience=NEVER)
    return stopping if is_validated and problem.solver.refit else _tightened(problem, stopping)


def of_refit(problem: Problem, best: Solution) -> Stopping:
    """To convergence, unless validation chose the stop: then for no more steps than it chose."""
    stopping = _usual(problem)
    if stopping.patience != NEVER:
        return stopping._replace(max_steps=best.kept_step, patience=NEVER)
    return until_converged(problem)


def _usual(problem: Problem) -> Stopping:
    """Each strength of a path is scored at its own minimum. A well-chosen start is too near one to stop early."""
    has_good_start = has_local_minima(problem) or problem.space.is_convex
    return problem.solver.stopping(to_convergence=problem.regularizer.strength == "auto" or has_good_start)


def _tightened(problem: Problem, stopping: Stopping, tolerance: float = FINAL_TOLERANCE) -> Stopping:
    return stopping._replace(tolerance=min(stopping.tolerance, tolerance)) if problem.solver.settles else stopping

"""What qoe reports of a simulated study's hypothesis, beside the truth."""

from typing import Any

import numpy as np

from benchmarks import planted_effects
from benchmarks.planted_effects import PER_YEAR, WithLabels, WithTraits
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.uncertainty import SIGNIFICANT
from qoe_cli.workflow import plan, power

SIZES = {f"{task}, {trials} each": (task, trials) for task in ("triplets", "ratings") for trials in (60, 200)}
WITHOUT_EFFECT: dict[str, dict[str, Any]] = {
    "age does nothing; triplets": {"task": "triplets"},
    "age makes noisier; triplets": {"task": "triplets", "is_noisier": True},
    "age makes noisier; ratings": {"task": "ratings", "is_noisier": True},
}
# The task, the people in each group, their trials and the effect.
PLANS = [("triplets", 10, 100, 1.3), ("triplets", 20, 100, 1.3), ("ratings", 12, 60, 1.4)]


def of_slope(study: WithTraits, run: StoredRun) -> dict[str, float]:
    """On the run's axis that follows the first true one. A map without weights has no slope."""
    table, truth = run.traits().query("trait == 'age'"), PER_YEAR / 2
    verdicts = {"found": table.p.min() < SIGNIFICANT, "plane": run.row["dim"] == 2, "has_slope": len(table) > 1}
    if not verdicts["has_slope"]:
        return verdicts
    first = study.points[np.array(run.items, int), 0]
    found = table.iloc[abs(np.corrcoef(first, run.z.T)[0, 1:]).argmax()]
    return {"bias": found.slope / truth - 1, "covered": found.low <= truth <= found.high} | verdicts


def of_separation(study: WithLabels, run: StoredRun) -> dict[str, float]:
    table, truth = run.groups().separation().set_index("group"), study.separations
    after, change = table.loc["after"], truth["after"] - truth["before"]
    own = table.index.map(truth).to_numpy()
    return {
        "bias": (table.separation / own).mean() - 1,
        "covered": ((table.separation_low <= own) & (own <= table.separation_high)).mean(),
        "bias_of_difference": after.difference / change - 1,
        "difference_covered": after.low <= change <= after.high,
        "plane": run.row["dim"] == 2,
    }


def forecast(task: str, people: int, trials: int, effect: float, seeds: range) -> float:
    guess = plan.Guess(planted_effects.N_ITEMS, 2, planted_effects.NOISE, None, None)
    hypothesis = plan.guessed_hypothesis(guess, "triplet" if task == "triplets" else task, effect)
    return power.forecast(hypothesis, [people], [trials], seeds, lambda: None).power.item()

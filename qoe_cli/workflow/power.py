"""The power of the test of groups: simulated studies of each size go through that very test."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Fitted
from qoe_cli.fitting.observations import Observations
from qoe_cli.fitting.runtime.parallel import side_by_side
from qoe_cli.inference.group_test import GroupTest
from qoe_cli.participants.base import People
from qoe_cli.scoring.metrics import pair_distances
from qoe_cli.scoring.uncertainty import SIGNIFICANT, wilson_interval
from qoe_cli.selection.likelihood import likelihood_model
from qoe_cli.support.randomness import stream
from qoe_cli.workflow.simulation import World

GROUPS = ["a", "b"]
# A p only has to fall on the right side of the test's level.
RESAMPLES = 299
# The standard deviation of logistic noise, which is the unit of a fitted map.
NOISE_OF_THE_FIT = np.pi / 3**0.5
# A pilot's people are measured against simulated ones who are alike, and who differ by this much.
PROBED_DIFFERENCES, PROBES = 0.3, 6


@dataclass(frozen=True)
class Hypothesis:
    """The second group weighs the first axis `effect` times as much as the other does."""

    world: Callable[[int], World]  # the truth of the study with this seed
    effect: float
    differences: float  # the standard deviation of people's log weights
    guesses: float  # the mean share of their answers
    is_within: bool = False  # whether the groups are two conditions of the same people

    def study(self, n_people: int, n_trials: int, seed: int) -> tuple[World, Judgments]:
        """`n_people` are in each group, and each has `n_trials` there."""
        world, rng = self.world(seed), stream(seed, "power")
        person = np.arange(2 * n_people) % (n_people if self.is_within else 2 * n_people)
        logs = self.differences * rng.normal(size=(2 * n_people, world.z.shape[1]))[person]
        logs[:, 0] += np.log(self.effect) * np.repeat([-0.5, 0.5], n_people)
        lapse = np.minimum(self.guesses * rng.exponential(size=2 * n_people), 1)[person]
        world = replace(world, people=People(np.exp(logs), lapse))
        rows, who = world.random_questions(2 * n_people * n_trials, rng), np.arange(2 * n_people).repeat(n_trials)
        data = world.judgments(rows, world.answers(rows, rng, who), who)
        subjects = [f"p{number:04}" for number in range(person.max() + 1)]
        member, per_person = data.subject, 1 + 2 * self.is_within
        names = {"subjects": subjects, "groups": GROUPS, "groups_per_person": per_person}
        return world, replace(data, subject=person[member].astype(np.int32), group=member // n_people, **names)  # type: ignore[arg-type]


def forecast(
    hypothesis: Hypothesis, people: list[int], trials: list[int], seeds: range, done: Callable[[], object]
) -> pd.DataFrame:
    """A row for each size of study, with the share that gave p < 0.05 and that share's interval."""

    def is_found(n_people: int, n_trials: int, seed: int) -> bool:
        test, shared = _fitted(*hypothesis.study(n_people, n_trials, seed))
        smallest = test.samples(np.zeros((len(test.units), 1)), np.ones(len(test.units)))[0].smallest_p
        done()
        return max(test.evidence(shared, []).p, smallest) < SIGNIFICANT

    def cell(size: tuple[int, int]) -> dict[str, float]:
        power = float(np.mean(side_by_side(partial(is_found, *size), seeds, 2 * size[0] * size[1])))
        low, high = wilson_interval(power, len(seeds))
        return {"people": size[0], "trials": size[1], "power": power, "low": low, "high": high}

    return pd.DataFrame(side_by_side(cell, list(product(people, trials)), 2 * max(people) * max(trials)))


def differences_in(pilot: Judgments, world: World, guesses: float) -> float:
    """The standard deviation of log weights at which simulated people pull on the map as unequally as the pilot's.

    Its fitted weights would not do, since they are shrunk, and a small pilot gets none.
    """
    members = pilot.members()
    size = -(-len(members) // 2), max(1, pilot.n_answers // len(members))

    def scatter(differences: float) -> float:
        alike = Hypothesis(lambda seed: world, 1.0, differences, guesses)
        return float(np.mean([_scatter(*_fitted(*alike.study(*size, seed))) for seed in range(PROBES)]))

    own, least, probed = _scatter(*_fitted(world, pilot)), scatter(0.0), scatter(PROBED_DIFFERENCES)
    return PROBED_DIFFERENCES * float(np.clip((own - least) / max(probed - least, 1e-12), 0, 9)) ** 0.5


def _fitted(world: World, data: Judgments) -> tuple[GroupTest, Fitted]:
    """One map for everybody, in the true dimension. The truth is its start, which saves the search for a good one."""
    observations = Observations(data)
    plain = likelihood_model(observations, world.space, world.dim)
    unit = max(world.noise, 0.1) * pair_distances(world.space, world.z).std() / NOISE_OF_THE_FIT
    start = plain.params_at(data, world.z / unit)
    test = GroupTest(observations, Fitted(plain, start, People()), world.dim, data.members())
    test.n_resamples = RESAMPLES
    return test, test.fit(test.model, start, [])


def _scatter(test: GroupTest, shared: Fitted) -> float:
    """Of people's pulls along the stretches, round their group's mean, in units of their sampling error."""
    found = test.pulls(shared, [])
    along = pd.DataFrame(found.displacement.reshape(len(test.units), -1) @ found.stretches)
    squares = ((along - along.groupby(test.units.group).transform("mean")) ** 2).sum(axis=1)
    return float(squares @ found.information / max(len(along) - test.units.group.nunique(), 1))

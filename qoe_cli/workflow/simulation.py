"""How well a study of each size would do, by simulating its answers and analysing them as real ones would be."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import TARGET, Config
from qoe_cli.config import compose, settings
from qoe_cli.data import tasks
from qoe_cli.data.blocks.ratings import ratings
from qoe_cli.data.blocks.rows import PairRows
from qoe_cli.data.design import levels_of, question_numbers
from qoe_cli.data.judgments import Judgments
from qoe_cli.data.source import Source
from qoe_cli.participants.base import People
from qoe_cli.questions.balanced import evenly
from qoe_cli.questions.forms import Form
from qoe_cli.questions.rounds import TEST_SHARE, chosen_questions
from qoe_cli.results.run import StoredRun
from qoe_cli.scoring.metrics import correlation, pair_distances
from qoe_cli.scoring.predictions import predict
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean
from qoe_cli.support.errors import InputError
from qoe_cli.support.randomness import stream
from qoe_cli.workflow.run import make_run

TEST_ANSWERS = 10_000
SPARE_DIMENSIONS = 3
PILOT_FOLDS = 5
# As experiment=study and experiment=mlds have them.
MODEL_OF_A_MAP: Config = {"loss": "choice", "loss.tail": 0.0, "loss.power": "auto"}
MODEL_OF_A_SCALE: Config = {"loss": "probit", "regularizer.strength": 0.001}
N_PEOPLE = 12
USE_OF_THE_SCALE = (0.3, 0.2)  # the standard deviations of raters' shifts and of their log stretches
ALIKE = People()
NOISE_RANGE, HALVINGS, FITS_PER_HALVING = (0.03, 8.0), 7, 2


@dataclass(frozen=True, eq=False)
class World:
    """A true map, and simulated people who judge its distances with Gaussian noise."""

    form: Form
    space: Space
    z: np.ndarray
    dim: int
    noise: float  # on the difference of two distances, in standard deviations of all distances
    keys: Config  # those that name the space
    config_dir: Path | None = None
    people: People = ALIKE  # each one's rate of guessing, and their weights if they have any

    def who(self, rows: np.ndarray) -> np.ndarray | None:
        """Who answers each question. It follows from the question, so that rounds can be joined in any way."""
        if self.people.lapse is None:
            return None
        return (pd.util.hash_pandas_object(pd.DataFrame(rows), index=False) % len(self.people.lapse)).to_numpy(int)

    def answers(self, rows: np.ndarray, rng: np.random.Generator, who: np.ndarray | None = None) -> np.ndarray:
        """The distance that each option of each question is perceived to have, or the rating that each pair gets."""
        first, second = np.moveaxis(rows[:, np.array(self.form.pairs)], 2, 0)
        if self.space.needs_levels:
            first, second = np.maximum(first, second), np.minimum(first, second)
        who, (weights, lapse, *_) = self.who(rows) if who is None else who, self.people
        judge = None if who is None else who.repeat(first.shape[1])
        distances = self.space.reported(self.space.between(self.z, first.ravel(), second.ravel(), weights, judge))
        spread = self.noise * pair_distances(self.space, self.z).std() / 2**0.5
        perceived = (distances + spread * rng.normal(size=len(distances))).reshape(first.shape)
        guesses = rng.random(first.shape)
        if not self.form.is_choice:
            perceived, guesses = self._rated(perceived, who, rng), np.ceil(guesses * self.form.n_options)
        return (
            perceived if lapse is None else np.where((rng.random(len(rows)) < lapse[who])[:, None], guesses, perceived)
        )

    def judgments(self, rows: np.ndarray, perceived: np.ndarray, who: np.ndarray | None = None) -> Judgments:
        names, who = [str(item) for item in range(len(self.z))], self.who(rows) if who is None else who
        if self.form.is_choice:
            return tasks.judgments(names, self.form.answered(rows, perceived), subject=who)
        subjects, member = np.unique(0 * rows[:, 0] if who is None else who, return_inverse=True)
        data = ratings(PairRows(names, rows[:, 0], rows[:, 1], member), perceived[:, 0], high_means_alike=False)
        return replace(data, subject=member.astype(np.int32), subjects=list(map(str, subjects)))

    def _rated(self, perceived: np.ndarray, who: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
        """The scale spans about four standard deviations of what is seen, and each rater shifts and stretches it."""
        points, who = self.form.n_options, np.zeros(len(perceived), int) if who is None else who
        shift, stretch = (rng.normal(size=(who.max() + 1, 2)) * USE_OF_THE_SCALE)[who].T[:, :, None]
        standard = (perceived - perceived.mean()) / perceived.std() * np.exp(stretch) + shift
        return np.round((points + 1) / 2 + standard * (points - 1) / 4).clip(1, points)

    def in_rounds(self, rows: np.ndarray, perceived: np.ndarray, starts: list[int]) -> Judgments:
        """`starts` has the first row of each round."""
        data = self.judgments(rows, perceived)
        return replace(data, asked_after=np.array(starts, float)[np.digitize(data.answer, starts) - 1])

    def random_questions(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.form.standard(evenly(self.form, len(self.z), count, rng))

    def random_study(self, count: int, rng: np.random.Generator) -> Judgments:
        rows = self.random_questions(count, rng)
        return self.judgments(rows, self.answers(rows, rng))

    def analysed(self, data: Judgments, seed: int, finds_dimension: bool = True) -> StoredRun:
        """As by qoe analyze, without its intervals."""
        keys = self.keys | {"dim": self.dim, "seed": seed, "split.ratio": 0.0}
        keys |= MODEL_OF_A_SCALE if self.space.needs_levels else MODEL_OF_A_MAP
        if finds_dimension:
            keys["participants"] = "auto"
        if finds_dimension and not self.space.fixed_dim:
            keys |= {"dim": "auto", "dim_max": self.dim + SPARE_DIMENSIONS * self.space.dim_step}
        [config] = compose.expand({key: [value] for key, value in keys.items()}, self.config_dir)
        run = make_run(settings.from_config(config, self.config_dir), Source(data, data.digest))
        if run.row["status"] != "ok":
            raise InputError(f"A simulated study could not be fitted. {run.row['message']}")
        return run


def planted(
    form: Form, n_items: int, dim: int, noise: float, seed: int, guesses: float = 0, differences: float = 0
) -> World:
    """Gaussian points with equally strong axes. For difference scaling, a scale that rises unevenly.

    `guesses` is their mean share of a person's answers, and `differences` the standard deviation of the log weights.
    """
    from qoe_cli.spaces.scale import Scale

    rng, people = stream(seed, "points"), People()
    z = rng.normal(size=(n_items, dim))
    if guesses or differences:
        # Most people guess less than the mean, and a few far more.
        shares, logs = rng.exponential(size=N_PEOPLE), differences * rng.normal(size=(N_PEOPLE, dim))
        weights = np.exp(logs - logs.mean(axis=0)) if differences and not form.ranks else None
        people = People(weights, np.minimum(guesses * shares / shares.mean(), 1))
    if form.ranks:
        return World(form, Scale(), np.sort(z, axis=0), 1, noise, {"space": "scale"}, people=people)
    return World(form, Euclidean(), z, dim, noise, {"space": "euclidean"}, people=people)


def from_pilot(form: Form, pilot_form: Form, run: StoredRun, data: Judgments, seed: int) -> World:
    """The pilot's map and people as the truth, with the noise at which a simulated pilot predicts as well.

    The pilot's own error would be too much noise, since part of it comes from having few answers.
    """
    keys = {key: value for key, value in run.space_keys.items() if not key.endswith(TARGET)}
    order = levels_of(data).argsort() if form.ranks or pilot_form.ranks else np.arange(data.n_items)
    dim = run.row["rank"] if run.row["finds_rank"] and run.space.dim_step == 1 else run.row["dim"]
    world = World(pilot_form, run.space.with_levels(np.arange(len(order))), run.z[order], dim, 0, keys, run.config_dir)
    world = replace(world, people=_people_of(run))

    question = question_numbers(data)
    fold = stream(seed, "folds").permutation(question.max() + 1)[question] % PILOT_FOLDS
    errors = np.zeros(len(data))
    for number in range(fold.max() + 1):
        fitted = world.analysed(data.take(fold != number), seed, finds_dimension=False)
        errors[fold == number] = predict(fitted.space, fitted.z, data.take(fold == number)).errors
    real, size = np.average(errors, weights=data.votes), data.n_answers * (PILOT_FOLDS - 1) // PILOT_FOLDS

    low, high = NOISE_RANGE
    for _ in range(HALVINGS):
        world = replace(world, noise=(low * high) ** 0.5)
        simulated = np.mean([_error_at(world, size, stream(seed, "pilot", fit)) for fit in range(FITS_PER_HALVING)])
        low, high = (world.noise, high) if simulated < real else (low, world.noise)
    return replace(world, form=form, noise=(low * high) ** 0.5)


def simulate(world: World, budgets: list[int], seed: int, done: Callable[[], object] = lambda: None) -> pd.DataFrame:
    """One study with random questions and one with chosen ones. Each grows by a round to reach each budget."""
    rng, form = stream(seed, "study"), world.form
    test, truth = world.random_study(TEST_ANSWERS, rng), pair_distances(world.space, world.z)
    rows = world.random_questions(budgets[0], rng)
    start = rows, world.answers(rows, rng)
    first_run, found = world.analysed(world.judgments(*start), seed), []
    for questions in ("random", "chosen"):
        (rows, perceived), run, starts = start, first_run, [0]
        for budget in budgets:
            if count := budget - len(rows):
                n_chosen = round(count * (1 - TEST_SHARE)) if questions == "chosen" else 0
                chosen = chosen_questions(form, run, world.judgments(rows, perceived), n_chosen, rng)
                more = np.concatenate([chosen, world.random_questions(count - n_chosen, rng)])
                starts += [len(rows)] if n_chosen else []
                rows, perceived = np.concatenate([rows, more]), np.concatenate([perceived, world.answers(more, rng)])
                run = world.analysed(world.in_rounds(rows, perceived, starts), seed)
            found.append(
                {
                    "questions": questions,
                    "answers": budget,
                    "truth_correlation": correlation(pair_distances(run.space, run.z), truth) or 0.0,
                    "test_error": predict(run.space, run.z, test).error(),
                    "dim": run.row["dim"],
                }
            )
            done()
    return pd.DataFrame(found)


def _people_of(run: StoredRun) -> People:
    if run.row["participants"] == "pooled":
        return People(lapse=np.array([run.row["lapse"]])) if run.row["lapse"] else People()
    table = run.tables["participants"]
    weights = table.filter(regex=r"^w\d+$").to_numpy()
    return People(weights if weights.size else None, table.lapse.to_numpy())


def _error_at(world: World, size: int, rng: np.random.Generator) -> float:
    run = world.analysed(world.random_study(size, rng), 0, finds_dimension=False)
    return predict(run.space, run.z, world.random_study(TEST_ANSWERS, rng)).error() or 0.0

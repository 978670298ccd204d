"""The judgments that fits may see. A split, a fold or a resample is only another set of weights on them."""

import threading
from dataclasses import dataclass, field
from functools import cached_property

import jax
import numpy as np

from qoe_cli.data.blocks.base import CHOICES
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.batch import MOST_FITS, Shared
from qoe_cli.fitting.initialization import asks_about_neighbours
from qoe_cli.fitting.objective import Chunk
from qoe_cli.fitting.packing import Comparisons, Layout, pack
from qoe_cli.fitting.runtime.devices import current_device
from qoe_cli.participants.base import Participants
from qoe_cli.support.randomness import stream

# The weights of this many comparisons, over all fits, are held at one time.
MOST_WEIGHTS = 4_000_000
MOST_WEIGHTS_KEPT = 32
# Up to this size, visiting further rows with a weight of 0 costs less than compiling for a second size.
MOST_COMPARISONS_TO_SHARE = 60_000


@dataclass(frozen=True)
class Richest:
    """The model of which all the others of an analysis are special cases."""

    people: Participants = field(default_factory=Participants)
    any_geometry: bool = False


@dataclass(frozen=True, eq=False)
class TrialWeights:
    """How many times each trial's votes count. One pass over the comparisons both trains and validates."""

    training: np.ndarray
    validation: np.ndarray
    n_votes: float  # the weighted total of the training votes
    n_validation_votes: float

    def per_vote(self) -> tuple[np.ndarray, np.ndarray]:
        """The two weights, scaled so that sums over the votes are means."""
        return self.training / max(self.n_votes, 1), self.validation / max(self.n_validation_votes, 1)


class PackedStudy:
    """Comparisons on the device, packed once for each layout. Several splits of one study can share it."""

    def __init__(self, data: Judgments, keeps_trials_whole: bool = True, richest: Richest | None = None) -> None:
        """Where a split cuts trials in two, each comparison is weighted as a trial of its own.

        `richest` is given if many models will be fitted, so that they can share its program.
        """
        self.data, self.keeps_trials_whole, self.richest = data, keeps_trials_whole, richest
        self.trial = data.trial if keeps_trials_whole else np.arange(len(data))
        self._lock = threading.RLock()
        self._packed: dict[tuple, Comparisons] = {}
        self._shared: dict[Comparisons, Shared] = {}
        self._weighted: dict[tuple, Chunk] = {}

    def packed(self, layout: Layout) -> Comparisons:
        with self._lock:
            if (key := (layout, current_device())) not in self._packed:
                self._packed[key] = pack(self.data, layout)
            return self._packed[key]

    def for_one_fit(self, layout: Layout, weights: TrialWeights) -> Chunk:
        """The latest are kept, since each strength of a path and each dimension of a fold has the same weights."""
        comparisons = self.packed(layout)
        if (chunks := self._weighted.get(key := (comparisons, weights))) is None:
            shares = (comparisons.totals(self.data.votes * each[self.trial]) for each in weights.per_vote())
            chunks = Chunk(comparisons.blocks, *shares)
            with self._lock:
                self._weighted[key] = chunks
                for old in list(self._weighted)[: -int(np.clip(MOST_WEIGHTS // len(self.data), 1, MOST_WEIGHTS_KEPT))]:
                    del self._weighted[old]
        return chunks

    def for_many_fits(self, layout: Layout) -> Shared:
        comparisons = self.packed(layout)
        with self._lock:
            if comparisons not in self._shared:
                votes, trial = comparisons.totals(self.data.votes), comparisons.totals(self.trial, np.int32)
                self._shared[comparisons] = Shared(comparisons.blocks, *jax.device_put((votes, trial)))
            return self._shared[comparisons]


class Observations:
    """`data` is all that a fit may learn from. `study` may hold further trials, which never get any weight."""

    def __init__(self, data: Judgments, study: PackedStudy | None = None, seed: int = 0) -> None:
        self.data, self.study, self.seed = data, study or PackedStudy(data), seed
        if not self.study.keeps_trials_whole and len(data) != len(self.study.data):
            # Such a study knows its comparisons only by their places.
            self.study = PackedStudy(data, False, self.study.richest)
        self.trial = data.trial if self.study.keeps_trials_whole else self.study.trial
        self.n_trials = int(self.study.trial.max()) + 1

    def stream(self, purpose: str, index: int = 0) -> np.random.Generator:
        return stream(self.seed, purpose, index)

    def of_rows(self, rows: np.ndarray) -> "Observations":
        """Some whole trials. They share the packed study, unless visiting its other rows would cost too much."""
        data, study = self.data.take(rows), self.study
        is_large = len(study.data) > MOST_COMPARISONS_TO_SHARE
        return Observations(data, PackedStudy(data, study.keeps_trials_whole) if is_large else study, self.seed)

    def by_member(self) -> "Observations":
        """For weights by person or group. Trial numbers that start again in each condition join several in one."""
        members = np.zeros(self.n_trials, int)
        members[self.trial] = self.data.member
        if np.array_equal(members[self.trial], self.data.member):
            return self
        return Observations(self.data, PackedStudy(self.data, False, self.study.richest), self.seed)

    @cached_property
    def has_local_questions(self) -> bool:
        return asks_about_neighbours(self.data)

    @property
    def fits_at_once(self) -> int:
        """How many fits with weights of their own to prepare for one call of `solve`."""
        return int(np.clip(4 * MOST_WEIGHTS // self.n_trials, 2, MOST_FITS))

    def weigh(self, factors: np.ndarray | float = 1.0, held_out: np.ndarray | bool = False) -> TrialWeights:
        """Train on each comparison's votes times its factor, apart from those held out, which are scored.

        Both arguments must be the same for all the comparisons of one trial.
        """
        training, validation = np.zeros((2, self.n_trials), np.float32)
        training[self.trial] = np.where(held_out, 0, factors)
        validation[self.trial] = np.where(held_out, factors, 0)
        return self.weigh_trials(training, validation)

    def weigh_trials(self, training: np.ndarray, validation: np.ndarray) -> TrialWeights:
        """From a weight for each trial's number."""
        totals = (float((each * self._votes_per_trial).sum(dtype=float)) for each in (training, validation))
        return TrialWeights(training, validation, *totals)

    def training_votes(self, weights: TrialWeights) -> np.ndarray:
        """Of each comparison."""
        return self.data.votes * weights.training[self.trial].astype(float)

    def presence(self, weights: TrialWeights) -> np.ndarray:
        """Each person's training votes, as a share of all that they gave."""
        trial, member, _, votes = self._answered
        trained, given = (
            np.bincount(member, votes * each, self.data.n_members) for each in (weights.training[trial], 1)
        )
        return (trained / given.clip(1)).astype(np.float32)

    def presence_in_blocks(self, weights: TrialWeights) -> np.ndarray:
        """For each block and person, whether they have any training rows."""
        data, presence = self.data, np.zeros((len(self.data.blocks), self.data.n_members), np.float32)
        if data.blocks and data.n_members > 1:
            trial, member, block, _ = self._answered
            rows = (block != CHOICES) & (weights.training[trial] > 0)
            presence[block[rows], member[rows]] = 1
        return presence

    @cached_property
    def _answered(self) -> tuple[np.ndarray, ...]:
        """The trial, the person, the block and the votes of each run of rows that share the first two."""
        data = self.data
        first = np.flatnonzero(np.diff(self.trial, prepend=-1) | np.diff(data.member, prepend=-1))
        block = data.of_values.block[first] if data.blocks else first[:0]
        return self.trial[first], data.member[first], block, np.add.reduceat(data.votes, first)

    @cached_property
    def _votes_per_trial(self) -> np.ndarray:
        return np.bincount(self.trial, self.data.votes, self.n_trials).astype(np.float32)

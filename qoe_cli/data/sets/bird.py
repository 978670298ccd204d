from dataclasses import dataclass, replace

import numpy as np

from qoe_cli.data import tasks
from qoe_cli.data.judgments import Judgments, Notice
from qoe_cli.data.sets.base import Generated
from qoe_cli.data.sets.synthetic import Trials
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError
from qoe_cli.support.randomness import stream


@dataclass(frozen=True)
class Bird(Generated):
    """Triplets of an image, another of its species, and one of another species."""

    class_sizes: list
    n_trials: Trials

    size = "80 items, 5,000 triplets by default"
    credit = "Generated from class sizes, after Hou et al., IJCAI 2022; it holds no human judgments"

    def load(self) -> Judgments:
        if len(self.class_sizes) < 2 or not all(type(size) is int and size > 1 for size in self.class_sizes):
            raise InputError("dataset.class_sizes: expected two or more whole numbers, each at least 2.")
        n_items = sum(self.class_sizes)
        limits.enforce(n_items, limits.ITEMS, "items")
        rng, sizes = stream(self.seed or 0, "answers"), np.array(self.class_sizes)
        species = np.repeat(np.arange(len(sizes)), sizes)

        anchor = rng.integers(n_items, size=self.n_trials)
        size, first = sizes[species[anchor]], (np.cumsum(sizes) - sizes)[species[anchor]]
        near = first + (anchor - first + rng.integers(1, size)) % size
        far = (first + rng.integers(size, n_items)) % n_items
        items = [f"bird {item + 1}" for item in range(n_items)]
        return replace(
            tasks.judgments(items, tasks.triplets(np.column_stack([anchor, near, far]))),
            labels=[f"species {number + 1}" for number in species],
            notes=(Notice("Bird is generated from class sizes. It holds no human judgments."),),
        )

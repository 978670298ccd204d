"""The options of conf/optimizer, and what `auto` chooses."""

from dataclasses import dataclass
from typing import ClassVar

from qoe_cli.fitting.engines import prefers_table
from qoe_cli.fitting.loop import NEVER, Stopping
from qoe_cli.options import Count, Positive, component
from qoe_cli.regularizers.l2 import L2
from qoe_cli.regularizers.schatten import Schatten

MOST_COMPARISONS_FOR_FULL_GRADIENTS = 300_000


@dataclass(frozen=True)
class AutoOptions:
    refit: bool


@dataclass(frozen=True)
class LbfgsOptions:
    max_steps: Count
    patience: Count
    refit: bool

    name: ClassVar[str] = "lbfgs"

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(self.max_steps, NEVER if to_convergence else self.patience, window=5, tolerance=1e-3)


@dataclass(frozen=True)
class AdamOptions:
    batch_size: Count
    learning_rate: Positive
    epochs: Count
    patience: Count
    refit: bool

    name: ClassVar[str] = "adam"

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(self.epochs, self.patience, window=self.patience if to_convergence else NEVER, tolerance=1e-2)


@dataclass(frozen=True)
class ProximalOptions:
    plain: bool
    refit: bool

    name: ClassVar[str] = "proximal"

    def stopping(self, to_convergence: bool) -> Stopping:
        return Stopping(1000, window=10, tolerance=1e-6) if self.plain else Stopping(5000, window=5, tolerance=1e-3)


Optimizer = LbfgsOptions | AdamOptions | ProximalOptions


def resolve(
    options: AutoOptions | Optimizer, regularizer: L2 | Schatten, n_items: int, n_comparisons: int, width: int
) -> Optimizer:
    if not isinstance(options, AutoOptions):
        return options
    if isinstance(regularizer, Schatten):
        return ProximalOptions(regularizer.solver == "plain", options.refit)
    if prefers_table(n_items, n_comparisons, width) or n_comparisons <= MOST_COMPARISONS_FOR_FULL_GRADIENTS:
        return component("optimizer", "lbfgs", refit=options.refit)
    return AdamOptions(batch_size=65_536, learning_rate=0.1, epochs=100, patience=2, refit=options.refit)

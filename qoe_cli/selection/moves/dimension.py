"""One axis fewer or more."""

from collections.abc import Iterable
from dataclasses import replace

from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.model import Model
from qoe_cli.selection.held_out import HeldOut
from qoe_cli.selection.search import Move
from qoe_cli.spaces.base import Space

# In nats per coordinate. In scarce data, spare axes gain a little by smoothing the others.
CHARGE, CHARGE_IF_SCARCE = 0.15, 0.25
# With fewer judgments per item, data is scarce, and cannot rule out weak structure.
AMPLE = 40
# The search begins with room for items to pass one another, and drops the weakest axis first.
FIRST_DIM = 5


class Dimension(Move):
    patience = 2

    def __init__(self, data: Judgments, space: Space, dim_max: int) -> None:
        self.step, self.dim_max = space.dim_step, dim_max
        # N points span N - 1 dimensions at most.
        self.most = -(-(data.n_items - 1) // space.freedom(self.step)) * self.step
        self.limit = min(dim_max // self.step * self.step, self.most)
        self.first = min(-(-FIRST_DIM // self.step) * self.step, self.limit)
        self.per_column = data.n_items * (CHARGE if data.information >= AMPLE * data.n_items else CHARGE_IF_SCARCE)

    def walks(self, model: Model) -> Iterable[Iterable[Model]]:
        fewer, more = range(model.dim, 0, -self.step), range(model.dim, self.limit + 1, self.step)
        return [(replace(model, dim=dim) for dim in dims[1:]) for dims in (fewer, more)]

    def charge(self, scored: HeldOut) -> float:
        return self.per_column * scored.model.space.freedom(scored.model.dim)

    def gives_up(self, n_without_progress: int, last: Model, best: Model) -> bool:
        """Never on the way down, since the lowest dimension that fits as well is a finding."""
        return last.dim > best.dim and n_without_progress >= self.patience

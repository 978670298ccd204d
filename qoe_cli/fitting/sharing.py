"""One compiled program for all the models of an analysis, which would otherwise spend most of its time compiling.

Each model is a special case of the richest: one in which the further axes, the people's differences, the power, the
bias and the items' effects are held at values that change nothing, and a number picks the geometry.
"""

from dataclasses import dataclass, replace

import numpy as np

from qoe_cli.arrays import Array, Params, resized
from qoe_cli.data.judgments import Judgments
from qoe_cli.fitting.any_geometry import FAMILY, AnyGeometry
from qoe_cli.fitting.model import Model
from qoe_cli.fitting.observations import PackedStudy
from qoe_cli.fitting.packing import wants_table
from qoe_cli.fitting.runtime.compiled import traceable
from qoe_cli.participants.base import Participants, People
from qoe_cli.participants.lapse import Lapse
from qoe_cli.participants.mixture import Mixture
from qoe_cli.participants.weights import Weights
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.pairs import AllPairs

# Dimensions are rounded up to a multiple of this. Beside a table, further columns of Z cost next to nothing.
DIM_STEP, DIM_STEP_OF_A_TABLE = 8, 16
# Up to here, a faster form of a loss would not repay the compilation of its own program.
MOST_COMPARISONS_TO_SHARE_A_LOSS = 10_000


@dataclass(frozen=True)
class Switched(Participants):
    """A model of people that a number can turn into the pooled one."""

    inner: Lapse
    is_on: float

    @property
    def stretches_axes(self) -> bool:  # type: ignore[override]
        return self.inner.stretches_axes

    def parameters(self, n_people: int, n_axes: int) -> Params:
        return self.inner.parameters(n_people, n_axes)

    def people(self, params: Params, presence: Array) -> People:
        people = self.inner.people(params, presence)
        lapse: Array = people.lapse
        return people._replace(lapse=self.is_on * lapse)

    def for_fit(self, presence: np.ndarray) -> Participants:
        return replace(self, inner=self.inner.for_fit(presence))  # type: ignore[arg-type]

    def penalty(self, params: Params, presence: Array) -> Array:
        return self.is_on * self.inner.penalty(params, presence)


def as_compiled(study: PackedStudy, model: Model) -> Model:
    """The model whose program fits this one. Its further parameters must be held at their starting values."""
    model, n_items = replace(model, space=model.space.smoothed()), study.data.n_items
    if study.richest and study.richest.any_geometry and model.space in FAMILY and _can_be_padded(model):
        model = replace(model, space=AnyGeometry.of(model.space, n_items), dim=model.width)
    if study.richest is not None:
        loss, held = model.loss.in_general_form()
        people = _as_richest(
            model.participants, study.richest.people, study.data, model.space.n_axes(model.dim) is not None
        )
        model = replace(
            model, loss=loss, participants=people, has_bias=True, has_item_effects=True, held=held | model.held
        )
    elif len(study.data) > MOST_COMPARISONS_TO_SHARE_A_LOSS:
        model = replace(model, loss=model.loss.simplified(model.held))
    return replace(model, dim=_padded_dim(study, model))


def _as_richest(people: Participants, richest: Participants, data: Judgments, has_axes: bool) -> Participants:
    if richest.is_pooled or type(people) not in (Participants, Lapse, Mixture, Weights):
        return people
    of_lapse = people.lapse_spread if isinstance(people, Lapse) else 1.0
    inner = Lapse(of_lapse)
    if people.stretches_axes or (richest.stretches_axes and has_axes):
        inner = people if isinstance(people, Weights) else Weights(1.0, of_lapse)
        if inner.covariates is None and data.compares_people:
            inner = replace(inner, covariates=0 * data.once(Judgments.covariates))
    return Switched(traceable(inner), float(not people.is_pooled))


def _can_be_padded(model: Model) -> bool:
    return model.regularizer.ignores_zero_columns and model.solver.ignores_zero_columns


def _padded_dim(study: PackedStudy, model: Model) -> int:
    people = model.participants.inner if isinstance(model.participants, Switched) else model.participants
    if (
        not _can_be_padded(model)
        or (people.stretches_axes and not people.ignores_zero_columns)
        or model.space.fixed_dim
    ):
        return model.dim
    for_table, for_rows = (-(-model.dim // step) * step for step in (DIM_STEP_OF_A_TABLE, DIM_STEP))
    width = model.width if study.richest is None else model.space.width(for_rows)
    has_table = wants_table(study.data, width, people.stretches_axes, model.solver.comparisons_per_batch())
    if study.richest is None:
        return max(model.dim, DIM_STEP_OF_A_TABLE) if has_table and model.space.ignores_zero_columns else model.dim
    wide = for_table if has_table else for_rows
    if has_table and len(study.data) > max(
        study.data.n_members * study.data.n_items**2 / 2, MOST_COMPARISONS_TO_SHARE_A_LOSS
    ):
        # Many answers about few items can show many dimensions, and the table is a small part of each step.
        wide = max(wide, 2 * DIM_STEP_OF_A_TABLE)
    return wide if model.space.ignores_zero_columns or _ignores_padding(model.space, model.dim, wide) else model.dim


def _ignores_padding(space: Space, dim: int, wide: int) -> bool:
    """By trial, for a space that does not say."""
    if wide % space.dim_step or not space.has_coordinates:
        return False
    z = np.random.default_rng(0).normal(size=(3, space.width(dim)))
    narrow, padded = (
        space.squared(space.project(each), AllPairs()) for each in (z, resized(z, (3, space.width(wide))))
    )
    return bool(np.allclose(narrow, padded))

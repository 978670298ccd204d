from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from qoe_cli.arrays import Array, Params, namespace, signed_log1p, signed_root
from qoe_cli.losses.answers import LARGEST_MARGIN, Answers
from qoe_cli.losses.base import Loss, with_guesses
from qoe_cli.options import Auto, NonNegative, Positive, Rule, Share
from qoe_cli.participants.lapse import TYPICAL_LOG_ODDS, TYPICAL_SPREAD
from qoe_cli.spaces.base import Space
from qoe_cli.spaces.euclidean import Euclidean

FIRST_LAPSE = 0.03
# Log odds of guessing at which a rate is held for none at all.
NO_LAPSE = -25.0
# What scale=auto tries, by whether the space is bounded and whether the tail is heavy. With plain distances in
# an unbounded space, the fit finds the scale itself.
SCALES = {(False, False): [1.0], (False, True): [1.0, 0.5], (True, False): [4.0, 2.0], (True, True): [2.0, 1.0]}
# In hyperbolic space the scale of plain distances sets the curvature. A higher one gives a smaller, flatter map.
SCALES_OF_CURVATURE = [1.0, 4.0, 16.0]
HEAVY_TAIL = 1 / 3
# Under this share of the map's size, noise stops shrinking with the distance. Otherwise ratios would be infinite.
LEAST_DISTANCE = 0.01
POWER_SPREAD = 0.5  # of its Gaussian prior round 1
# The power bears on every answer, and a coordinate on few. In these units they take steps of like size.
POWER_UNIT = 1 / 8
# Nearer to 0, float32 would lose the difference of two powers of a distance.
LEAST_POWER = 0.005
# The value of a fitted power's parameter at which the power is 1.
PLAIN_DISTANCES: Params = {"power": np.zeros(())}

Power = Annotated[float, Rule("a number from -2 to 4", lambda value: -2 <= value <= 4)]


@dataclass(frozen=True)
class Choice(Loss):
    """-log of the probability of the whole answer, of which the share `lapse` are guesses.

    If `tail` is 0, it is a softmax over `scale` times d^power / power: a power of 1 is noise on the distances, and 0
    is noise on their ratios (Weber's law). Otherwise it is over the transform of t-STE with 1 / `tail` degrees of
    freedom.
    """

    scale: Positive | Auto
    tail: NonNegative | Auto
    lapse: Share | Auto
    power: Power | Auto = 1.0
    # The distance at which the power leaves the noise as it is. `at_size` sets it to the size of the map.
    unit: float = 1.0
    # `candidates` sets these three, which shape the compiled program.
    has_power: bool = False
    has_tail: bool = False
    takes_root: bool = True  # A similarity is used as it is.
    # Values level off for distant pairs. A negative power would fit that, and leave the long distances nearly free.
    has_positive_power: bool = False

    def transform(self, squared: Array) -> Array:
        tail: Array = self.tail
        if self.has_tail:
            return self.scale * (1 + tail) / 2 / tail * signed_log1p(squared * tail)
        if self.has_power:
            return self.scale * (self.unit * _box_cox(signed_root(squared) / self.unit, self.power))
        return self.scale * (signed_root(squared) if self.takes_root else squared)

    def compare(self, near: Array, far: Array) -> Array:
        return self.with_lapse(near, far, 0.0)

    def guessing(self, own: Array) -> Array:
        shared: Array = self.lapse
        return shared + (1 - shared) * own

    def with_lapse(self, near: Array, far: Array, lapse: Array) -> Array:
        """Two rates of guessing make one, so a comparison costs one exponential and one logarithm."""
        xp, either = namespace(near), self.guessing(lapse)
        odds_against = xp.exp(xp.minimum(near - far, LARGEST_MARGIN))
        return -xp.log((1 - either) / (1 + odds_against) + either / 2)

    def of_answers(self, near: Array, far: Array, answers: Answers) -> Array:
        of_choices = namespace(near).log1p(answers.odds_against(near, far))
        return with_guesses(answers.by_answer(of_choices), self.lapse, answers.log_chance)

    def attentive(self) -> Loss:
        return replace(self, lapse=0.0) if self.lapse == "auto" else self

    def parameters(self) -> Params:
        lapse = {"lapse": np.log(FIRST_LAPSE / (1 - FIRST_LAPSE))} if self.lapse == "auto" else {}
        return lapse | ({"power": np.zeros(())} if self.power == "auto" else {})

    def penalty(self, params: Params) -> Array:
        total = ((self._power_at(params) - 1) / POWER_SPREAD) ** 2 / 2 if self.power == "auto" else 0.0
        if self.lapse == "auto":
            total += (params["lapse"] > NO_LAPSE) * ((params["lapse"] - TYPICAL_LOG_ODDS) / TYPICAL_SPREAD) ** 2 / 2
        return total

    def fitted(self, params: Params) -> Loss:
        values = {}
        if self.lapse == "auto":
            values["lapse"] = 1 / (1 + namespace(params["lapse"]).exp(-params["lapse"]))
        if self.power == "auto":
            values["power"] = self._power_at(params)
        return replace(self, **values)

    def at_size(self, size: Array) -> Loss:
        return replace(self, unit=size) if self.has_power else self

    def simplified(self, fixed: Params) -> Loss:
        return replace(self, has_power=False) if fixed.get("power") == 0 else self

    def in_general_form(self) -> tuple[Loss, Params]:
        loss, held = self, {}
        if self.lapse == 0:
            loss, held = replace(loss, lapse="auto"), {"lapse": np.array(NO_LAPSE)}
        if self.power == 1 and self.takes_root and not self.has_tail:
            loss, held = replace(loss, power="auto", has_power=True), held | PLAIN_DISTANCES
        return loss, held

    def for_values(self) -> Loss:
        return replace(self, has_positive_power=True)

    def _power_at(self, params: Params) -> Array:
        change = POWER_UNIT * params["power"]
        return (1 + change / 2) ** 2 if self.has_positive_power else 1 + change

    def candidates(self, dim: int, space: Space) -> list[Loss]:
        """Plain distances come first. The other tail is t-STE's usual one."""
        if space.is_similarity:
            scale = 1.0 if self.scale == "auto" else self.scale
            tail = 0.0 if self.tail == "auto" else self.tail
            return [replace(self, scale=scale, tail=tail, power=1.0, has_tail=tail > 0, takes_root=False)]
        is_bounded = space.is_periodic or space.has_constraint
        tails = [self.tail] if self.tail != "auto" else [0.0] if self.has_set_power else [0.0, 1 / max(dim - 1, 1)]
        found: list[Loss] = []
        for tail in tails:
            usual = SCALES_OF_CURVATURE if space.is_flat_when_small and not tail else SCALES[is_bounded, tail > 0]
            scales = usual if self.scale == "auto" else [self.scale]
            power = 1.0 if tail else self.power
            shaped = replace(self, tail=tail, power=power, has_tail=tail > 0, has_power=power != 1)
            found += [replace(shaped, scale=scale) for scale in scales]
        return found

    @property
    def has_set_power(self) -> bool:
        return self.power not in ("auto", 1)

    def at(self, dim: int) -> Loss:
        """With plain values for what is `auto`, as before anything has been chosen or fitted."""
        return self.candidates(dim, Euclidean())[0].fitted(self.parameters())

    def sharpened(self, factor: float) -> Loss:
        return replace(self, scale=float(self.scale) * factor)

    def has_heavy_tails(self) -> bool:
        return self.tail != "auto" and self.tail >= HEAVY_TAIL


def _box_cox(distance: Array, power: Array) -> Array:
    """distance^power / power, up to a constant. It is 0 at 0, and mirrored so that it keeps rising below that."""
    xp = namespace(distance)
    sign, power = xp.where(distance < 0, -1.0, 1.0), xp.where(abs(power) < LEAST_POWER, LEAST_POWER, power)
    return sign * (xp.exp(power * xp.log(sign * distance + LEAST_DISTANCE)) - LEAST_DISTANCE**power) / power

"""A few questions about the participant, which come between the consent and the trials."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from qoe_cli.data.log.reading import OF_PEOPLE
from qoe_cli.options import build
from qoe_cli.support import limits
from qoe_cli.support.errors import InputError


@dataclass(frozen=True)
class Field:
    question: str
    type: Literal["choice", "number", "text"] = "text"
    choices: list | None = None
    min: float | None = None
    max: float | None = None
    required: bool = False

    def accepts(self, answer: Any) -> bool:
        if answer is None:
            return not self.required
        if self.type == "number":
            low, high = -math.inf if self.min is None else self.min, math.inf if self.max is None else self.max
            return type(answer) in (int, float) and abs(answer) < math.inf and low <= answer <= high
        if self.type == "choice":
            return answer in (self.choices or [])
        # Half of a surrogate pair could not be exported.
        is_text = isinstance(answer, str) and answer == answer.encode(errors="replace").decode()
        return is_text and len(answer) <= limits.CHARACTERS_OF_AN_ANSWER


def fields_of(typed: Any, as_text: Any) -> dict[str, Field]:
    """The setting as YAML reads it, and as it was typed, in which the choice `no` is still a word."""
    if not (isinstance(typed, dict) and all(isinstance(each, dict) for each in typed.values())):
        raise InputError("questionnaire: expected indented lines such as age: {question: Your age, type: number}.")
    limits.enforce(len(typed), limits.QUESTIONNAIRE, "questions in the questionnaire")
    pairs = zip(as_text.items(), typed.values(), strict=True)
    return {name: _field(name, values, texts) for (name, texts), values in pairs}


def _field(name: str, values: dict[str, Any], texts: dict[str, Any]) -> Field:
    where = f"questionnaire.{name}"
    if name in OF_PEOPLE or name.startswith("link_"):
        raise InputError(f"{where}: the export has a column of that name already. Choose another.")
    if stray := [key for key, value in values.items() if value is None and key not in Field.__annotations__]:
        raise InputError(f"{where}: a comma ends the text before '{stray[0]}'. Put the whole text in quotes.")
    field = build(Field, values | {key: texts[key] for key in ("question", "choices") if key in texts}, f"{where}.")
    field = replace(field, type="choice") if field.choices and "type" not in values else field
    if (field.type == "choice") != bool(field.choices) or not all(isinstance(x, str) for x in field.choices or []):
        raise InputError(f"{where}: a question of the type choice, and no other, has choices such as [left, right].")
    if field.type != "number" and (field.min, field.max) != (None, None):
        raise InputError(f"{where}: only a question with type: number has a min or a max.")
    ends = [end for end in (field.min, field.max) if end is not None]
    if ends != sorted(ends) or not all(map(math.isfinite, ends)):
        raise InputError(f"{where}: its min and its max must be finite numbers, in that order.")
    return field

"""Typed options: a dataclass is its own schema, and its annotations say what users may type."""

import types
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from qoe_cli.support import limits
from qoe_cli.support.errors import InputError, suggestion

T = TypeVar("T")


@dataclass(frozen=True)
class Rule:
    """Which numbers an option takes."""

    expects: str  # in words, for the message that refuses another
    accepts: Callable[[Any], bool]


def whole(low: int, high: int) -> Rule:
    return Rule(f"a whole number from {low} to {high:,}", lambda value: low <= value <= high)


Auto = Literal["auto"]
Count = Annotated[int, whole(1, 1_000_000_000)]
Dim = Annotated[int, whole(1, limits.DIM)]
Seed = Annotated[int, whole(0, 2**31 - 1)]
# Fits run in float32, so a larger number would be infinite.
Positive = Annotated[float, Rule("a number above 0", lambda value: 0 < value < 3e38)]
UpToOne = Annotated[float, Rule("a number above 0, up to 1", lambda value: 0 < value <= 1)]
NonNegative = Annotated[float, Rule("a number from 0 up", lambda value: 0 <= value < 3e38)]
Share = Annotated[float, Rule("a share from 0 to below 1", lambda value: 0 <= value < 1)]

PLAIN_TYPES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    dict: "{role:column,...}",
    list: "[a,b,...]",
    type(None): "null",
}


def build(kind: type[T], values: Mapping[str, Any], prefix: str = "") -> T:
    """The dataclass `kind` from typed values, or an InputError that names the key."""
    hints = get_type_hints(kind, include_extras=True)
    known = {field.name: field for field in fields(kind)}  # type: ignore[arg-type]
    for key in values:
        if key not in known:
            raise InputError(f"Unknown key {prefix}{key}. {suggestion(key, known)}")
    for key, field in known.items():
        if key not in values and field.default is MISSING and field.default_factory is MISSING:
            raise InputError(f"{prefix}{key} has no value. Give it one in the YAML file.")
    return kind(**{key: checked(prefix + key, value, hints[key]) for key, value in values.items()})


def checked(key: str, value: Any, hint: Any) -> Any:
    """The value as the annotation `hint` wants it, or an InputError that says what was expected."""
    alternatives = get_args(hint) if get_origin(hint) in (Union, types.UnionType) else (hint,)
    expected = []
    for alternative in alternatives:
        if get_origin(alternative) is Annotated:
            number, rule = get_args(alternative)
            if type(value) in (int, float) and rule.accepts(value) and number(value) == value:
                return number(value)
            expected.append(rule.expects)
        elif get_origin(alternative) is Literal:
            if (type(value), value) in [(type(choice), choice) for choice in get_args(alternative)]:
                return value
            expected += map(str, get_args(alternative))
        elif alternative is float and type(value) is int:
            return float(value)
        elif alternative is Any or isinstance(value, get_origin(alternative) or alternative):
            return value
        else:
            expected.append(PLAIN_TYPES.get(get_origin(alternative) or alternative, str(alternative)))
    either = " or ".join(filter(None, [", ".join(expected[:-1]), expected[-1]]))
    raise InputError(f"{key}={value}: expected {either}.")

"""qoe's messages advise the shell's keys and options. From Python, they are given as its arguments."""

import re
import shlex
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from qoe_cli.catalog.keys import COMPONENTS
from qoe_cli.support.errors import InputError

P = ParamSpec("P")
T = TypeVar("T")
# Keys for the data set, by the shorter names that the functions take.
SHORT = {name: f"dataset__{name}" for name in ("layout", "columns", "values", "features", "people_file", "reference")}
FILE_ENDING = r"(?:csv|txt|tsv|json|xlsx?|mat|np[yz]|py|yaml)\b"
DOTTED = rf"(?:{'|'.join([*COMPONENTS, 'split'])})\.(?!{FILE_ENDING})[a-z_]+(?:\.[a-z_0-9]+)?"
VALUE = r"""[^\s']*[^\s'.,:;)]"""
IN_QUOTES = re.compile(rf"""'{DOTTED}=[^']*'(?:"'"'[^']*')*""")
KEY = re.compile(rf"(?<![\w/.'-])(?:({DOTTED})|({'|'.join([*COMPONENTS, 'experiment', 'dim'])})(?==))(?:=({VALUE}))?")
WHERE = re.compile(rf"--(where|baseline) ([\w.]+)=({VALUE})")
OPTION = re.compile(r"(?<![\w'-])--([a-z][a-z-]*)(?: ([A-Z]+\b|all\b))?")
COMMANDS = {"run": "qoe_cli.fit", "analyze": "qoe_cli.analyze", "compare": "Run.compare", "predict": "Run.transform"}
OPTIONS = {"no-regions": "regions", "sheet": "dataset__variable"}


def in_python(message: str) -> str:
    message = WHERE.sub(lambda found: f"{found[1]}={{{found[2]!r}: {_value('key', found[3])!r}}}", message)
    pieces = IN_QUOTES.split(message)
    quoted = [_argument(*shlex.split(each)[0].split("=", 1)) for each in IN_QUOTES.findall(message)]
    return "".join(_unquoted(piece) + after for piece, after in zip(pieces, [*quoted, ""], strict=True))


def advising(function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except InputError as error:
            # One of these functions may call another.
            if not hasattr(error, "for_the_shell"):
                error.for_the_shell, error.args = str(error), (in_python(str(error)),)  # type: ignore[attr-defined]
            raise

    return call


def _unquoted(text: str) -> str:
    text = KEY.sub(lambda found: _argument(found[1] or found[2], found[3]), text)
    text = OPTION.sub(
        lambda found: OPTIONS.get(found[1], found[1].replace("-", "_")) + "=" + (repr(found[2]) if found[2] else ""),
        text,
    )
    return re.sub(rf"\bqoe ({'|'.join(COMMANDS)})\b", lambda found: COMMANDS[found[1]], text)


def _argument(key: str, text: str | None) -> str:
    group, _, rest = key.partition(".")
    option = rest.partition(".")[0]
    name = option if group == "dataset" and option in SHORT else "__".join(filter(None, [group, option]))
    return name if text is None else f"{name}={_value(key, text)!r}"


def _value(key: str, text: str) -> object:
    from qoe_cli.config.overrides import parse

    try:
        [values] = parse([f"{key}={text}"]).values()
    except InputError:
        return text
    return values[0] if len(values) == 1 else values

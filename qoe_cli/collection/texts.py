"""The words that participants see: the built-in ones, and the researcher's own in Markdown."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

from qoe_cli.support.errors import InputError, listing, suggestion

BUILT_IN = Path(__file__).with_name("texts.yaml")
BLANK = re.compile(r"\{\w+\}")


class RefusedError(Exception):
    """With an HTTP status, and the key of the text that tells the participant why."""

    def __init__(self, status: int, text: str = "not_understood") -> None:
        super().__init__(text)
        self.status = status


def with_built_in(typed: Any) -> dict[str, str]:
    if not (isinstance(typed, dict) and all(isinstance(each, str) for each in typed.values())):
        raise InputError("texts: expected indented lines of KEY: TEXT. Put quotes round a text that begins with {.")
    built_in = yaml.safe_load(BUILT_IN.read_text(encoding="utf-8"))
    for key, text in typed.items():
        if key not in built_in:
            raise InputError(f"texts: there is no text called {key}. {suggestion(key, built_in)}")
        if unknown := set(BLANK.findall(text)) - set(BLANK.findall(built_in[key])):
            raise InputError(f"texts: qoe cannot fill in {listing(sorted(unknown))}. The {key} is '{built_in[key]}'.")
    if not re.fullmatch(r"[a-z]{2,3}(-[A-Z][a-z]{3})?(-([A-Z]{2}|\d{3}))?", typed.get("language", "en"), re.IGNORECASE):
        raise InputError(f"texts: the language is a tag such as de or pt-BR, and not {typed['language']}.")
    return dict(built_in | typed)


def as_comments() -> str:
    """For the end of a new study.yaml."""
    return "".join(f"  # {line}\n" for line in BUILT_IN.read_text(encoding="utf-8").splitlines()[1:])


@cache
def html_of(markdown: str | None) -> str:
    """Raw HTML stays text. There are no pictures, since fetching one would tell another site who takes part."""
    return str(MarkdownIt("js-default").disable("image").render(markdown or ""))

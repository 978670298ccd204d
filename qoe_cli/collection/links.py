"""What a link says of the visitor who opened it."""

import re
import unicodedata
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from qoe_cli.collection.texts import RefusedError
from qoe_cli.data.log.pseudonyms import OF_A_SITE

ID_LENGTH = 100
# The first of these in a link names the participant.
NAMING = ("participant", "prolific_pid", "workerid")
KEPT = ("prolific_pid", "workerid", "study_id", "session_id", "assignmentid", "hitid")
NAMED_BY_SITES = ("link_prolific_pid", "link_workerid")
MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
# What a template leaves when nothing is filled in: its brackets, or the bare name of the blank. %DATE% is no text.
UNFILLED = re.compile(
    r"""[{}\ufffd] | ^\[?%.*% | ^[a-z_]+_(id|code)$ | ^\W*(
        (your|the)?\W*_?(participant|subject|worker|prolific|survey|user|sona|unique)?\W*_?(p?id|code|name|number)
        | participant | subject | null | undefined | none | n/?a | nan | x{3,}
    )\W*$""",
    re.IGNORECASE | re.VERBOSE,
)


class Link(NamedTuple):
    name: str | None
    group_code: str | None
    origin: dict[str, str]  # what a recruiting site added
    is_preview: bool = False

    @property
    def is_of_a_site(self) -> bool:
        return any(key in self.origin for key in NAMED_BY_SITES) or self.names_a_sites_id

    @property
    def names_a_sites_id(self) -> bool:
        return bool(self.name and (self.name in map(self.origin.get, NAMED_BY_SITES) or OF_A_SITE.fullmatch(self.name)))


def link_of(query: Any) -> Link:
    typed = {key.lower(): value for key, value in parse_qsl(query.lstrip("?"))} if isinstance(query, str) else {}
    if typed.get("assignmentid") == MTURK_PREVIEW:
        return Link(None, None, {}, is_preview=True)
    name = next((checked_id(typed[key]) for key in NAMING if key in typed), None)
    return Link(name, typed.get("g"), {f"link_{key}": checked_id(typed[key]) for key in KEPT if key in typed})


def checked_id(text: Any) -> str:
    name = unicodedata.normalize("NFC", text).strip() if isinstance(text, str) else ""
    if not (0 < len(name) <= ID_LENGTH and name.isprintable()):
        raise RefusedError(400, "wrong_link")
    # Everybody with such a link would be one person.
    if UNFILLED.search(name):
        raise RefusedError(400, "placeholder")
    return name

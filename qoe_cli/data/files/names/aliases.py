"""Two names for one item: a picture in different HTML, or a number with and without its leading zeros."""

import re
from collections import defaultdict

import numpy as np

from qoe_cli.data.files.names.spelling import without_zeros
from qoe_cli.data.files.roles.sheet import EMPTY, Sheet, has_repeat
from qoe_cli.data.judgments import Notice
from qoe_cli.support.errors import listing

TAG = re.compile(r"<[a-zA-Z][^<>]*>")


def with_aliases_merged(
    sheet: Sheet, words: dict[str, np.ndarray], vocabulary: list[str], together: list[list[str]]
) -> dict[str, np.ndarray]:
    """Such names are one item, unless a trial or the list of items sets two of them side by side.

    `together` has the sets of roles that are shown together. Each item's entry in `vocabulary` becomes its one name.
    """
    columns = [np.unique(words[role]) for roles in together for role in roles]
    # An answer may be the name of a picture, but the answer 1 is no spelling of the item 01.
    numbers = [
        word for word in np.unique(np.hstack(columns)).tolist() if word != EMPTY and vocabulary[word].isdecimal()
    ]
    by_zeros = {word: without_zeros(vocabulary[word]) for word in numbers}
    by_markup = dict(enumerate(map(_shown_by, vocabulary))) if any(map(TAG.search, vocabulary)) else {}

    for how, plain in (("their leading zeros", by_zeros), ("the HTML that shows them", by_markup)):
        spellings = defaultdict(list)
        for word, name in plain.items():
            spellings[name].append(word)
        groups = {name: group for name, group in spellings.items() if len(group) > 1}
        if not groups:
            continue
        first = np.append(np.arange(len(vocabulary), dtype=np.int32), np.int32(EMPTY))
        for group in groups.values():
            first[group] = group[0]
        rows = (np.hstack([words[role] for role in roles])[sheet.kept] for roles in together)
        # Where each column has its own spelling, two of them in one row are a catch trial.
        are_compared = any(len(np.unique(first[column])) < len(column) for column in columns) and any(
            (has_repeat(first[each]) & ~has_repeat(each)).any() for each in rows
        )
        if are_compared or any(sum(vocabulary[word] in sheet.listed for word in each) > 1 for each in groups.values()):
            sheet.notes.append(Notice(f"Some items differ only by {how}. They stand side by side, so are kept apart."))
            continue
        words = {role: first[matrix] for role, matrix in words.items()}
        for name, group in spellings.items():
            vocabulary[group[0]] = max((vocabulary[word] for word in group), key=len) if plain is by_zeros else name
        examples = listing((vocabulary[group[0]] for group in groups.values()), 3)
        sheet.notes.append(Notice(f"Took names that differ only by {how} as one item: {examples}."))
    return words


def _shown_by(name: str) -> str:
    """The one file that some HTML shows, or else its text."""
    if not TAG.search(name):
        return name
    from bs4 import BeautifulSoup

    page = BeautifulSoup(name, "html.parser")
    sources = [str(tag["src"]) for tag in page.find_all(src=True)]
    return sources[0] if len(sources) == 1 else name if sources else page.get_text().strip() or name

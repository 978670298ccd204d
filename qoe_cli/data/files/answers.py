"""How an answer column is coded. A coding is only inferred when no other one fits as well."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from qoe_cli.data.files.layouts import plain_name
from qoe_cli.data.files.options import Coding
from qoe_cli.data.files.sheet import EMPTY, Sheet
from qoe_cli.errors import InputError, listing

MEANINGS = {
    "item": "the chosen item's id or name",
    "position0": "a position from 0: 0 is {first}, 1 is {second}",
    "position1": "a position from 1: 1 is {first}, 2 is {second}",
    "true_first": "1 or true is {first}, 0 or false is {second}",
    "true_second": "1 or true is {second}, 0 or false is {first}",
    "column": "the name of the chosen column, such as {first}",
}
TRUE, FALSE = ("true", "yes", "t", "1"), ("false", "no", "f", "0", "-1")
NO_POSITION = -1


def positions(
    sheet: Sheet,
    role: str,
    answer: np.ndarray,
    options: np.ndarray,
    titles: list[str],
    vocabulary: list[str],
    coding: str | list | None,
) -> np.ndarray:
    """Each answer's position among its options, from 0. Rows that the coding does not fit are rejected."""
    title, rows = sheet.titles[role], sheet.kept
    if isinstance(coding, list):
        position = _look_up(
            {str(text).casefold(): place for place, text in enumerate(coding)},
            str.casefold,
            answer,
            options,
            vocabulary,
        )
        unfit, typed = position == NO_POSITION, listing(coding)
        sheet.reject(unfit, lambda row: f"'{title}' is '{vocabulary[answer[row]]}', and dataset.answer has {typed}")
        return position
    readings = {name: _read(name, answer, options, titles, vocabulary) for name in get_args(Coding)}
    fits = {name: np.count_nonzero(reading[rows] != NO_POSITION) for name, reading in readings.items()}
    means = {name: text.format(first=f"'{titles[0]}'", second=f"'{titles[1]}'") for name, text in MEANINGS.items()}
    words, options_shown = [vocabulary[number] for number in np.unique(answer[rows])], options.shape[1]
    best = [name for name in fits if fits[name] == max(fits.values())]

    def refuse(cause: str, codings: list[str]) -> InputError:
        options = "".join(f"\n  dataset.answer={name:<12} {means[name]}" for name in codings)
        if len(words) <= options_shown:
            options += f"\n  'dataset.answer=[{','.join(words)}]'  in the order that means {listing(map(repr, titles))}"
        advice = f"Say how it is coded:{options}" if options else "Check that it is the column of answers."
        return InputError(f"The column '{title}' holds {listing(words, 4)}, {cause}. {advice}")

    if coding is None:
        distinct = list({readings[name][rows].tobytes(): name for name in reversed(best)}.values())[::-1]
        if fits[best[0]] < rows.sum() / 2:
            raise refuse("which are neither the items shown nor their positions", [])
        if len(distinct) > 1:
            raise refuse("which can be read in ways that disagree", distinct)
        coding = best[0]
    elif coding not in best and fits[coding] < 0.9 * max(fits.values()):
        raise refuse(f"but should be {coding} ({means[coding]})", best if max(fits.values()) else [])

    expected = means[coding]
    unfit = readings[coding] == NO_POSITION
    sheet.reject(unfit, lambda row: f"'{title}' is '{vocabulary[answer[row]]}', which fits no option ({expected})")
    return readings[coding]


def listed_items(
    chosen: np.ndarray, options: np.ndarray, titles: list[str], vocabulary: list[str], coding: str
) -> np.ndarray:
    """The items that a list of positions or of column names stands for. What fits no option is left as it is."""
    places = np.column_stack([_read(coding, column, options, titles, vocabulary) for column in chosen.T])
    return np.where(places == NO_POSITION, chosen, np.take_along_axis(options, places, axis=1))


def _read(coding: str, answer: np.ndarray, options: np.ndarray, titles: list[str], vocabulary: list[str]) -> np.ndarray:
    if coding == "item":
        hits = (options == answer[:, None]) & (options != EMPTY)
        return np.where(hits.any(axis=1), hits.argmax(axis=1), NO_POSITION)

    width = options.shape[1]
    if coding == "column":
        meaning = {plain_name(title): place for place, title in enumerate(titles)}
    elif coding.startswith("position"):
        meaning = {str(place + int(coding[-1])): place for place in range(width)}
    else:
        true = int(coding == "true_second")
        meaning = dict.fromkeys(TRUE, true) | dict.fromkeys(FALSE, 1 - true) if width == 2 else {}
        if {"0", "-1"} <= {vocabulary[number] for number in np.flatnonzero(np.bincount(answer[answer != EMPTY]))}:
            # Beside 0 and 1, it marks a missing answer.
            meaning.pop("-1", None)
    return _look_up(meaning, plain_name if coding == "column" else str.casefold, answer, options, vocabulary)


def _look_up(
    meaning: dict[str, int], tidy: Callable[[str], str], answer: np.ndarray, options: np.ndarray, vocabulary: list[str]
) -> np.ndarray:
    of_word = [meaning.get(tidy(text), NO_POSITION) for text in vocabulary]
    position = np.array([*of_word, NO_POSITION], np.int32)[answer]
    return np.where(position < (options != EMPTY).sum(axis=1), position, NO_POSITION)

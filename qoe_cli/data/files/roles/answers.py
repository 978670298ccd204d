"""How an answer column is coded. A coding is only inferred when no other one fits as well."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import advice
from qoe_cli.data.files import gaps
from qoe_cli.data.files.names.spelling import as_code, as_numbers, plain_name
from qoe_cli.data.files.roles.sheet import EMPTY, Sheet
from qoe_cli.data.judgments import Notice
from qoe_cli.support.errors import InputError, listing

MEANINGS = {
    "item": "the chosen item's id or name",
    "position0": "a position from 0: 0 is {first}, 1 is {second}",
    "position1": "a position from 1: 1 is {first}, 2 is {second}",
    "true_first": "1 or true is {first}, 0 or false is {second}",
    "true_second": "1 or true is {second}, 0 or false is {first}",
    "column": "the name of the chosen column, such as {first}",
}
# Any numbers fit these, so they are never inferred.
GRADED = {
    "low_first": "a graded answer: below {middle:g} is {first}, above it {second}",
    "high_first": "a graded answer: above {middle:g} is {first}, below it {second}",
}
TRUE, FALSE = ("true", "yes", "t", "1"), ("false", "no", "f", "0", "-1")
NO_CHOICE = re.compile(
    r"tied?|same|equal(ly)?|=|both|neither|none|unsure|not sure|don.?t know|skip(ped)?|miss(ed|ing)?|"
    r"timed?.?out|too.?(slow|late)|no.?(response|answer)|-9+|99+"
)
NO_POSITION, TIE = -1, -2
# More numbers than this share outside an inferred coding, and it may be a part of a graded scale.
MOST_UNEXPLAINED = 0.05
FEWEST_TO_RECUR = 3

Coding = str | list


@dataclass(frozen=True, eq=False)
class Answers:
    """An answer column beside the options that it chooses among. Both hold numbers into `vocabulary`."""

    sheet: Sheet
    title: str
    answer: np.ndarray
    options: np.ndarray
    titles: list[str]  # of the options' columns
    vocabulary: list[str]

    def positions(self, coding: Coding | None) -> np.ndarray:
        """Each answer's position among its options, from 0. Rows that choose none are set aside or rejected."""
        coding = self._inferred() if coding is None else self._checked(coding)
        position, sheet = self.read(coding), self.sheet
        if coding in list(GRADED):
            sheet.notes.append(Notice(f"Took '{self.title}' as {self._means(coding)}. Only the side is fitted."))
            sheet.set_aside(position == TIE, "tie")
        for word in self._without_choice(position, coding):
            sheet.set_aside(self.answer == word, "tie or time-out", f", where {self._says(word)}")
        means = self._means(coding)
        sheet.reject(position < 0, lambda row: f"{self._says(self.answer[row])}, which fits no option ({means})")
        return position.clip(NO_POSITION)

    def read(self, coding: Coding) -> np.ndarray:
        if coding == "item":
            hits = (self.options == self.answer[:, None]) & (self.options != EMPTY)
            return np.where(hits.any(axis=1), hits.argmax(axis=1), NO_POSITION)
        of_word = np.full(len(self.vocabulary) + 1, NO_POSITION, np.int32)
        if coding in list(GRADED):
            side = np.sign(self._numbers - self._middle) * (1 if coding == "low_first" else -1)
            of_word[self._given] = side.map({-1: 0, 0: TIE, 1: 1}).fillna(NO_POSITION)
        else:
            meaning, tidy = self._meaning(coding), plain_name if coding == "column" else as_code
            of_word[self._given] = [meaning.get(tidy(self.vocabulary[word]), NO_POSITION) for word in self._given]
        position = of_word[self.answer]
        return np.where(position < (self.options != EMPTY).sum(axis=1), position, NO_POSITION)

    def _meaning(self, coding: Coding) -> dict[str, int]:
        if isinstance(coding, list):
            groups = [each if isinstance(each, list) else [each] for each in coding]
            return {as_code(str(word)): place for place, group in enumerate(groups) for word in group}
        if coding == "column":
            return {plain_name(title): place for place, title in enumerate(self.titles)}
        if coding.startswith("position"):
            return {str(place + int(coding[-1])): place for place in range(self._width)}
        true = int(coding == "true_second")
        meaning = dict.fromkeys(TRUE, true) | dict.fromkeys(FALSE, 1 - true) if self._width == 2 else {}
        # Beside 0 and 1, -1 marks a missing answer.
        return {word: place for word, place in meaning.items() if word != "-1" or "0" not in self._counts}

    @property
    def _width(self) -> int:
        return self.options.shape[1]

    @cached_property
    def _given(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self.answer[self.answer != EMPTY], minlength=1))

    @cached_property
    def _counts(self) -> pd.Series:
        """How often each word answers a trial that is still kept."""
        counts = pd.Series(self.answer[self.sheet.kept]).value_counts().sort_index()
        return counts.set_axis([self.vocabulary[word] for word in counts.index])

    @cached_property
    def _numbers(self) -> pd.Series:
        texts = pd.Series([self.vocabulary[word] for word in self._given], dtype="str")
        numbers = pd.Series(as_numbers(texts), texts)
        # Two or three numbers are the options themselves.
        plain, unclear = gaps.suspects(numbers.to_numpy())
        return numbers.mask(numbers.isin([*plain, *unclear]) & (numbers.count() > 3))

    @cached_property
    def _middle(self) -> float:
        grades = self._numbers[self._counts.index].dropna()
        return 0 if grades.min() < 0 < grades.max() else (grades.min() + grades.max()) / 2

    @cached_property
    def _fits(self) -> dict[str, int]:
        return {name: int(np.count_nonzero(self.read(name)[self.sheet.kept] >= 0)) for name in MEANINGS}

    @property
    def _best(self) -> list[str]:
        return [name for name, count in self._fits.items() if count == max(self._fits.values())]

    def _inferred(self) -> str:
        best, kept = self._distinct(self._best), self.sheet.kept
        position = self.read(self._best[0])
        unfit = (position < 0) & kept
        if (unfit & ~np.isin(self.answer, self._without_choice(position, self._best[0]))).sum() > kept.sum() / 2:
            has_items = self._fits["item"] and self._numbers.isna().all()
            raise self._refusal("which are neither the items shown nor their positions", ["item"] * bool(has_items))
        numbers = [word for word, number in zip(self._given, self._numbers, strict=True) if not np.isnan(number)]
        if (unfit & np.isin(self.answer, numbers)).sum() > MOST_UNEXPLAINED * kept.sum() and self._best[0] != "item":
            raise self._refusal(f"which are more numbers than its {self._width} options need", [])
        if len(best) > 1:
            raise self._refusal("which can be read in ways that disagree", best)
        return self._best[0]

    def _checked(self, coding: Coding) -> Coding:
        if isinstance(coding, list):
            if len(coding) > self._width:
                raise self._refusal(f"and dataset.answer has {len(coding)} entries for {self._width} options", [])
            position = self.read(coding)[self.sheet.kept]
            if (position < 0).sum() > len(position) / 4 and len(np.unique(position[position >= 0])) < 2:
                raise self._refusal("which are not the words of dataset.answer", [])
        elif coding in GRADED:
            if self._width != 2:
                raise InputError(f"dataset.answer={coding} is for two options, and this file has {self._width}.")
        elif self._fits[coding] < 0.9 * max(self._fits.values()):
            raise self._refusal(f"but should be {coding} ({self._means(coding)})", self._best)
        return coding

    def _without_choice(self, position: np.ndarray, coding: Coding) -> list[int]:
        """The words for a tie or a time-out: the usual ones, and one more if it alone is left over."""
        kept = self.sheet.kept
        left = pd.Series(self.answer[(position == NO_POSITION) & kept]).value_counts()
        left = left[~np.isin(left.index, self.options)] if coding == "item" and len(left) else left
        usual = [word for word in left.index if NO_CHOICE.fullmatch(as_code(self.vocabulary[word]))]
        others = [
            word
            for word, count in left.drop(usual).items()
            if count >= FEWEST_TO_RECUR or self.vocabulary[word] in ("0", "-1")
        ]
        if len(others) != 1 or self._is_short_for_a_choice(others[0], position, coding):
            return usual
        if len(np.unique(position[kept & (position >= 0)])) < min(self._width, 3):
            return usual  # If an option is never chosen, the word may be that option's.
        return usual + others

    def _is_short_for_a_choice(self, word: int, position: np.ndarray, coding: Coding) -> bool:
        """As L is for left."""
        own = plain_name(self.vocabulary[word])
        choices = (
            self.titles
            if coding == "item"
            else [self.vocabulary[each] for each in np.unique(self.answer[position >= 0])]
        )
        return own.isalpha() and any(
            each.startswith(own) or (len(each) > 2 and own.startswith(each)) for each in map(plain_name, choices)
        )

    def _distinct(self, codings: list) -> list:
        """Those that read the column differently from every earlier one."""
        readings: dict[bytes, Coding] = {}
        for coding in codings:
            readings.setdefault(self.read(coding)[self.sheet.kept].astype(np.int32).tobytes(), coding)
        return list(readings.values())

    def _says(self, word: int) -> str:
        return f"'{self.title}' is '{self.vocabulary[word]}'"

    def _means(self, coding: Coding) -> str:
        if isinstance(coding, list):
            words = [" or ".join(map(str, each)) if isinstance(each, list) else each for each in coding]
            return ", ".join(f"{word} is '{title}'" for word, title in zip(words, self.titles, strict=False))
        first, second = (f"'{title}'" for title in self.titles[:2])
        return (MEANINGS | GRADED)[coding].format(first=first, second=second, middle=self._middle)

    def _refusal(self, cause: str, codings: list[str]) -> InputError:
        is_graded = self._width == 2 and self._numbers[self._counts.index].count() > 2
        offered = self._distinct([*codings, *(GRADED if is_graded else ()), *self._word_lists()])
        lines = "".join(f"\n  {advice('dataset.answer', coding):<27} {self._means(coding)}" for coding in offered)
        remedy = f"Say how it is coded:{lines}" if lines else "Check that it is the column of answers."
        return InputError(f"The column '{self.title}' holds {listing(self._counts.index)}, {cause}. {remedy}")

    def _word_lists(self) -> list[list]:
        """The commonest words, as one for each option. A+ goes with A-, and 'surely left' with 'maybe left'."""
        titles = {plain_name(title) for title in self.titles}

        def stem(word: str) -> str:
            named = titles.intersection(re.split(r"[\W_]+", word.casefold()))
            return named.pop() if len(named) == 1 else word.casefold().rstrip("+-") or word

        counts = self._counts[[not NO_CHOICE.fullmatch(as_code(word)) for word in self._counts.index]]
        stems = counts.index.map(stem)
        commonest = counts.groupby(stems).sum().nlargest(self._width).index.sort_values()
        if not 2 <= stems.nunique() <= self._width + 1 or len(counts) > 4 * self._width:
            return []
        groups = [list(counts.index[stems == each]) for each in commonest]
        words = [group[0] if len(group) == 1 else group for group in groups]
        return [words, words[::-1]] if self._width == 2 else [words]

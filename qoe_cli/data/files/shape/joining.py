"""Answers in one file, joined to their questions in another: `dataset.design`."""

from pathlib import Path

import numpy as np
import pandas as pd

from qoe_cli.catalog.keys import advice
from qoe_cli.data.files.formats.containers import read_single
from qoe_cli.data.files.formats.grid import Grid
from qoe_cli.data.files.names.spelling import as_code
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.shape.header import ROWS_SAMPLED, below_title, find_header, is_header, positions_of, with_header
from qoe_cli.support.errors import InputError, counted, listing

FEWEST_HEADINGS = 10


class Design:
    """The table of questions. Its first column, or `dataset.design_key`, says which question a row is."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.grid, self.reading = read_single(path, reading), reading

    def joined(self, answers: Grid) -> Grid:
        """The answers with one row per trial, and the design's columns beside their own."""
        questions, notes = self._questions()
        key = self.reading.design_key
        own_key = questions.columns[(positions_of(key, list(questions.columns)) or [0])[0] if key else 0]
        for column in [own_key] if key else questions.columns:
            names = set(questions[column].str.casefold())
            # Past the first column, a few rows of a small design could pass for headings.
            could_be_key = len(names) == len(questions) and (column == own_key or len(names) >= FEWEST_HEADINGS)
            for top, header in enumerate(answers.head if could_be_key else []):
                # A row of answers may hold a few numbers that look like keys, but only a header holds many.
                if len(names & {cell.casefold() for cell in header}) >= min(len(names), FEWEST_HEADINGS) > 1:
                    return self._by_headings(answers, top, questions, column, notes)
        return self._by_key(answers, questions, own_key, notes)

    def _questions(self) -> tuple[pd.DataFrame, list[str]]:
        head, typed, notes = self.grid.head, self.reading.design_columns, list(self.grid.notes)
        top = below_title(self.grid)
        # No key comes up twice, so only the other columns can tell a header from a question.
        has_header = is_header(self.grid, top, list(range(1, len(head[top]))))
        names = head[top]
        if typed:
            names = list(map(str, typed))
            if len(names) != len(head[top]):
                raise InputError(f"dataset.design_columns has {len(names)} names for {len(head[top])} columns.")
        elif (
            not has_header
            and len(names) == 5
            and isinstance(self.reading.answer, list)
            and len(self.reading.answer) == 2
        ):
            # Four items and two possible answers can only be a choice between two pairs.
            names = ["", "a", "b", "c", "d"]
            notes.append("Took the design's columns as its key, the first pair and the second pair.")
        elif not has_header:
            typing = advice("dataset.design_columns", ["key", *["ROLE"] * (len(names) - 1)])
            raise InputError(
                f"the design has no header. Name its {len(names)} columns, the key first, with the usual headings "
                f"such as anchor, left and right: {typing}"
            )
        body = self.grid.cells.iloc[top + has_header :, : len(names)].set_axis(names, axis=1)
        return body.loc[:, ~body.columns.duplicated()], notes

    def _by_headings(self, answers: Grid, top: int, questions: pd.DataFrame, key: str, notes: list[str]) -> Grid:
        """A row is a participant, and each question has a column."""
        header, body = answers.head[top], answers.cells.iloc[top + 1 :]
        question = pd.Index(questions[key].str.casefold()).get_indexer([cell.casefold() for cell in header])
        asked, others = np.flatnonzero(question >= 0), np.flatnonzero(question < 0)
        cells = body[asked].to_numpy(object)
        person, column = np.nonzero(cells != "")
        trials = _beside(body[others].iloc[person], questions.iloc[question[asked][column]])
        names = [*(header[place] for place in others), *questions.columns, "answer"]
        trials["answer"] = cells[person, column]
        if unmatched := len(questions) - len(asked):
            notes = [*notes, f"Found no column for {counted(unmatched, 'question')} of the design."]
        return with_header(answers, names, trials, *notes, f"Joined {counted(len(asked), 'column')} to the design.")

    def _by_key(self, answers: Grid, questions: pd.DataFrame, own_key: str, notes: list[str]) -> Grid:
        """A row is a trial, and names its question in a column that both files have."""
        head, typed = answers.head, self.reading.design_key
        top = find_header(answers, [typed], "dataset.design_key") if typed else head.index(max(head, key=len))
        header, body = head[top], answers.cells.iloc[top + 1 :, : len(head[top])]
        shared = {name: places[0] for name in questions.columns if name and (places := positions_of(name, header))}
        if typed:
            shared = {own_key: positions_of(typed, header)[0]}
        elif not shared:
            holders = [place for place in body if body[place].isin(questions[own_key]).mean() > 0.9]
            if len(holders) != 1:
                raise InputError(
                    f"it is not clear which of its columns ({listing(header, 30)}) names the design's questions. "
                    "Say so with dataset.design_key=COLUMN"
                )
            shared = {own_key: holders[0]}

        keys = body[list(shared.values())]
        question = _index(questions, list(shared)).get_indexer(pd.MultiIndex.from_frame(keys))
        unknown = (question < 0) & (keys != "").any(axis=1).to_numpy()
        if unknown.any() and not self.reading.skip_bad_rows:
            first = keys[unknown].iloc[0]
            raise InputError(
                f"{answers.row_word} {first.name}: the design has no question '{listing(first)}'. "
                f"Mend it, or drop the {counted(unknown.sum(), 'row')} with dataset.skip_bad_rows=true"
            )
        if (question < 0).any():
            notes = [*notes, f"Set aside {counted((question < 0).sum(), 'row')} without a question in the design."]
        added = questions.drop(columns=list(shared))
        trials = _beside(body[question >= 0], added.iloc[question[question >= 0]])
        by = listing(header[place] for place in shared.values())
        names = [*self._with_answer_named(header, body), *added.columns]
        return with_header(answers, names, trials, *notes, f"Joined the design by {by}.")

    def _with_answer_named(self, header: list[str], body: pd.DataFrame) -> list[str]:
        """The one column that holds the words of `dataset.answer` is the answer, whatever its heading."""
        words = self.reading.answer
        if self.reading.columns or not isinstance(words, list):
            return header
        codes = [as_code(str(word)) for each in words for word in (each if isinstance(each, list) else [each])]
        holders = [place for place in body if body[place].head(ROWS_SAMPLED).map(as_code).isin(codes).mean() > 0.5]
        return ["answer" if [place] == holders else name for place, name in enumerate(header)]


def _index(questions: pd.DataFrame, keys: list[str]) -> pd.MultiIndex:
    index = pd.MultiIndex.from_frame(questions[keys])
    if index.has_duplicates:
        raise InputError(f"the design has the question '{listing(index[index.duplicated()][0])}' twice.")
    return index


def _beside(answers: pd.DataFrame, questions: pd.DataFrame) -> pd.DataFrame:
    joined = pd.concat([answers.reset_index(drop=True), questions.reset_index(drop=True)], axis=1, ignore_index=True)
    return joined.set_axis(answers.index)

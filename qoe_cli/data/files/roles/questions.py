"""From roles to what each row asked and answered, for any task."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from qoe_cli.catalog.keys import advice
from qoe_cli.data import tasks
from qoe_cli.data.checks import FEWEST_TRIALS
from qoe_cli.data.files.blame import one_of
from qoe_cli.data.files.names.aliases import with_aliases_merged
from qoe_cli.data.files.names.spelling import MISSING, as_code
from qoe_cli.data.files.options import Reading
from qoe_cli.data.files.roles import answers
from qoe_cli.data.files.roles.layouts import LIST_ROLES, Layout
from qoe_cli.data.files.roles.sheet import EMPTY, Sheet, has_repeat, packed
from qoe_cli.support.errors import InputError, listing

SINGLE_ITEM_ROLES = ("anchor", "near", "far", "a", "b", "c", "d", "near_a", "near_b", "far_a", "far_b")
MOST_STALE = 0.3
PROMPT_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Questions:
    """A row for each row of the sheet: the anchor, if there is one, then the options, chosen ones first."""

    task: str
    rows: np.ndarray
    n_chosen: np.ndarray
    ranked: np.ndarray
    vocabulary: list[str]
    words: dict[str, np.ndarray]
    is_answered: np.ndarray
    position: np.ndarray | None  # of the answer on the screen, where the file says it

    @property
    def options(self) -> np.ndarray:
        return self.rows[:, 1:] if self.task == "choices" else self.rows

    @property
    def answers_by_side(self) -> bool:
        """Whether the answers say where the chosen option stood, and not which item it was."""
        return (
            self.position is not None
            and "answer" in self.words
            and not ((self.words["answer"] == self.options).any(axis=1)[self.is_answered].all())
        )

    def implied(self, rows: np.ndarray, source: np.ndarray) -> tasks.Implied:
        """The comparisons of `rows`, which are those at `source` with their items renumbered."""
        if self.task == "choices":
            return tasks.choices(rows, self.n_chosen[source], self.ranked[source])
        return {"odd": tasks.odd_one_out, "central": tasks.most_central, "pairs": tasks.quadruplets}[self.task](rows)


def read_questions(sheet: Sheet, layout: Layout, reading: Reading) -> Questions:
    task, coding = _task(sheet), reading.answer or layout.answer
    # With only two other items, the odd or central column is the third item and not an answer about it.
    in_order = [task] if task in sheet and "c" not in sheet and "shown" not in sheet else []
    singles = in_order + [role for role in SINGLE_ITEM_ROLES if role in sheet]
    lists = [role for role in LIST_ROLES if role in sheet]
    answer_role = next((role for role in ("answer", task) if role in sheet and role not in singles), None)
    others = [role for role in (answer_role, "loser") if role and role in sheet]
    words, vocabulary = sheet.words(singles + lists + others, lists)
    together = [singles[:2], singles[2:]] if task == "pairs" else [singles + lists[:1]]
    words = with_aliases_merged(sheet, words, vocabulary, together)
    texts = np.array([*vocabulary, ""], object)
    is_missing = np.isin(texts, MISSING)

    shown = np.hstack([words[role] for role in singles + lists[:1]])
    if "shown" in sheet and answer_role:
        sheet.set_aside((words["shown"] != EMPTY).sum(axis=1) < 2, "row", " that offered no choice of items")
    if reply := answer_role or next(iter(lists[1:]), None):
        first = words[reply][:, :1]
        names_an_item = ((shown == first) & (first != EMPTY)).any(axis=1)
        sheet.set_aside(is_missing[first[:, 0]] & ~names_an_item, "unanswered trial")
        # Many such answers are another coding, not hasty clicks.
        if layout.stale_answers and coding == "item" and (~names_an_item & sheet.kept).mean() <= MOST_STALE:
            sheet.set_aside(~names_an_item, "trial", " whose recorded winner was not on the screen")
    for role in singles:
        sheet.reject(words[role][:, 0] == EMPTY, lambda _, role=role: f"'{sheet.titles[role]}' is empty")  # type: ignore[misc]

    anchor, options = np.hsplit(shown, [int(task == "choices")])
    if task == "choices":
        sheet.set_aside((options == anchor).any(axis=1), "catch trial", ", where the anchor is one of the options")
    if layout.has_prompts:
        _refuse_prompt(sheet, anchor[:, 0], options, texts)
    if task in ("odd", "central"):
        n_shown = (options != EMPTY).sum(axis=1)
        sheet.reject(n_shown != 3, lambda row: f"it shows {n_shown[row]} items, and this task takes 3")
        options = np.pad(options, [(0, 0), (0, 3)], constant_values=EMPTY)[:, :3]
    if task == "odd":
        has_twins = has_repeat(options) & (options != options[:, :1]).any(axis=1)
        sheet.set_aside(has_twins, "catch trial", ", where one item is shown twice")
    titles = [sheet.titles[role] for role in singles if role != "anchor"]
    places = range(len(titles), max(2, options.shape[1]))
    titles += [sheet.titles.get(f"shown.{place}", f"option {place + 1}") for place in places]
    _reject_repeats(sheet, task, options, titles, texts)

    n_chosen, position = np.ones(len(options), np.int32), None
    if "side" in sheet or reading.swapped:
        if not answer_role or len(titles) != (4 if task == "pairs" else 2):
            raise InputError("dataset.swapped and the role side are for an answer that chooses one of two sides.")
        is_swapped = _is_swapped(sheet, reading.swapped)[:, None]
        options = np.where(is_swapped, np.roll(options, len(titles) // 2, axis=1), options)
    if answer_role:
        column = partial(answers.Answers, sheet, sheet.titles[answer_role], words[answer_role][:, 0])
        if task == "pairs":
            # Each pair stands for itself by a number that is no item, so only positions can fit.
            names = [" and ".join(titles[:2]), " and ".join(titles[2:])]
            position = column(np.full((len(options), 2), len(texts)), names, vocabulary).positions(coding)
            options = np.where(position[:, None] == 1, options[:, [2, 3, 0, 1]], options)
        else:
            position = column(options, titles, vocabulary).positions(coding)
            options = tasks.chosen_first(options, position)
    elif len(lists) > 1:
        chosen = words[lists[1]]
        if reading.answer in ("column", "position0", "position1"):
            columns = [answers.Answers(sheet, lists[1], each, options, titles, vocabulary) for each in chosen.T]
            picks = np.column_stack([each.read(reading.answer) for each in columns])
            # What fits no option is left as it is, to be rejected by name.
            chosen = np.where(picks < 0, chosen, np.take_along_axis(options, picks, axis=1))
        options, n_chosen = _chosen_first(sheet, lists[1], options, chosen, texts)
    if "loser" in sheet:
        loser = words["loser"][:, 0]
        wrong = (loser != options[:, -1]) & (loser != EMPTY)
        sheet.reject(wrong, lambda row: f"the loser, '{texts[loser[row]]}', contradicts left, right and the winner")

    ranked = np.full(len(options), "ranked" in sheet)
    if "is_ranked" in sheet:
        ranked = sheet.convert("is_ranked", lambda text: text.casefold() in answers.TRUE, bool)
    if reading.chosen == "far":
        options, n_chosen = _chosen_last(task, options, n_chosen, ranked)
    is_answered = n_chosen > 0 if position is None else position != answers.NO_POSITION
    if "votes_a" in sheet or "votes_b" in sheet or "signed_votes" in sheet:
        is_answered[:] = False  # Counted votes are nobody's own answer.
    return Questions(task, np.hstack([anchor, options]), n_chosen, ranked, vocabulary, words, is_answered, position)


def _task(sheet: Sheet) -> str:
    if "odd" in sheet or "votes_c" in sheet:
        return "odd"
    if "central" in sheet:
        return "central"
    return "choices" if "anchor" in sheet else "pairs"


def _is_swapped(sheet: Sheet, values: list | None) -> np.ndarray:
    if "side" not in sheet:
        raise InputError("dataset.swapped needs the column that it is about: dataset.columns.side=COLUMN")
    title, present = sheet.titles["side"], sorted(sheet.cells["side"][sheet.kept].unique())
    typed = {as_code(str(value)) for value in values or []}
    if not typed or not typed <= set(map(as_code, present)):
        raise InputError(
            f"'{title}' holds {listing(present)}. Say which means that the second option stood in the first place:"
            f"{one_of('swapped', ([value] for value in present if value not in MISSING))}"
        )
    if not typed & set(MISSING) and len(set(present) - set(MISSING)) > 1:
        sheet.reject(sheet.cells["side"].isin(MISSING).to_numpy(), lambda _: f"'{title}' is empty")
    return sheet.convert("side", lambda text: as_code(text) in typed, bool)


def _refuse_prompt(sheet: Sheet, anchor: np.ndarray, options: np.ndarray, texts: np.ndarray) -> None:
    """A text that stands above nearly every trial, and is never an option, is no item."""
    counts = np.bincount(anchor[sheet.kept], minlength=1)
    if counts.max() > max(PROMPT_SHARE * counts.sum(), FEWEST_TRIALS) and counts.argmax() not in options:
        columns = advice("dataset.columns", {"shown": sheet.titles["shown"], "odd": sheet.titles["answer"]})
        raise InputError(
            f"'{sheet.titles['anchor']}' is nearly always '{texts[counts.argmax()][:80]}', which is a prompt and not "
            f"an item. If the task was odd-one-out, say so: {columns} dataset.answer=position0"
        )


def _chosen_last(
    task: str, options: np.ndarray, n_chosen: np.ndarray, ranked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For `dataset.chosen=far`: the options that were not chosen are the nearer ones."""
    if task in ("odd", "central") or ranked.any():
        raise InputError("dataset.chosen is for a choice among options or pairs, which this file does not hold.")
    if task == "pairs":
        return options[:, [2, 3, 0, 1]], n_chosen
    return packed(options[:, ::-1]), (options != EMPTY).sum(axis=1) - n_chosen


def _reject_repeats(sheet: Sheet, task: str, options: np.ndarray, titles: list[str], texts: np.ndarray) -> None:
    if task == "pairs":
        first, second = np.sort(options[:, :2]), np.sort(options[:, 2:])
        sheet.reject((first == second).all(axis=1), lambda _: "its two pairs are the same pair")
        twins = (first[:, 0] == first[:, 1]) | (second[:, 0] == second[:, 1])
        sheet.set_aside(twins, "catch trial", ", where an item is paired with itself")
        return

    def cause(row: int) -> str:
        cells = options[row].tolist()
        later = next(place for place, item in enumerate(cells) if item in cells[:place])
        return f"{titles[cells.index(cells[later])]} and {titles[later]} are both '{texts[cells[later]]}'"

    sheet.reject(has_repeat(options), cause)


def _chosen_first(
    sheet: Sheet, role: str, shown: np.ndarray, chosen: np.ndarray, texts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # An item and its row make one number, so that all rows are searched at once.
    offset = np.arange(len(shown), dtype=np.int64)[:, None] * len(texts)
    stray = ~np.isin(chosen + offset, shown + offset) & (chosen != EMPTY)
    title = sheet.titles[role]
    sheet.reject(
        stray.any(axis=1),
        lambda row: f"'{title}' has '{texts[chosen[row][stray[row]][0]]}', which was not shown",
    )
    sheet.reject(has_repeat(chosen), lambda _: f"'{title}' has an item twice")
    n_chosen, n_shown = ((matrix != EMPTY).sum(axis=1) for matrix in (chosen, shown))
    silent = (n_shown < 2) | ((n_chosen == n_shown) & (role == "selected" and "is_ranked" not in sheet))
    sheet.set_aside(silent, "trial", " in which everything shown was chosen")
    rest = np.where(np.isin(shown + offset, chosen + offset), EMPTY, shown)
    return packed(np.hstack([chosen, rest])), n_chosen

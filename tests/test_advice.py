"""What a refusal tells the user to type is run, as a shell would pass it."""

import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import test_misread
import test_reported
from helpers import SAMPLES, loaded, named, qoe, refusal, settings_of
from test_misread import FRAME, ROWS, with_answers

from qoe_cli.data.checks import require_fittable
from qoe_cli.support.errors import InputError

OFFER = re.compile(r"""(?:'dataset\.[\w.]+=(?:[^']|'"'"')*'|(?<!')dataset\.[\w.]+=[\w.,/:+-]*\w)""")
NOT_UNDERSTOOD = re.compile(
    "Cannot read the value|Unknown|: expected|is not KEY=VALUE|not a role|damaged|fault is qoe's|both say"
)
PLACEHOLDERS = re.compile("COLUMN|ROLE|VALUE")
MOST_STEPS = 4


def offers(message):
    """The words that bash makes of each suggestion."""
    found = OFFER.findall(message)
    words = subprocess.run(
        ["bash", "-c", f"printf '%s\\0' {' '.join(found)}"], capture_output=True, text=True, check=True
    )
    assert words.stdout.count("\0") == max(len(found), 1)
    return list(filter(None, words.stdout.split("\0")))


def readings(path, typed, filled_in=(), steps=0):
    """What each chain of advice ends in. Where it leaves a blank, the user's own words for that key fill it."""
    try:
        require_fittable(data := loaded(path, *typed))
        return [data]
    except InputError as error:
        message = str(error)
    assert not NOT_UNDERSTOOD.search(message) and steps < MOST_STEPS, (typed, message)
    own = {word.partition("=")[0]: word for word in filled_in}
    chains = {
        tuple(own.get(word.partition("=")[0]) if PLACEHOLDERS.search(word) else word for word in offers(line))
        for line in message.splitlines()
    }
    chains = [chain for chain in chains if chain and all(chain)]
    assert not any(set(chain) <= set(typed) for chain in chains), (typed, message)
    return [data for chain in chains for data in readings(path, [*typed, *chain], filled_in, steps + 1)]


CASES = {test_misread.FOLDER / name: test_misread.keys(text) for name, (text, *_) in test_misread.READINGS.items()}
CASES |= {test_reported.FOLDER / name: test_reported.words(name) for name in test_reported.KEYS}


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_advice_leads_to_the_right_reading(path):
    # Nothing in a file shows these, so no refusal can suggest them.
    known = [word for word in CASES[path] if re.match(r"dataset\.(chosen|where|design|encoding|item_variable)=", word)]
    known += [word for word in CASES[path] if word in ("dataset.answer=column",) or "[Left," in word]
    assert named(loaded(path, *CASES[path])) in [named(data) for data in readings(path, known, CASES[path])]


@pytest.mark.parametrize("path", sorted((SAMPLES / "bad").iterdir()), ids=lambda path: path.name)
def test_advice_on_a_bad_file_is_understood(path):
    assert all(len(data) for data in readings(path, []))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["it's left"], ['the "other"']),
        (["a, b"], ["c: [d]"]),
        (["$HOME"], ["`x` ${y}"]),
        (["左"], ["右"]),
        (["surely left", "maybe left"], ["surely right", "maybe right"]),
        (["1.5"], ["-1.5"]),
        ([1, 2, 3], [4, 5, 6, 6]),
    ],
)
def test_any_answer_words_can_be_typed_as_suggested(first, second):
    expected = with_answers(first[:1] + first, second)
    assert expected in [named(data) for data in readings("a.csv", [])]


def test_any_sheet_can_be_named_as_suggested():
    with pd.ExcelWriter("a.xlsx") as book:
        FRAME[:50].to_excel(book, sheet_name="day 1, Lea's", index=False)
        FRAME[50:].to_excel(book, sheet_name="$2 (é)", index=False)
    assert {len(data) for data in readings("a.xlsx", [])} == {50, len(ROWS) - 50, len(ROWS)}


@pytest.mark.parametrize(
    "words",
    [
        "regularizer=lore optimizer=lbfgs",
        "space=sparse optimizer=lbfgs",
        "space=hyperbolic participants=weights",
    ],
)
def test_advice_on_keys_that_clash(words):
    with pytest.raises(InputError) as caught:
        settings_of(words)
    assert settings_of(f"{words} {re.search(r'Use (.+)[.]$', str(caught.value))[1]}")


def test_reversed_columns_can_be_turned_as_suggested():
    swapped = SAMPLES / "warn" / "near_far_swapped.csv"
    [offer] = offers(qoe("analyze", swapped, "bootstrap=0", "dim=2").out)
    assert named(loaded(swapped, offer)) == named(loaded(SAMPLES / "plain_names.csv"))


@pytest.mark.parametrize("word", ["dim=range(2,4,0)", "dim=int(inf)", "hydra.job.env_copy=[QOE_UNSET]"])
def test_values_that_hydra_fails_on_get_a_message(word):
    assert word.partition("=")[0] in refusal("run", word)


def test_a_target_that_cannot_be_written_is_refused_before_the_fit():
    Path("file").touch()
    assert "Cannot write file/report.html" in refusal("analyze --to file/report.html", SAMPLES / "plain_names.csv")
    assert not list(Path().rglob("*.parquet"))

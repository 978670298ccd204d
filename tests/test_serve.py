"""qoe serve without a browser: what is asked, stored, refused and read back."""

import http.client
import json
import re
import shutil
import signal
import sqlite3
import time
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT, named, qoe, read, refusal
from PIL import Image

from benchmarks.serve import Participant, Server, stored_tokens, study
from qoe_cli.collection import design, roster
from qoe_cli.collection.desk import Desk
from qoe_cli.collection.links import link_of
from qoe_cli.collection.texts import RefusedError
from qoe_cli.data.log import schema
from qoe_cli.support.errors import InputError

NAMES = [str(number) for number in range(1, 13)]
PLACE = dict(zip(NAMES, np.arange(12.0) ** 1.3, strict=True))
TASKS = ["triplet", "odd-one-out", "choose-2-of-4", "mlds-triads", "mlds-quadruplets", "ratings"]


def opened(folder=Path("study"), items=None):
    return Desk(*design.start(design.planned(folder, items, None)[0])[:2])


def link(name):
    """A lab's own link, or a whole query."""
    return link_of(name if "=" in name[1:] else urlencode({"participant": name})) if name else link_of("")


def edit(**changes):
    path = Path("study/study.yaml")
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | changes))


def right_picks(screen):
    """Of items that lie on a line."""
    above, options = (
        [PLACE[each["text"]] for each in screen["above"]],
        [[PLACE[each["text"]] for each in option] for option in screen["options"]],
    )
    if screen["points"]:
        return [6 - min(6, int(np.ceil(np.ptp(above) / 3)))]
    if len(options) == 3 and not above:
        return [int(np.argmin([np.ptp(np.delete(options, number)) for number in range(3)]))]
    return np.argsort([np.ptp(above + option) for option in options])[: screen["picks"]].tolist()


def take_part(at, name, most=1000):
    screen = at.join(link(name))
    for _ in range(most):
        if screen["stage"] == "question":
            screen = at.answer(screen["participant"], screen["token"], right_picks(screen), 1.5)
    return screen


@pytest.fixture
def serve():
    servers = []
    yield lambda *words, **options: servers.append(Server(*words, **options)) or servers[-1]
    for server in servers:
        server.kill()


@pytest.mark.parametrize("task", TASKS)
def test_each_task_is_read_back_as_it_was_answered(task):
    at = opened(study(Path(), NAMES, task=task, trials=40, practice=2, groups=["a", "b"]))
    assert [take_part(at, name)["code"] for name in ("=ann", "<b>", "007", "dee")] == ["C0DE"] * 4
    data = read("study")
    assert data.n_answers == 4 * 38 and data.subjects == ["007", "<b>", "=ann", "dee"] and data.groups == ["a", "b"]
    assert {person["catch_accuracy"] for person in data.conduct.values()} == {1} and data.is_test.any()
    places = np.array([PLACE[item] for item in data.items])[data.pairs]
    near, far = np.abs(places[:, ::2] - places[:, 1::2]).T
    assert np.corrcoef(near, data.values.value)[0, 1] > 0.9 if task == "ratings" else (near <= far).all()

    said = qoe("check study --no-fit").out
    assert said.startswith("160 answers from 4 participants, 4 finished. The group a has 80 answers from 2 ")
    assert "Catch accuracy is 100% on 8 trials." in said and re.search(r"dee +\| [ab] +\| +38 ", said)
    qoe("export study --to answers.csv")
    assert named(read("answers.csv")) == named(data) and "\n'=ann," in Path("answers.csv").read_text()
    assert pd.read_csv("answers.csv").groupby("group").size().tolist() == [80, 80]


def test_the_first_start_writes_settings_that_start_it_again():
    Path("items.txt").write_text("\n".join(NAMES))
    first = opened(items=Path("items.txt"))
    assert take_part(first, None, most=5)["done"] == 2 and opened().settings == first.settings
    edit(completion_code="012345", groups=["yes", "no"])
    Path("study/study.yaml").write_text(Path("study/study.yaml").read_text().replace("'", ""))
    assert opened().settings.completion_code == "012345" and list(opened().settings.groups) == ["yes", "no"]


def test_only_the_open_question_can_be_answered_and_only_once():
    at = opened(study(Path(), NAMES, task="choose-2-of-4"))
    ours, theirs = at.join(link("ann")), at.join(link("bob"))
    for name, token, picks in [
        ("eve", ours["token"], [0, 1]),
        ("ann", theirs["token"], [0, 1]),
        *(("ann", ours["token"], each) for each in ([0], [1, 1], [0, 4], [-1, 0])),
    ]:
        with pytest.raises(RefusedError):
            at.answer(name, token, picks, 1.0)
    after = at.answer("ann", ours["token"], [0, 1], 1.0)
    assert (
        at.answer("ann", ours["token"], [2, 3], 1.0) == after == opened().look(link("ann"))
        and stored_tokens(Path("study")).total() == 1
    )
    for change in ("DELETE FROM answers", "UPDATE answers SET answer = ''"):
        with pytest.raises(sqlite3.IntegrityError):
            at.log.execute(change)


def test_a_place_is_held_for_a_while_and_nobody_who_has_begun_is_turned_away(monkeypatch):
    at = opened(study(Path(), NAMES, trials=5, people=2))
    assert at.join(link("ann"))["stage"] == take_part(at, "bob", most=1)["stage"] == "question"
    assert at.look(link("eve")) == at.join(link("eve")) == {"stage": "full"}
    monkeypatch.setattr(roster, "STARTING_SECONDS", 0)
    assert take_part(at, "eve")["stage"] == "done" and at.look(link("fay")) == {"stage": "full"}
    monkeypatch.setattr(roster, "PLACE_SECONDS", 0)
    assert [take_part(at, name)["stage"] for name in ("fay", "gus", "ann", "bob")] == ["done", "full", "done", "done"]
    assert take_part(at, "?PROLIFIC_PID=5f")["stage"] == take_part(at, "?workerId=A9")["stage"] == "done"


def test_a_change_of_meaning_is_refused_and_others_are_not():
    take_part(opened(study(Path(), NAMES, trials=40, groups=["a"])), "ann")
    before = Path("study/study.yaml").read_text()
    for change in ({"task": "odd-one-out"}, {"prompt": "Which differs more?"}, {"groups": ["b"]}):
        edit(**change)
        with pytest.raises(InputError, match="would mean something else"):
            opened()
        Path("study/study.yaml").write_text(before)
    Path("items.txt").write_text("\n".join(NAMES[1:]))
    assert "no longer listed: 1" in refusal("serve study --port 0")
    Path("items.txt").write_text("\n".join([*NAMES, "13"]))
    edit(trials=41, consent="Other words.", groups=["a", "b"])
    assert opened().look(link("ann"))["stage"] == "done" and opened().join(link("bob"))["stage"] == "question"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trails": 5}, "Did you mean trials?"),
        ({"trials": "many"}, "expected a whole number"),
        ({"task": "pairs"}, "Unknown task"),
        ({"catch": 0.6, "test": 0.5}, "leave none"),
        ({"questions": "adaptive"}, "expected chosen, random or a file"),
        ({"completion_url": "javascript:alert(1)"}, "https://"),
        ({"groups": {"a": {"trials": 3}}}, "only its own prompt"),
        ({"return_url": "javascript:alert(1)"}, "https://"),
        ({"texts": {"agre": "Ja"}}, "Did you mean agree?"),
        ({"texts": {"trial_count": "{nummer}"}}, "cannot fill in {nummer}"),
        ({"texts": {"language": "de_DE"}}, "a tag such as de"),
        ({"questionnaire": ["age"]}, "expected indented lines"),
        ({"questionnaire": {"group": {"question": "Which?"}}}, "a column of that name"),
        ({"questionnaire": {"age": {"question": "Age", "min": 3}}}, "type: number"),
        ({"questionnaire": {"hand": {"question": "Hand", "type": "choice"}}}, "has choices"),
        ({"items": "none.csv"}, "Cannot read"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(change, message):
    folder = study(Path(), NAMES, **change)
    assert message in refusal("serve study --port 0") and not schema.is_study(folder)


def pictures():
    for number in range(4):
        Image.new("RGB", (8, 8), (60 * number, 0, 0)).save(f"secret{number}.png")
    pd.DataFrame({"name": list("abcd"), "image": [f"secret{number}.png" for number in range(4)]}).to_csv(
        "items.csv", index=False
    )


def test_missing_damaged_and_changed_pictures_are_refused():
    pictures()
    Path("secret2.png").rename("kept.png")
    assert (
        "1 missing file: secret2.png" in refusal("serve study --items items.csv --port 0")
        and not Path("study").exists()
    )
    Path("secret2.png").write_bytes(Path("kept.png").read_bytes()[:40])
    assert "is damaged" in refusal("serve study --items items.csv --port 0")
    shutil.copy("kept.png", "secret2.png")
    at = opened(items=Path("items.csv"))
    screen = at.join(link("ann"))
    for _ in range(20):
        screen = at.answer("ann", screen["token"], [0], 1.0)
    shutil.copy("secret1.png", "secret2.png")
    assert "has changed for c" in refusal("serve study --port 0")


@pytest.mark.parametrize("task", ["odd-one-out", "ratings"])
def test_a_round_from_qoe_ask_is_shown_as_it_was_written(task):
    study(Path(), NAMES, task=task, questions="../round.csv")
    qoe(f"ask --items items.txt -n 60 --participants 2 --task {task} --catch 0.1 --test 0.1 --to round.csv")
    at = opened()
    assert [take_part(at, name)["stage"] for name in ("p2", "anybody", "late")] == ["done", "done", "full"]
    qoe("export study --to tables")
    asked, given = pd.read_csv("round.csv"), pd.read_csv("tables/answers.csv").replace({"anybody": "p1"})
    pd.testing.assert_frame_equal(
        given.sort_values("participant", kind="stable", ignore_index=True)[list(asked)], asked
    )


def test_qoe_ask_keeps_the_images_and_its_ratings_need_no_option():
    pictures()
    qoe("ask --items items.csv -n 6 --task ratings --to round.csv")
    asked = pd.read_csv("round.csv")
    assert list(asked.item1_image) == [f"secret{'abcd'.index(name)}.png" for name in asked.item1]
    asked.assign(answer=[1, 2, 3, 5, 6, 7]).to_csv("answers.csv", index=False)
    assert read("answers.csv").blocks[0].high_means_alike
    for task, answer in (("triplet", "left"), ("odd-one-out", "a"), ("choose-1-of-3", "shown_2")):
        qoe(f"ask --items items.csv -n 12 --task {task} --to round.csv")
        pd.read_csv("round.csv").assign(answer=lambda table, answer=answer: table[answer]).to_csv(
            "answers.csv", index=False
        )
        assert read("answers.csv").items == list("abcd")


def test_a_link_names_its_participant_unless_it_has_a_placeholder():
    links = ["?PROLIFIC_PID=5f&STUDY_ID=1&SESSION_ID=2", "?assignmentId=3&hitId=4&workerId=A9", "?participant="]
    assert [link_of(each).name for each in links] == ["5f", "A9", None]
    assert all(link(name).name == name for name in ("ID7", "Ida", "sid", "50%", "Nan Li", "subject_3", "x"))
    for unfilled in (
        "ID",
        "%SURVEY_CODE%",
        "{{%PROLIFIC_PID%}}",
        "${e://Field/id}",
        "[%participant_id%]",
        "<your id>",
        "%DATE%",
        "RESPONSE_ID",
    ):
        with pytest.raises(RefusedError, match="placeholder"):
            link_of(f"?participant={unfilled}")


def test_the_server_gives_nothing_away_and_refuses_what_is_past_its_limits(serve):
    pictures()
    server = serve(Path("study").resolve(), "--items", "items.csv")
    person = Participant(server, "ann")
    assert server.link.startswith("http://127.0.0.1:") and not any(
        word in json.dumps(person.screen) for word in ("secret", "png", "catch", "group")
    )

    def status(method, address, body=None, kind="application/json"):
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request(method, address, body, {"Content-Type": kind})
        response = connection.getresponse()
        assert "secret" not in str(response.headers)
        return response.status

    assert status("GET", "/" + person.screen["above"][0]["address"]) == status("GET", "/?participant=x") == 200
    for address in (
        "answers.sqlite",
        "study.yaml",
        "secret0.png",
        "stimulus/secret0.png",
        "stimulus/../study.yaml",
        "index.html",
    ):
        assert status("GET", f"/{address}") == 404
    links = ["?participant=" + "x" * 101, "?participant=a%0Ab", "?PROLIFIC_PID={{%PROLIFIC_PID%}}", "?g=guess"]
    assert [person.request("join", link=each)[0] for each in links] == [400] * 4
    bodies = ["x" * 5000, iter([b"x" * 3000] * 2), "[" * 3000, "[]", '{"picks": [true], "seconds": NaN}']
    assert [status("POST", "/api/answer", body) for body in bodies] == [413, 413, 400, 400, 400]
    assert status("POST", "/api/join", "{}", "text/plain") == 415
    assert 429 in {person.request("join", link="")[0] for _ in range(600)}
    person.answer([0])

    server.process.send_signal(signal.SIGINT)
    assert server.process.wait() == 130 and "Traceback" not in server.log.read_text()
    assert {path.name for path in Path("study").glob("[!.]*")} == {"study.yaml", "answers.sqlite"}
    assert b"127.0.0.1" not in Path("study/answers.sqlite").read_bytes()


def test_every_acknowledged_answer_outlasts_a_full_disk_and_a_kill(serve):
    folder = study(Path.cwd(), NAMES, trials=90)
    server = serve(folder, first="import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, -1))")
    person = Participant(server, "ann")
    while True:
        token = person.screen["token"]
        status, screen = person.request("answer", participant="ann", token=token, picks=[0], seconds=1)
        if status != 200:
            break
        person.screen = screen
        person.acknowledged.append(token)
    assert (
        status == 503
        and "cannot be stored" in server.log.read_text()
        and person.post("look", link="participant=ann") == person.screen
    )
    server.kill()
    assert set(stored_tokens(folder)) == set(person.acknowledged) != set()
    server.start()
    person.answer([1])
    assert set(stored_tokens(folder)) == set(person.acknowledged) and person.screen["done"] == len(person.acknowledged)


def wait_for(text, server):
    for _ in range(1200):
        if text in server.log.read_text():
            return
        time.sleep(0.1)
    pytest.fail(server.log.read_text())


@pytest.mark.exhaustive
@pytest.mark.parametrize("task", ["triplet", "mlds-quadruplets", "ratings"])
def test_a_refit_gives_the_error_and_chooses_questions_while_the_study_is_analysed(serve, task):
    server = serve(study(Path.cwd(), NAMES, trials=90, task=task))
    people = [Participant(server, name) for name in "abcd"]
    for person in people:
        while person.screen["stage"] == "question":
            person.answer(right_picks(person.screen))
        if person is people[2]:
            wait_for("held-out error", server)
    assert (read("study").asked_after.max() > 0) == (task != "ratings") and "held-out error" in qoe("check study").out
    qoe("analyze study bootstrap=20")
    assert pd.read_parquet("results/runs")[["dim", "split_by"]].to_numpy().tolist() == [[1, "given"]]


@pytest.mark.exhaustive
def test_balanced_questions_go_on_if_a_refit_fails(serve):
    server = serve(study(Path.cwd(), NAMES, trials=150), first="import sys; sys.executable = 'false'")
    person = Participant(server, "ann")
    for number in range(150):
        person.answer(right_picks(person.screen))
        if number == 100:
            wait_for("A refit failed", server)
    assert person.screen["stage"] == "done"


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_log_opens_whole_and_goes_on(version):
    shutil.copytree(ROOT / "tests" / "stored" / f"log-v{version}", ".", dirs_exist_ok=True)
    before, then = Path("study/answers.sqlite").read_bytes(), pd.read_csv("answers.csv")
    qoe("export study --to now.csv")
    assert read("study").n_answers == (~then.catch).sum() and Path("study/answers.sqlite").read_bytes() == before
    at = opened()
    assert at.look(link("ann"))["stage"] == take_part(at, "bob")["stage"] == "done"
    qoe("export study --to later.csv")
    for name in ("now.csv", "later.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(name)[list(then)].head(len(then)), then)
    if version > 1:
        pd.testing.assert_frame_equal(pd.read_csv("now_people.csv"), pd.read_csv("answers_people.csv"))


def test_a_persons_ratings_of_a_pair_are_on_one_side_of_the_split():
    at = opened(study(Path(), NAMES, task="ratings", trials=100))
    for name in ("ann", "bob", "cy"):
        take_part(at, name)
    data = read("study")
    assert data.n_trials < len(data) and 0.03 < data.is_test.mean() < 0.3
    assert not set(data.trial[data.is_test]) & set(data.trial[~data.is_test])


def test_two_people_to_the_server_are_two_to_the_analysis():
    at = opened(study(Path(), NAMES, trials=20))
    for name in (names := ["007", "7", "7.0", "7,00", "'7'", "8.0", "8", "7.5", "Ann", "ann", "-"]):
        take_part(at, name)
    qoe("export study --to answers.csv")
    subjects = read("study").subjects
    assert subjects == read("answers.csv").subjects and len(subjects) == len(names) and {"007", "7"} < set(subjects)
    assert "name a .csv file" in refusal("export study --to answers.xlsx")


def test_more_trials_are_only_for_those_who_have_not_finished():
    at = opened(study(Path(), NAMES, trials=20, practice=0))
    take_part(at, "ann"), take_part(at, "bob", most=19)
    edit(trials=30)
    at = opened()
    assert at.look(link("ann"))["code"] == "C0DE" and take_part(at, "bob", most=5)["total"] == 30
    assert opened().look(link("bob"))["done"] == 24 and "2 participants, 1 finished" in qoe("check study --no-fit").out


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("prompt: Is #1 or #2 more alike?", "line 3: the prompt would end at #"),
        ("groups:\n  a:\n    prompt: Is #1 closer?", "line 5: the prompt would end at #"),
        ("prompt: Which?\nprompt: null", "line 4 sets prompt a second time"),
        ("questionnaire:\n  age: {question: Your age, in years}", "a comma ends the text before 'in years'"),
        ("trials:30\npractice: 3", "Put a space after a key's colon"),
    ],
)
def test_slips_in_the_settings_are_named(lines, message):
    folder = study(Path(), NAMES)
    first = f"items: {yaml.safe_load((folder / 'study.yaml').read_text())['items']}\ntask: triplet\n"
    (folder / "study.yaml").write_text(first + lines)
    with pytest.raises(InputError, match=message):
        opened()
    (folder / "study.yaml").write_text(first + "prompt: 'Is #1 closer?'  # a comment\nconsent: Yes.  # another")
    assert opened().settings.prompt == "Is #1 closer?"

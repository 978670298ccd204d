"""qoe serve loses nothing, mixes nobody up, and keeps personal data to itself."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest
import requests
from helpers import ROOT, SAMPLES, qoe, read, refusal, settings_of
from test_serve import NAMES, edit, link, opened, pictures, right_picks, serve, take_part, wait_for  # noqa: F401

from benchmarks.serve import Participant, stored_tokens, study
from qoe_cli.collection.texts import RefusedError, html_of
from qoe_cli.data.log import reading
from qoe_cli.support import paths
from qoe_cli.support.errors import InputError

PROLIFIC, WORKER = "5f3c9a7e1b2d4c6e8f0a1b2c", "A2XQ7Z9K4M1B3C"
QUESTIONNAIRE = {
    "age": {"question": "Age?", "type": "number", "min": 18, "required": True},
    "glasses": {"question": "Glasses?", "choices": ["yes", "no"]},
    "job": {"question": "Job?"},
}


def bytes_of(*folders):
    """By another process, since closing a file here would drop the locks that this one holds on it."""
    files = [str(path) for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return subprocess.run(["cat", *files], capture_output=True, check=True).stdout


def as_version_1(*statements):
    """The stored log of version 1, as it would be after other events."""
    shutil.copytree(ROOT / "tests" / "stored" / "log-v1", ".", dirs_exist_ok=True)
    with closing(sqlite3.connect("study/answers.sqlite", isolation_level=None)) as log:
        for table in ("people", "questions", "designs"):
            log.execute(f"DROP TRIGGER no_update_{table}")
        log.executescript(";".join(statements))


@pytest.mark.parametrize("pattern", ["answers.sqlite*", "answers.sqlite", "*-wal"])
def test_nothing_is_acknowledged_once_the_log_is_removed(serve, pattern):  # noqa: F811
    server = serve(folder := study(Path.cwd(), NAMES))
    person = Participant(server, "ann")
    for path in folder.glob(pattern):
        path.unlink()
    assert person.request("answer", participant="ann", token=person.screen["token"], picks=[0], seconds=1)[0] == 503
    assert "removed or replaced, so start qoe serve again" in server.log.read_text()
    assert "Another qoe serve is running" in refusal("serve study --port 0")


def test_answers_are_read_as_the_task_that_was_asked():
    other = """INSERT INTO designs (at, design) SELECT at + 1, json_set(design, '$.task', 'odd-one-out', '$.headings',
        json('["a", "b", "c"]'), '$.marks', json('{"odd_one_out": "true"}')) FROM designs"""
    as_version_1(other)
    assert read("study").task == "triplet" and opened().look(link("ann"))["stage"] == "done"
    shutil.rmtree("study")
    as_version_1(other, "UPDATE questions SET task = 'odd-one-out' WHERE id > 25")
    with pytest.raises(InputError, match="several tasks"):
        read("study")
    qoe("export study --to all.csv")
    assert [read(f"all_{task}.csv").task for task in ("triplet", "odd-one-out")] == ["triplet", "odd_one_out"]


def test_a_copy_of_a_running_study_has_every_answer_in_any_order_of_its_files(serve):  # noqa: F811
    server = serve(folder := study(Path.cwd(), list(map(str, range(300))), trials=2000, questions="random"))
    person, before = Participant(server, "ann"), []
    answering = threading.Thread(target=lambda: [person.answer([0]) for _ in range(700)])
    answering.start()
    while answering.is_alive():
        (copy := Path(f"copy{len(before)}")).mkdir()
        before.append(set(person.acknowledged))
        for path in sorted(folder.iterdir(), reverse=len(before) % 2):
            shutil.copy(path, copy)
            answering.join(0.03)
    for number, acknowledged in enumerate(before):
        with reading.reading(Path(f"copy{number}")) as log:
            assert not reading.doubts(log, folder) and log.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        assert acknowledged <= set(stored_tokens(Path(f"copy{number}")))
    assert len(before) > 2
    Path("copy1/answers.sqlite-wal").unlink()
    assert "may lack answers" in qoe("export copy1 --to a.csv").err and "may lack answers" in qoe("check copy1").err


def test_a_group_may_be_renamed_until_it_has_answers():
    at = opened(study(Path(), NAMES, trials=5, groups=["a"]))
    at.join(link("ann"))
    edit(groups=["b"])
    assert opened().look(link("ann"))["stage"] == "consent" and take_part(opened(), "ann")["stage"] == "done"
    assert opened().roster.people["ann"].group == "b"


@pytest.mark.parametrize("second", ["round1.csv", "round2.csv"])
def test_a_second_round_is_asked_of_earlier_participants_and_a_named_part_is_nobody_elses(second):
    study(Path(), NAMES, questions="../round1.csv")
    qoe("ask --items items.txt -n 20 --participants 2 --to round1.csv")
    at = opened()
    known = [take_part(at, name)["reference"] for name in ("p2", f"?PROLIFIC_PID={PROLIFIC}&SESSION_ID=first")]
    qoe(f"ask --items items.txt -n 21 --seed 1 --participants {','.join(known)},cy --to {second}")
    edit(questions=f"../{second}")
    at = opened()
    assert at.look(link("p2"))["stage"] == "consent"
    assert take_part(at, None) == take_part(at, "p1") == {"stage": "invited_only"}
    with pytest.raises(RefusedError, match="wrong_link"):
        at.join(link(known[1]))
    assert take_part(at, "p2", most=3)["done"] == 3
    at = opened()
    assert {take_part(at, name)["done"] for name in ("p2", f"?PROLIFIC_PID={PROLIFIC}", "cy")} == {7}
    qoe("export study --ids --to answers.csv")
    paid = pd.read_csv("answers_people.csv").dropna(subset="finished_at")
    assert len(paid) == 5 and set(paid.link_session_id.dropna()) == {"first"}
    qoe("export study --to answers.csv")
    assert PROLIFIC not in Path("answers_people.csv").read_text()
    asked = pd.read_csv(second).sort_values("participant", kind="stable", ignore_index=True)
    given = pd.read_csv("answers.csv")[20:].sort_values("participant", kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(given[list(asked)], asked)


def test_a_picture_that_is_replaced_is_not_shown_until_it_is_back(serve):  # noqa: F811
    pictures()
    server = serve(Path("study").resolve(), "--items", "items.csv")
    session = requests.Session()
    session.trust_env = False
    address = server.link + Participant(server, "ann").screen["above"][0]["address"]
    original = session.get(address).content
    [path] = [each for each in Path().glob("*.png") if each.read_bytes() == original]
    path.write_bytes(original[::-1])
    assert session.get(address).status_code == 503 and f"{path.name} has changed" in server.log.read_text()
    path.write_bytes(original)
    assert session.get(address).content == original


def test_a_recruiting_sites_ids_leave_the_log_only_when_asked_for():
    at = opened(study(Path(), NAMES, trials=60))
    links = ["?PROLIFIC_PID=abc123&SESSION_ID=ses456", f"?workerId={WORKER}&assignmentId=asg789", PROLIFIC, "S01", None]
    ids = [take_part(at, each)["participant"] for each in links]
    qoe("export study --to out/answers.csv")
    said = "".join(qoe("check study --no-fit")[1:]) + bytes_of("out").decode() + str(read("study").subjects)
    assert [each for each in [*ids, "ses456", "asg789"] if each in said] == ["S01"]
    qoe("export study --ids --to pay.csv")
    people = pd.read_csv("pay_people.csv")
    assert list(people.link_id) == ids and set(people.answers) == {60} and people.finished_at.notna().all()
    assert sorted(people.participant) == read("study").subjects == read("pay.csv").subjects
    assert set(pd.read_csv("pay.csv").link_assignmentid.dropna()) == {"asg789"}


def test_the_sites_ids_in_a_log_of_version_1_get_pseudonyms_that_last():
    as_version_1(f"UPDATE people SET name = '{PROLIFIC}' WHERE name = 'ann'")
    before = read("study").subjects
    assert PROLIFIC not in before and opened().look(link(f"?PROLIFIC_PID={PROLIFIC}"))["reference"] in before
    assert read("study").subjects == before
    qoe(f"withdraw study {PROLIFIC}")
    assert PROLIFIC.encode() not in bytes_of("study") and read("study").subjects == ["bob"]


@pytest.mark.parametrize("by", ["page", "id", "pseudonym"])
def test_a_withdrawal_leaves_only_a_count_while_the_study_runs(serve, by):  # noqa: F811
    server = serve(folder := study(Path.cwd(), NAMES, trials=30, questionnaire=QUESTIONNAIRE))
    people = [Participant(server, name) for name in ("stays", f"{PROLIFIC}&SESSION_ID=ses456")]
    people[1].name = PROLIFIC
    for person, job in zip(people, ["baker", "lighthouse keeper"], strict=True):
        person.screen = person.post("describe", participant=person.name, answers={"age": 30, "job": job})
    for person in people * 20:
        person.answer(right_picks(person.screen))
    [pseudonym] = set(read("study").subjects) - {"stays"}
    traces = [each.encode() for each in (PROLIFIC, pseudonym, "ses456", "lighthouse", *people[1].acknowledged)]
    stored = bytes_of(folder)
    assert all(trace in stored for trace in traces)
    if by == "page":
        assert people[1].post("withdraw", participant=PROLIFIC)["stage"] == "withdrawn"
    else:
        assert "their 20 answers" in qoe(f"withdraw study {PROLIFIC if by == 'id' else pseudonym}").out
    token = people[1].screen["token"]
    assert people[1].request("answer", participant=PROLIFIC, token=token, picks=[0], seconds=1)[0] == 404
    people[0].answer([0])
    stored = bytes_of(folder)
    assert not any(trace in stored for trace in traces) and set(stored_tokens(folder)) == set(people[0].acknowledged)
    said = qoe("check study --no-fit")
    assert "1 participant withdrew" in said.out and "may lack" not in said.err
    assert "nothing was erased" in refusal(f"withdraw study {PROLIFIC}")


def test_a_labs_own_code_withdraws_only_in_the_browser_that_joined():
    at = opened(study(Path(), NAMES))
    at.join(link("S01"), "one")
    at.join(link("S01"), "other")
    for browser in (None, "other"):
        with pytest.raises(RefusedError, match="other_browser"):
            at.withdraw("S01", browser)
    assert at.withdraw("S01", "one")["stage"] == "withdrawn" and not opened().roster.people
    assert at.join(link("S01"), "one", is_back=True)["stage"] == "consent" and not at.roster.people


def test_a_questionnaire_is_checked_and_exported_for_each_person():
    at = opened(study(Path(), NAMES, trials=5, questionnaire=QUESTIONNAIRE))
    assert at.join(link("ann"))["stage"] == at.join(link("bob"))["stage"] == "questionnaire"
    for wrong in (
        {"age": None},
        {"age": 17},
        {"age": "20"},
        {"glasses": "maybe"},
        {"job": "x" * 501},
        {"job": "\ud800"},
    ):
        with pytest.raises(RefusedError):
            at.describe("ann", {"age": 20} | wrong)
    assert at.describe("ann", {"age": 20, "glasses": "no", "job": "=1+1"})["stage"] == "question"
    qoe("export study --to tables")
    lines = Path("tables/answers_people.csv").read_text().splitlines()
    assert lines == ["participant,answers,finished_at,age,glasses,job", "ann,0,,20,no,'=1+1", "bob,0,,,,"]


def test_a_questionnaire_gives_the_traits_unless_a_people_file_is_named():
    at = opened(study(Path(), NAMES, trials=20, questionnaire=QUESTIONNAIRE))
    for number in range(8):
        at.join(link(name := f"s{number}"))
        answers = {"age": 20 + number**2, "glasses": "yes" if number % 3 else "no", "job": f"job {name}"}
        screen = at.describe(name, answers)
        while screen["stage"] == "question":
            screen = at.answer(name, screen["token"], right_picks(screen), 1.0)
    traits = settings_of("dataset=file dataset.path=study").read().data.traits
    assert list(traits) == ["age", "glasses = yes"] and traits.age["s3"] == 29
    Path("people.csv").write_text("participant\n" + "".join(f"s{number}\n" for number in range(8)))
    assert settings_of("dataset=file dataset.path=study dataset.people_file=people.csv").read().data.traits is None


def test_an_export_keeps_an_earlier_round_as_a_backup():
    at = opened(study(Path(), NAMES, trials=5))
    screen = at.join(link("ann"))
    at.answer("ann", screen["token"], right_picks(screen), 1.0)
    qoe("ask -n 100 --to round.csv --items", SAMPLES / "truth" / "items.csv")
    questions = Path("round.csv").read_text()
    qoe("export study --to round.csv")
    assert Path("round.csv.bak").read_text() == questions != Path("round.csv").read_text()


def test_markdown_has_no_raw_html_script_or_picture():
    html = html_of("# A\n**b** <i onclick=x>c</i> [d](javascript:alert(1)) ![e](https://example.org/e.png)")
    assert "<h1>A</h1>" in html and "<strong>b</strong> &lt;i" in html
    assert not any(each in html for each in ("<i ", 'href="javascript', "<img"))


@pytest.mark.parametrize("hard", [256, None])
def test_more_connections_than_open_files_give_no_traceback(serve, hard):  # noqa: F811
    limit = f"(256, {hard or 'r.getrlimit(r.RLIMIT_NOFILE)[1]'})"
    server = serve(study(Path.cwd(), NAMES), first=f"import resource as r; r.setrlimit(r.RLIMIT_NOFILE, {limit})")
    person = Participant(server, "ann")
    with ExitStack() as crowd:
        for _ in range(300):
            crowd.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        wait_for("Raise ulimit -n", server) if hard else Participant(server, "cy").answer([0])
        person.answer([0])
    Participant(server, "bob").answer([0])
    assert "Traceback" not in server.log.read_text() and server.log.read_text().count("Warning") == bool(hard)


def test_paths_of_windows(monkeypatch):
    import ntpath

    assert reading.uri_of(PureWindowsPath(r"\\lab\share\my study\a")) == "file:////lab/share/my%20study/a"
    assert reading.uri_of(PureWindowsPath(r"C:\a#1")) == "file:///C:/a%231"
    with monkeypatch.context() as patch:
        patch.setattr(paths, "Path", PureWindowsPath)
        patch.setattr(os.path, "relpath", ntpath.relpath)
        found = [paths.relative(PureWindowsPath(f"{drive}:/a/b/c.png"), PureWindowsPath("C:/a/d")) for drive in "cD"]
    assert found == ["../b/c.png", "D:/a/b/c.png"]


def test_no_thread_of_a_refit_waits_on_the_standard_input_and_it_ends_with_the_server():
    script = """import os, sys, time, types
def refit(*_):
    print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True)
    time.sleep(60)
sys.modules["qoe_cli.workflow.refit"] = types.SimpleNamespace(refit=refit)
from qoe_cli.server.refit_process import main
main()"""
    child = subprocess.Popen([sys.executable, "-c", script, ".", "0"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.stdout.readline() == b"True\n"
    child.stdin.close()
    assert child.wait(10) == 1

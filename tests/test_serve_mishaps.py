"""The participant's page as labs, recruiting sites and real networks treat it."""

import re
import subprocess
from pathlib import Path
from urllib.parse import parse_qs

import pandas as pd
import pytest
import yaml
from helpers import qoe
from PIL import Image
from test_serve import NAMES, serve, wait_for  # noqa: F401
from test_serve_page import IS_WHOLE, OPTIONS, PHONE, answers, at_trial, item_file, press, tab, write_sound  # noqa: F401
from test_serve_safety import QUESTIONNAIRE

from benchmarks.serve import stored_tokens, study
from qoe_cli.collection import texts

pytestmark = pytest.mark.browser
# ruff: noqa: F811
ELEVEN_MINUTES_LATER = "() => { const later = Date.now() + 11 * 60_000; Date.now = () => later; }"


def answer(page, first, last):
    for number in range(first, last + 1):
        at_trial(page, number)
        page.keyboard.press("1")


def photographs(count, **settings):
    for number in range(count):
        Image.new("RGB", (90, 50), (6 * number, 0, 0)).save(f"{number}.png")
    return item_file("image", [f"{number}.png" for number in range(count)], **settings)


def test_two_people_at_one_computer_are_never_mixed_up(tab, serve):
    server = serve(study(Path.cwd(), NAMES, trials=6))
    first = tab(server.link)
    answer(first, 1, 3)
    at_trial(first, 4)
    second = first.context.new_page()
    second.goto(server.link + "?lab=1")
    second.get_by_text(re.compile(r"Begun on .*\d:\d\d.*, with 3 of 6 trials")).wait_for()
    second.goto(server.link)
    press(second, "I am somebody else", "I agree", "Start")
    answer(second, 1, 1)
    at_trial(second, 2)
    answer(first, 4, 4)
    for arrive in (lambda: None, first.reload, second.go_back):
        arrive()
        page = second if arrive == second.go_back else first
        page.get_by_text("Welcome back").wait_for()
        assert re.findall(r"with (\d) of", page.inner_text("main")) == ["1", "3"]
    assert sorted(answers().participant.value_counts()) == [1, 3]
    second.get_by_role("button", name="Continue").last.click()
    answer(second, 4, 6)
    second.locator("#code").wait_for()
    second.reload()
    second.get_by_role("button", name="Continue").first.click()
    assert second.locator("#code").inner_text() == "C0DE" and sorted(answers().participant.value_counts()) == [1, 6]


def test_a_page_that_was_left_alone_asks_who_is_there(tab, serve):
    server = serve(folder := study(Path.cwd(), NAMES))
    page = tab(server.link + "?participant=ann")
    at_trial(page, 1)
    page.evaluate(ELEVEN_MINUTES_LATER)
    page.keyboard.press("1")
    press(page, "I am somebody else")
    page.get_by_text("the link that was sent to you").wait_for()
    assert not stored_tokens(folder)


def test_space_scrolls_the_consent_whose_boxes_must_be_ticked(tab, serve):
    consent = "A **long** text. <img src=x>\n\n" * 60 + "- [ ] I am 18\n- [ ] I have *read* this"
    server = serve(study(Path.cwd(), NAMES, consent=consent))
    page = tab(server.link, starts=False)
    page.locator("button:enabled").first.wait_for()
    page.keyboard.press("Space")
    page.wait_for_function("() => scrollY > 0")
    assert page.locator("strong").count() == 60 and not page.locator("img").count()
    for label in ("I am 18", "I have read this"):
        press(page, "I agree")
        page.get_by_label(label).check()
    qoe("export study --ids --to none.csv")
    assert pd.read_csv("none.csv").empty and not Path("none_people.csv").exists()
    press(page, "I agree", "Start")
    at_trial(page, 1)


def test_a_second_tap_does_not_answer_the_next_trial(tab, serve):
    page = tab(serve(folder := study(Path.cwd(), NAMES)).link)
    at_trial(page, 1)
    # In the page, so that a busy machine cannot delay the second one.
    page.evaluate("""() => {
      const tap = () => document.querySelector("[data-option]")?.click();
      for (const delay of [0, 200, 400, 500, 600]) setTimeout(tap, delay);
    }""")
    at_trial(page, 2)
    assert stored_tokens(folder).total() == 1
    assert page.locator(OPTIONS).evaluate_all("(all) => all.map((each) => each.dataset.key)") == ["←", "→"]


def test_sounds_are_explained_replayed_by_keyboard_and_never_stuck(tab, serve):
    for number in range(4):
        write_sound(f"{number}.wav", number)
    folder = item_file("sound", [f"{number}.wav" for number in range(4)], pause=0.1)
    page = tab(serve(folder).link, starts=False)
    press(page, "I agree")
    page.get_by_text("The sounds play in turn").wait_for()
    page.evaluate("addEventListener('playing', (event) => event.target.pause(), { capture: true, once: true })")
    press(page, "Start")
    page.wait_for_timeout(1500)
    assert not page.locator(OPTIONS).count()
    page.keyboard.press("Tab")
    for key in ("Enter", "Enter", "Space", "r"):
        page.keyboard.press(key)
        page.locator(".playing").wait_for()
        page.wait_for_timeout(1300)
    at_trial(page, 1)
    assert not stored_tokens(folder)


def test_a_video_without_a_picture_takes_no_answer_and_the_researcher_is_told(tab, serve):
    for number in range(3):
        inputs = f"-f lavfi -i testsrc=d=0.3:s=64x64 -f lavfi -i sine={300 + number}:d=0.3"
        subprocess.run(f"ffmpeg -v error {inputs} -c:v libx265 -tag:v hvc1 {number}.mp4".split(), check=True)
    server = serve(item_file("video", [f"{number}.mp4" for number in range(3)]))
    page = tab(server.link)
    page.get_by_text("cannot show one of the stimuli").wait_for()
    wait_for("could not be shown or played in the browsers of 1 participant", server)
    assert not page.locator(OPTIONS).count() and "The stimuli of item" in qoe("check study").err


def test_the_next_pictures_load_during_a_trial_and_a_stalled_one_is_fetched_again(tab, serve):
    server = serve(photographs(30, trials=5))
    page, stalled = tab(server.link, starts=False), []
    page.route("**/stimulus/*", lambda route: route.continue_() if stalled else stalled.append(route))
    press(page, "I agree", "Start")
    page.get_by_text("is loading").wait_for()
    at_trial(page, 1)
    page.wait_for_timeout(500)
    page.route("**/stimulus/*", lambda route: route.abort())
    answer(page, 1, 1)
    at_trial(page, 2)
    assert page.evaluate(IS_WHOLE) and "kept 1 participant waiting" in qoe("check study").err


def test_a_whole_study_in_another_language_has_no_english_word(tab, serve):
    built_in = yaml.safe_load(texts.BUILT_IN.read_text())
    own = {key: f"Ж{number}ж" for number, key in enumerate(built_in)} | {"language": "ru", "title": "</script>Ж"}
    fields = {name: field | {"question": "Ж", "required": name != "job"} for name, field in QUESTIONNAIRE.items()}
    fields["glasses"]["choices"] = ["да", "нет"]
    settings = {"texts": own, "prompt": "Ж", "debrief": "# Конец", "questionnaire": fields, "break_every": 2}
    page = tab(serve(study(Path.cwd(), NAMES, task="ratings", trials=3, **settings)).link, PHONE, starts=False)

    def choose(key):
        button = page.locator(OPTIONS).first if key is None else page.get_by_role("button", name=own[key])
        button.wait_for()
        assert not re.search("[A-Za-z]", page.inner_text("body").replace("C0DE", ""))
        button.click()

    choose("agree")
    choose("continue")
    page.get_by_role("spinbutton").fill("31")
    page.keyboard.press("Enter")
    page.get_by_label("нет").check()
    for key in ("continue", "start", None, "withdraw", "keep", None, "continue", None):
        choose(key)
    page.get_by_role("heading", name="Конец").wait_for()
    assert page.title() == own["title"] and page.locator("html[lang=ru][translate=no]").count() == 1
    assert len(answers()) == 3 and pd.read_csv("answers_people.csv").loc[0, ["age", "glasses"]].tolist() == [31, "нет"]
    page.evaluate(ELEVEN_MINUTES_LATER)
    for key in ("withdraw", "erase", "next_person"):
        choose(key)
    assert "0 answers from 0 participants, 0 finished. 1 participant withdrew" in qoe("check study").out


def test_the_pages_for_declined_and_full_lead_on(tab, serve):
    server = serve(study(Path.cwd(), NAMES, people=1, return_url="https://example.org/back?code=1"))
    tab(server.link + "?PROLIFIC_PID=quitter")
    declined, full = tab(server.link + "?PROLIFIC_PID=next", starts=False), tab(server.link, starts=False)
    press(declined, "I do not agree")
    full.get_by_text("The study is full").wait_for()
    assert {page.get_by_role("link").get_attribute("href") for page in (declined, full)} == {
        "https://example.org/back?code=1"
    }


@pytest.mark.parametrize("host", ["https://workersandbox.mturk.com", "https://www.mturk.com.example.org"])
def test_a_hit_in_a_frame_is_submitted_to_mturk_alone(browser, serve, host):
    server, posted = serve(study(Path.cwd(), NAMES, trials=2)), []
    with browser.new_context() as context:
        context.route(re.compile("^https:"), lambda route: (posted.append(route.request), route.fulfill(body="sent")))
        page = context.new_page()

        def framed(query):
            Path("hit.html").write_text(f'<iframe width=800 height=600 src="{server.link}?hitId=H&{query}"></iframe>')
            page.goto(Path("hit.html").resolve().as_uri())
            return page.frame_locator("iframe")

        preview = framed("assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE")
        preview.get_by_text("accept the task to begin").wait_for()
        assert "cannot" not in preview.locator("body").inner_text() and not preview.get_by_role("button").count()
        hit = framed(f"assignmentId=A1&workerId=W&turkSubmitTo={host}")
        press(hit, "I agree", "Start")
        for number in (1, 2):
            at_trial(hit, number)
            hit.locator(OPTIONS).first.click()
        hit.locator("#code").wait_for()
        if "example" in host:
            assert not hit.get_by_role("button", name="Submit").count() and not posted
            return
        press(hit, "Submit the HIT")
        hit.get_by_text("sent", exact=True).wait_for()
        [sent] = posted
        assert (sent.method, sent.url) == ("POST", f"{host}/mturk/externalSubmit")
        assert parse_qs(sent.post_data) == {"assignmentId": ["A1"], "code": ["C0DE"]}
        again = framed(f"assignmentId=A2&workerId=W&turkSubmitTo={host}")
        press(again, "Continue")
        again.get_by_text("taken part in this study already").wait_for()


def test_a_sub_path_works_without_its_last_slash(tab, serve):
    server = serve(study(Path.cwd(), NAMES))
    page = tab(server.link, starts=False)

    def proxy(route):
        below = route.request.url.removeprefix(server.link)
        if below.startswith("lab/study"):
            route.fulfill(response=route.fetch(url=server.link + below.removeprefix("lab/study").lstrip("/")))
        else:
            route.fulfill(status=404)

    page.route("**", proxy)
    page.goto(server.link + "lab/study?participant=ann")
    press(page, "I agree", "Start")
    answer(page, 1, 1)
    at_trial(page, 2)
    assert list(answers().participant) == ["ann"]

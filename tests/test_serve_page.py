"""The participant's page in real browsers, from the link to qoe check."""

import os
import signal
import socket
import subprocess
import time
import wave
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import requests
from helpers import qoe
from PIL import Image
from test_serve import TASKS, serve  # noqa: F401

from benchmarks.serve import stored_tokens, study

pytestmark = pytest.mark.browser
NAMES = [
    "<b>bold</b>",
    "=1+1",
    'a, "b"',
    "豆腐",
    "Donaudampfschifffahrtsgesellschaft",
    "a rather long name of many words",
    "kale",
    "plum",
    "fig",
]
PHONE, LANDSCAPE = (360, 640), (640, 320)
# Whether every option and stimulus is whole in the window, all options are of one size, and no text is cut.
IS_WHOLE = """() => {
  const boxes = (selector) => [...document.querySelectorAll(selector)].map((each) => each.getBoundingClientRect());
  const options = boxes("button[data-option]"), all = [...options, ...boxes(".above .stimulus"), ...boxes(".prompt")];
  const near = (one, other) => Math.abs(one - other) < 1;
  return options.every((box) => near(box.width, options[0].width) && near(box.height, options[0].height)
      && box.width > 40)
    && all.every((box) => box.left >= 0 && box.top >= 0 && box.right <= innerWidth && box.bottom <= innerHeight)
    && all.every((one, place) => all.slice(place + 1).every((other) =>
      one.right <= other.left || other.right <= one.left || one.bottom <= other.top || other.bottom <= one.top))
    && [...document.querySelectorAll(".stimulus > span")].every((word) =>
      word.scrollWidth <= word.parentElement.clientWidth && word.offsetHeight <= word.parentElement.clientHeight);
}"""
OPTIONS = "button[data-option]:enabled"


@pytest.fixture
def tab(browser):
    """Opens a link and goes through the consent. A script error or a request to another site fails the test."""
    surprises, contexts = [], []

    def opened(link, size=(1280, 800), starts=True):
        contexts.append(browser.new_context(viewport={"width": size[0], "height": size[1]}, has_touch=True))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: surprises.append(error))
        page.on(
            "request",
            lambda sent: "//127.0.0.1:" in sent.url or sent.url.startswith("data:") or surprises.append(sent.url),
        )
        page.goto(link)
        press(page, *["I agree", "Start"] * starts)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not surprises


def press(page, *labels):
    for label in labels:
        page.get_by_role("button", name=label, exact=True).click()


def at_trial(page, number):
    page.get_by_text(f"Trial {number} of").wait_for()
    page.locator(OPTIONS).first.wait_for()


def answers():
    qoe("export study --ids --to answers.csv")
    return pd.read_csv("answers.csv", dtype=str).map(lambda cell: cell.removeprefix("'"))


def item_file(column, names, **settings):
    pd.DataFrame({"name": [f"item{number}" for number in range(len(names))], column: names}).to_csv(
        "items.csv", index=False
    )
    return study(Path.cwd(), [], items="../items.csv", **{"trials": 2, "catch": 0} | settings)


@pytest.mark.parametrize("task", [*TASKS, "choose-2-of-8"])
def test_each_task_on_a_phone(tab, serve, task):  # noqa: F811
    pd.DataFrame({"name": NAMES, "level": range(9)}).to_csv("items.csv", index=False)
    server = serve(study(Path.cwd(), [], items="../items.csv", task=task, trials=6, practice=1))
    page, tapped, count = tab(server.link + "?PROLIFIC_PID=abc&STUDY_ID=s1", PHONE), [], 1 + task.startswith("choose")
    for number in range(count):
        page.locator(OPTIONS).nth(number).tap()
    press(page, "Continue")
    for trial in range(1, 7):
        at_trial(page, trial)
        assert page.evaluate(IS_WHOLE) and "C0DE" not in page.content()
        page.set_viewport_size(dict(zip(("width", "height"), LANDSCAPE if trial % 2 else PHONE, strict=True)))
        page.wait_for_function(IS_WHOLE)
        picks = [(trial + each) % page.locator(OPTIONS).count() for each in range(count)]
        texts = [page.locator(OPTIONS).nth(pick).text_content() for pick in picks]
        tapped.append(str(picks[0] + 1) if "quad" in task else "|".join(texts))
        for pick in picks:
            page.locator(OPTIONS).nth(pick).tap() if trial % 2 else page.keyboard.press(str(pick + 1))
    assert page.locator("#code").inner_text() == "C0DE"
    stored = answers()
    assert list(stored.answer) == tapped and set(stored.link_id + stored.link_study_id) == {"abcs1"}
    assert "6 answers from 1 participant, 1 finished" in qoe("check study").out


def test_a_double_click_a_reload_a_closed_tab_and_a_dropped_connection(tab, serve):  # noqa: F811
    server = serve(folder := study(Path.cwd(), NAMES, trials=4))
    page = tab(server.link)
    page.locator(OPTIONS).first.dblclick(delay=60)
    at_trial(page, 2)
    shown = page.locator(".board").inner_text()
    page.reload()
    press(page, "Continue")
    at_trial(page, 2)
    assert page.locator(".board").inner_text() == shown and stored_tokens(folder).total() == 1
    page.keyboard.press("ArrowRight")
    at_trial(page, 3)

    closed, page = page, page.context.new_page()
    closed.close()
    page.goto(server.link)
    press(page, "Continue")
    at_trial(page, 3)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    at_trial(page, 4)
    server.kill()
    page.locator(OPTIONS).first.click()
    page.get_by_text("cannot be reached").wait_for()
    assert "C0DE" not in page.content()
    server.start()
    assert page.locator("#code").inner_text() == "C0DE" and answers().participant.value_counts().tolist() == [4]
    press(page, "Start the next person", "I do not agree")
    page.get_by_text("Nothing was stored").wait_for()


def test_the_clock_starts_when_the_pictures_are_there(tab, serve):  # noqa: F811
    for number in range(4):
        Image.new("RGB", (900 - 200 * number, 500), (60 * number, 0, 0)).save(f"{number}.png")
    server = serve(item_file("image", [f"{number}.png" for number in range(4)]))
    page = tab(server.link, PHONE, starts=False)
    page.route("**/stimulus/*", lambda route: route.abort())
    press(page, "I agree", "Start")
    page.wait_for_timeout(2000)
    assert not page.locator(OPTIONS).count()
    page.unroute("**/stimulus/*")
    at_trial(page, 1)
    page.keyboard.press("1")
    at_trial(page, 2)
    assert page.evaluate(IS_WHOLE) and page.evaluate("[...document.images].every((each) => each.naturalWidth)")
    assert ".png" not in page.content() and float(answers().rt[0]) < 2


def write_sound(name, number):
    with wave.open(name, "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes([100 + number, 140] * 1200))


@pytest.mark.parametrize("kind", ["sound", "video"])
def test_sounds_and_videos_play_before_they_can_be_chosen(tab, serve, browser, kind):  # noqa: F811
    names = [f"{number}.{'wav' if kind == 'sound' else 'webm'}" for number in range(4)]
    for number, name in enumerate(names):
        if kind == "sound":
            write_sound(name, number)
        else:
            recorder = browser.new_page()
            Path(name).write_bytes(bytes(recorder.evaluate(RECORDED)))
            recorder.close()
    page = tab(serve(item_file(kind, names)).link, PHONE)
    page.locator(".playing").wait_for()
    assert not page.locator(OPTIONS).count()
    page.locator(OPTIONS).first.click()
    at_trial(page, 2)
    assert page.evaluate(IS_WHOLE) and float(answers().rt[0]) > 0.6 + 2 * 0.5


RECORDED = """async () => {
  const canvas = document.createElement("canvas"), paint = canvas.getContext("2d");
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: "video/webm" });
  recorder.start();
  for (let frame = 0; frame < 12; frame++) {
    paint.fillRect(Math.random() * 300, 0, 5, 150);
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
  recorder.stop();
  const { data } = await new Promise((resolve) => (recorder.ondataavailable = resolve));
  return [...new Uint8Array(await data.arrayBuffer())];
}"""


@pytest.fixture
def webkit():
    """Sends one WebDriver command to WebKitGTK, which Playwright cannot drive."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = ["xvfb-run", "-a", "WebKitWebDriver", f"--port={port}"]
    driver, session = subprocess.Popen(words, start_new_session=True), requests.Session()
    session.trust_env, address = False, f"http://127.0.0.1:{port}/session"
    for _ in range(100):
        with suppress(requests.ConnectionError):
            capabilities = {"alwaysMatch": {"timeouts": {"implicit": 20_000}}}
            address += "/" + session.post(address, json={"capabilities": capabilities}).json()["value"]["sessionId"]
            break
        time.sleep(0.1)

    def command(path, **body):
        response = session.post(f"{address}/{path}", json=body)
        assert response.ok, response.text
        return response.json()["value"]

    yield command
    session.delete(address)
    os.killpg(driver.pid, signal.SIGTERM)


@pytest.mark.webkit
def test_every_task_in_webkit(webkit, serve):  # noqa: F811
    def click(xpath):
        [found] = webkit("element", using="xpath", value=f"{xpath}[not(@disabled)]").values()
        # WebDriver's clicks come so fast that they would count as a double click.
        time.sleep(0.5)
        assert "option" not in xpath or webkit("execute/sync", script=f"return ({IS_WHOLE})()", args=[])
        webkit(f"element/{found}/click")

    for task in TASKS:
        Path(task).mkdir()
        pd.DataFrame({"name": NAMES, "level": range(9)}).to_csv(f"{task}/items.csv", index=False)
        webkit("url", url=serve(study(Path(task).resolve(), [], items="../items.csv", task=task, trials=2)).link)
        click("//button[.='I agree']")
        click("//button[.='Start']")
        for trial in (1, 2):
            for pick in range(1 + task.startswith("choose")):
                click(f"//div[header[contains(., 'Trial {trial}')]]//button[@data-option={pick}]")
        webkit("element", using="css selector", value="#code")
        assert "2 answers from 1 participant, 1 finished" in qoe(f"check {task}/study --no-fit").out

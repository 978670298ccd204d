"""The report in a real browser."""

import base64
import io
import json
import re
import socket
import subprocess
import time
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import combinations, count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SMALL, qoe, run
from PIL import Image
from pypdf import PdfReader

import qoe_cli
from benchmarks import planted
from qoe_cli.report import page as report

pytestmark = pytest.mark.browser

AWKWARD = ["</script><script>alert(1)</script>", "=1+1", "a$b$", "50%_&", "豆腐", "<b>bold</b>"]
NAMES = [*AWKWARD, *(f"dish {number}" for number in range(22)), "dish 22\u2019s", "unbroken" * 12]
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
# What is wrong with the names or thumbnails of a map, judged by what is drawn.
MISLEADING = """() => {
  const all = selector => [...document.querySelectorAll(selector)], faults = [];
  const labels = all(".textpoint, .picture"), leaders = all(".leader");
  const points = new Map(all(".point").map(point => [point.dataset.item, point.transform.baseVal[0].matrix]));
  const away = (label, x, y) => {
    const box = label.getBBox(), [right, bottom] = [box.x + box.width, box.y + box.height];
    return Math.hypot(Math.max(box.x - x, 0, x - right), Math.max(box.y - y, 0, y - bottom));
  };
  for (const label of labels) {
    const { item } = label.dataset, { e: x, f: y } = points.get(item);
    const end = leader => leader.getPointAtLength(leader.getTotalLength());
    const leader = leaders.find(each => each.dataset.item === item && away(label, end(each).x, end(each).y) < 2.5);
    const isAsNear = ([other, { e, f }]) => other !== item && away(label, e, f) < 1.4 * away(label, x, y);
    if (!leader) {
      if ([...points].some(isAsNear)) faults.push(`${item} has no leader`);
      continue;
    }
    const steps = Array.from({ length: leader.getTotalLength() + 1 }, (_, step) => leader.getPointAtLength(step));
    const touches = other => other !== label && steps.some(step => away(other, step.x, step.y) < 1);
    const isAbove = region => leader.compareDocumentPosition(region) & Node.DOCUMENT_POSITION_FOLLOWING;
    const isPale = getComputedStyle(leader).stroke.match(/[0-9]+/g).some(part => part > 60);
    if (Math.hypot(steps[0].x - x, steps[0].y - y) > 0.1) faults.push(`${item}'s leader starts elsewhere`);
    if (labels.some(touches)) faults.push(`${item}'s leader touches another label`);
    if (isPale || all(".region").some(isAbove)) faults.push(`${item}'s leader is faint`);
  }
  return faults;
}"""
STATE = """() => [document.querySelector("#map").innerHTML, document.querySelector("#selection").textContent,
  ...[...document.querySelectorAll("#explorer :is(input, select)")].flatMap(each => [each.value, !!each.checked])]"""
# It scrolls to the far corner, and then sorts.
AFTER_SORTING = """() => {
  const table = document.querySelector("#participants"), box = table.parentNode;
  box.scrollTo(1e4, 1e4);
  const scrolled = Math.min(box.scrollLeft, box.scrollTop);
  table.querySelector("th:nth-last-child(2)").click();
  box.scrollIntoView();
  const { left, top } = box.getBoundingClientRect(), at = y => document.elementFromPoint(left + 20, top + y);
  return { wasScrolled: scrolled > 100, top: box.scrollTop, heading: at(9).closest("th").textContent,
    isNameInView: at(table.tHead.offsetHeight + 9) === table.tBodies[0].rows[0].cells[0] };
}"""
SORTED = {"wasScrolled": True, "top": 0, "heading": "Name", "isNameInView": True}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """30 items in three dimensions and 12 classes. Of 24 people, the last guesses and the first answers in reverse."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("page"))
        frame = planted.group_study(seed=0, shift=0.4, guessers=1)[1].reset_index(drop=True)
        frame.loc[:249, ["near", "far"]] = frame.loc[:249, ["far", "near"]].to_numpy(copy=True)
        frame[planted.COLUMNS] = frame[planted.COLUMNS].map(NAMES.__getitem__)
        frame.assign(rt=12345.5).to_csv("answers.csv", index=False)
        Image.new("RGB", (300, 200), "red").save("red.jpg")
        items = pd.DataFrame({"name": NAMES, "label": [f"<i>class {item % 12}" for item in range(30)]})
        first_axis = np.random.default_rng(0).normal(size=(30, 3))[:, 0]
        items.assign(image="red.jpg", sweetness=first_axis).to_csv("items.csv", index=False)
        qoe("analyze answers.csv dataset.item_file=items.csv dim_max=5 bootstrap=10 --to report.html")
    return folder


@pytest.fixture(scope="module")
def large(folder):
    """The report with its items in three tight clusters, and with 144 people who have 20 weights each."""
    found, rng = qoe_cli.load(folder / "results"), np.random.default_rng(0)
    people = pd.concat([found.tables["participants"]] * 6, ignore_index=True)
    people = people.assign(participant=[f"person{each}" for each in range(144)])
    people = people.assign(**{f"w{axis}": rng.uniform(0.5, 2, 144) for axis in range(20)})
    points = 4 * np.eye(3)[np.arange(30) % 3] + 0.3 * rng.normal(size=(30, 3))
    tables = {"participants": people}
    for name, spread in (("embeddings", 0), ("replicates", 0.15)):
        tables[name] = table = found.tables[name].copy()
        table[["x0", "x1", "x2"]] = rng.normal(np.tile(points, (len(table) // 30, 1)), spread)
    replace(found, row=found.row | {"participants_supported": "lapse"}, tables=found.tables | tables).report(
        folder / "large.html"
    )
    return folder / "large.html"


@pytest.fixture
def page(visit, folder):
    return visit(folder / "report.html")


def overlap(one, other):
    return all(
        max(one[start], other[start]) < min(one[start] + one[size], other[start] + other[size]) - 1
        for start, size in (("x", "width"), ("y", "height"))
    )


def test_the_first_screen_has_the_finding_and_what_is_wrong(page):
    assert page.inner_text("h1") == "The 30 items need 3 dimensions."
    summary = page.locator("#summary")
    for part in ("chance is 50%", "noise ceiling", "guessing: sim23", "have bent: sim00"):
        assert part in summary.inner_text()
    box = summary.bounding_box()
    assert box["y"] + box["height"] < 800 and page.locator("h2").first.inner_text() == "Map"
    assert "L-BFGS" not in page.inner_text("body").partition("\nMethods\n")[0]
    assert page.evaluate("[...document.images].every(image => !image.src || image.naturalWidth > 0)")


def test_names_stay_text_and_classes_all_look_different(page):
    assert set(AWKWARD[1:]) <= set(page.locator(".textpoint").all_text_contents())
    assert set(page.locator("#items .name").all_text_contents()) == set(NAMES)
    looks = page.locator(".key").evaluate_all("all => all.map(key => key.getAttribute('d') + key.getAttribute('fill'))")
    assert len(set(looks)) == len(looks) == 12


def test_finding_an_item_shows_its_true_neighbours_and_its_own_region(page, folder):
    assert page.locator(".region").count() == 30
    page.fill("#find", "DISH 11")
    shown = [text.rpartition(" (")[0] for text in page.locator("#selection button").all_text_contents()]
    assert shown == list(qoe_cli.load(folder / "results").neighbors("dish 11", 8).index)
    assert page.locator(".region").count() == 1
    page.locator("#selection button").first.click()
    assert page.inner_text("#selection strong") == shown[0]
    page.fill("#find", "nothing")
    assert "No item has" in page.inner_text("#selection")


def test_axes_colours_and_images_can_be_chosen(page):
    before = page.locator(".point").evaluate_all(BOXES)
    page.select_option("#up", label="axis 3")
    assert page.locator(".point").evaluate_all(BOXES) != before and "axis 3" in page.text_content("#map")
    page.select_option("#colouring", label="sweetness")
    assert "sweetness: -" in page.text_content("#map") and not page.locator(".key").count()
    page.check("#images")
    assert page.locator(".picture").count() == 30


def test_the_thumbnail_never_covers_its_item(page):
    for point in page.locator(".point").all()[::3]:
        point.hover(force=True)
        assert page.locator("#card img").is_visible()
        assert not overlap(page.locator("#card").bounding_box(), point.bounding_box())


def test_tables_hold_everybody_and_can_be_sorted_and_searched(page):
    assert page.locator("#participants tbody tr").count() == 24
    page.get_by_role("button", name="Error", exact=True).first.click()
    assert page.locator("#participants .name").all_text_contents()[-2:] == ["sim23", "sim00"]
    page.get_by_label("Search the participants").fill("reverse")
    assert page.locator("#participants .name:visible").all_text_contents() == ["sim00"]


def test_a_saved_picture_fills_a_slide(page):
    page.check("#images")
    with page.expect_download() as saved:
        page.click("#save-png")
    picture = Image.open(saved.value.path()).convert("RGB")
    assert picture.width >= 3000 and (np.abs(np.asarray(picture, int) - [255, 0, 0]).max(axis=2) < 9).mean() > 0.03


@pytest.mark.parametrize("width", [393, 1280])
def test_the_layout_holds_at_any_width(visit, folder, width):
    page = visit(folder / "report.html", width, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator(".plot").bounding_box()["width"] > 0.8 * min(width, 900)
    lines = """all => all.map(cell => {
        const range = new Range();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    })"""
    assert set(page.locator("td.number").evaluate_all(lines)) == {1}

    page.locator("#map").hover()
    start = page.evaluate("scrollY")
    page.mouse.wheel(0, 300)
    page.wait_for_function(f"() => scrollY >= {start} + 250")
    assert "pan-y" in page.locator("#map").evaluate("map => getComputedStyle(map).touchAction")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_printing_keeps_the_map_on_one_sheet(page, paper):
    sheets = PdfReader(io.BytesIO(page.pdf(format=paper, margin=dict.fromkeys(["top", "bottom"], "2cm")))).pages
    [sheet] = [text for each in sheets if "Items that people judged alike" in (text := each.extract_text())]
    assert all(f"dish {number}" in sheet for number in range(22)) and "class 11" in sheet
    assert "Save PNG" not in sheet and "sim12" in "".join(each.extract_text() for each in sheets)


@pytest.mark.exhaustive
def test_overlapping_regions_of_one_class_darken(visit):
    run(f"{SMALL} dataset.n_trials=400 dataset.noise=1 space=hyperbolic dim=2 bootstrap=10")
    qoe("report --to report.html")
    page = visit("report.html")
    page.add_style_tag(content="#map text, #map line, #map circle, .point { display: none } .region { stroke: none }")
    plot = page.locator(".plot")
    pixels = np.asarray(Image.open(io.BytesIO(plot.screenshot())).convert("L"))
    grid = [[x, y] for x in range(20, pixels.shape[1] - 20, 5) for y in range(20, pixels.shape[0] - 20, 5)]
    count = """grid => grid.map(([x, y]) => [...document.querySelectorAll('.region')].filter(region => {
        const undone = region.transform.baseVal.consolidate().matrix.inverse();
        return region.isPointInFill(new DOMPoint(x + 0.5, y + 0.5).matrixTransform(undone));
    }).length)"""
    shades = pd.Series([pixels[y, x] for x, y in grid]).groupby(page.evaluate(count, grid)).median()
    assert shades[0] == 255 and shades[0] > shades[1] > shades[2]


def test_two_thousand_items_show_more_names_on_zooming(visit):
    small, rng = run("dataset.n_items=20 dataset.n_trials=1500 dim=3"), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 3))).add_prefix("x")
    table = table.assign(item=[f"item {number}" for number in range(2000)], label=None)
    large = replace(small, row=small.row | {"n_items": 2000}, tables={"embeddings": table})
    Path("report.html").write_text(report.render(large), encoding="utf-8")
    page = visit("report.html")
    boxes = page.locator(".textpoint").evaluate_all(BOXES)
    assert len(boxes) > 40 and not any(overlap(*pair) for pair in combinations(boxes, 2))
    assert page.locator(".point").count() == 2000 and not page.evaluate(MISLEADING)
    for _ in range(4):
        page.click("#zoom-in")
    assert page.locator(".textpoint").count() > 0.8 * page.locator(".point").count() > 10


def printed(page):
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4", margin=dict.fromkeys(["top", "bottom"], "2cm")))).pages
    return [unicodedata.normalize("NFKC", " ".join(sheet.extract_text().split())) for sheet in sheets]


def check_printed_whole(pdf):
    """The large report has all its people and columns, in type that is not shrunk, and the names on its map."""
    sheets, sizes = PdfReader(io.BytesIO(pdf)).pages, Counter()

    def note_size(text, matrix, text_matrix, font, size):
        sizes[round(abs(size * matrix[0] * text_matrix[0]))] += text.count("person")

    texts = [" ".join(sheet.extract_text(visitor_text=note_size).split()) for sheet in sheets]
    with_rows = [text for text in texts if len(re.findall(r"person\d+", text)) > 3 and "Name " in text]
    assert max(sizes, key=sizes.get) == 8
    assert {f"person{each}" for each in range(144)} <= set(" ".join(with_rows).split())
    assert all(f"Axis {axis} " in " ".join(with_rows) for axis in range(1, 21))
    [with_map] = [text for text in texts if "Items that people judged alike" in text]
    assert set(re.findall(r"dish (\d+)", with_map)) == set(map(str, range(23)))


def test_a_large_report_is_printed_whole(visit, large):
    page = visit(large)
    before = page.evaluate("document.body.innerHTML")
    check_printed_whole(page.pdf(format="A4", margin=dict.fromkeys(["top", "bottom", "left", "right"], "2cm")))
    assert page.locator("table").count() == before.count("<table")


def test_a_printed_table_has_its_headings_on_every_page_and_a_true_note(visit, large):
    page = visit(large)
    with_rows = [text for text in printed(page) if len(re.findall(r"person\d+ \w+ 250", text)) > 3]
    assert len(with_rows) > 1 and all("Name Group Trials" in text for text in with_rows)
    page.get_by_role("button", name="Lapse").click()
    page.get_by_label("Search the participants").fill("person13")
    text = " ".join(printed(page))
    assert "sorted by “Lapse”" in text and "11 of 144" in text and len(re.findall(r"person\d+ \w+ 250", text)) == 11
    page.get_by_label("Search the participants").fill("250")
    assert not page.locator("#participants .name:visible").count()


def test_a_sorted_table_starts_at_its_top_and_keeps_its_names_in_view(visit, large):
    assert visit(large).evaluate(AFTER_SORTING) == SORTED


def test_the_map_fills_the_first_printed_page_if_its_names_have_room_there(page):
    page.evaluate("document.querySelector('#summary p').remove()")
    assert "Items that people judged alike" in printed(page)[0]


def test_on_a_phone_no_table_is_cut_and_figures_can_be_read(visit, folder):
    page = visit(folder / "report.html", 390, has_touch=True)
    assert page.locator(".scroll").evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)")
    titles = "all => all.slice(0, 3).map(cell => getComputedStyle(cell, '::before').content)"
    assert page.locator("#participants td").evaluate_all(titles) == ['"Name "', '"Group "', '"Trials "']
    # The figures have type of 8 points or more.
    assert min(page.locator("figure img").evaluate_all("all => all.map(each => each.width / each.naturalWidth)")) > 0.85


def test_every_figure_can_be_saved(page):
    for figure in page.locator("figure").all():
        with page.expect_download() as saved:
            figure.get_by_text("PNG", exact=True).click()
        assert Image.open(saved.value.path()).width == 2400


@pytest.mark.parametrize("way", ["button", "Escape"])
def test_reset_restores_the_map_and_its_controls(page, way):
    before = page.evaluate(STATE)
    page.select_option("#across", label="axis 2")
    page.select_option("#up", label="axis 3")
    page.select_option("#colouring", label="sweetness")
    for box in ("#regions", "#images", "#arrows"):
        page.click(box)
    page.locator(".point").first.dblclick(force=True)
    page.fill("#find", "dish 3")
    page.mouse.move(0, 0)
    page.click("#reset") if way == "button" else page.keyboard.press(way)
    assert page.evaluate(STATE) == before


def test_zooming_never_empties_the_map_and_finding_brings_an_item_back(page, folder):
    for _ in range(9):
        page.click("#zoom-in")
        assert page.locator(".point").count()
    page.fill("#find", "22'S")
    assert page.inner_text("#selection strong") == NAMES[-2]
    neighbours = qoe_cli.load(folder / "results").neighbors(NAMES[-2], 8).index
    assert {name[:12] for name in neighbours} <= {text[:12] for text in page.locator(".textpoint").all_text_contents()}


def test_hovering_picks_out_a_region_and_back_keeps_the_controls_true(page):
    page.locator(".point").first.hover(force=True)
    assert page.locator(".hovered .region").count() == 1
    page.select_option("#up", label="axis 3")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    assert f"axis {int(page.input_value('#up')) + 1} (" in page.locator(".title").last.text_content()


def test_the_first_screen_has_no_keys_and_the_methods_have_references(page):
    assert not re.search(r"dataset\.|\w=\w", page.inner_text("#summary")) and "dataset.exclude" in page.inner_text(
        "body"
    )
    assert "Cross-validation" in page.inner_text("#methods") and "Efron, B. (1979)" in page.inner_text("#references")


@pytest.mark.parametrize("width", [393, 1280])
def test_a_name_is_clearly_nearest_to_its_own_point_or_has_a_leader_to_it_alone(visit, large, width):
    page = visit(large, width)
    assert page.locator(".leader").count() > 3 and page.locator(".textpoint").count() >= (15 if width < 700 else 29)
    assert not page.evaluate(MISLEADING)
    with page.expect_download() as saved:
        page.click("#save-svg")
    saved.value.save_as("map.svg")
    picture = visit("map.svg")
    assert picture.locator(".leader").count() and not picture.evaluate(MISLEADING)


def test_thumbnails_hide_neither_each_other_nor_a_point_nor_a_region(visit, large):
    page = visit(large)
    page.check("#images")
    pictures, points = (page.locator(each).evaluate_all(BOXES) for each in (".picture", ".point"))
    assert len(pictures) == 30 and not any(overlap(*pair) for pair in combinations(pictures, 2))
    assert not any(overlap(picture, point) for picture in pictures for point in points)
    assert page.locator(".picture ~ .outline").count() == 30 and not page.evaluate(MISLEADING)
    picture = page.locator(".picture").first
    name = page.evaluate(f"scene.names[{picture.get_attribute('data-item')}]")
    picture.click(force=True)
    assert page.text_content("#selection strong") == name


@pytest.fixture
def firefox(tmp_path):
    """Sends one command to Firefox, which Playwright cannot drive. Its own protocol, Marionette, needs no driver."""
    (profile := tmp_path / "profile").mkdir()
    # With this, Firefox takes a free port and writes it down.
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    words = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--offline", "--profile", profile]
    process, port, numbers = subprocess.Popen(words), profile / "MarionetteActivePort", count()

    def receive():
        length = b"".join(iter(lambda: stream.read(1) or pytest.fail("Firefox has gone"), b":"))
        return json.loads(stream.read(int(length)))

    def command(name, **parameters):
        message = json.dumps([0, next(numbers), f"WebDriver:{name}", parameters]).encode()
        connection.sendall(b"%d:%s" % (len(message), message))
        *_, error, result = receive()
        assert not error, error
        return result.get("value")

    try:
        deadline = time.monotonic() + 120
        while not (port.exists() and port.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
            time.sleep(0.1)
        connection = socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=120)
        with connection, connection.makefile("rb") as stream:
            receive()
            command("NewSession")
            yield command
    finally:
        process.terminate()
        process.wait()


@pytest.mark.firefox
def test_the_map_the_tables_and_print_in_firefox(firefox, large):
    def evaluate(function):
        return firefox("ExecuteScript", script=f"return ({function})()", args=[])

    def click(selector):
        [found] = firefox("FindElement", using="css selector", value=selector).values()
        firefox("ElementClick", id=found)

    firefox("SetWindowRect", width=1280, height=900)
    firefox("Navigate", url=large.as_uri())
    before = evaluate(STATE)
    assert before[0].count('"textpoint"') >= 29 and not evaluate(MISLEADING)
    for control in ("#images", "#regions", "#up :last-child", "#colouring :last-child"):
        click(control)
    assert '"picture"' in evaluate(STATE)[0] and not evaluate(MISLEADING)
    click("#reset")
    assert evaluate(STATE) == before and evaluate(AFTER_SORTING) == SORTED
    margins = dict.fromkeys(["top", "bottom", "left", "right"], 2)
    check_printed_whole(base64.b64decode(firefox("Print", page={"width": 21, "height": 29.7}, margin=margins)))

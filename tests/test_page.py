"""The report in a real browser."""

import io
import re
import unicodedata
from dataclasses import replace
from itertools import combinations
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
    for part in ("chance is 50%", "noise ceiling", "guessing: sim23", "misread: sim00"):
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
    assert page.locator("image.point").count() == 30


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
    assert page.locator(".point").count() == 2000
    for _ in range(4):
        page.click("#zoom-in")
    assert page.locator(".textpoint").count() > 0.8 * page.locator(".point").count() > 10


def printed(page):
    sheets = PdfReader(io.BytesIO(page.pdf(format="A4", margin=dict.fromkeys(["top", "bottom"], "2cm")))).pages
    return [unicodedata.normalize("NFKC", " ".join(sheet.extract_text().split())) for sheet in sheets]


def test_a_printed_table_has_its_headings_on_every_page_and_a_true_note(visit, folder):
    found = qoe_cli.load(folder / "results")
    people = pd.concat([found.tables["participants"]] * 6).assign(participant=[f"person{each}" for each in range(144)])
    replace(found, tables=found.tables | {"participants": people.reset_index(drop=True)}).report("long.html")
    page = visit("long.html")
    with_rows = [text for text in printed(page) if len(re.findall(r"person\d+ \w+ 250", text)) > 3]
    assert len(with_rows) > 1 and all("Name Group Trials" in text for text in with_rows)
    assert "The first 100 of 144 are printed" in " ".join(printed(page))
    page.get_by_role("button", name="Lapse").click()
    page.get_by_label("Search the participants").fill("person13")
    text = " ".join(printed(page))
    assert "sorted by “Lapse”" in text and "11 of 144" in text and "The first 100" not in text
    page.get_by_label("Search the participants").fill("250")
    assert not page.locator("#participants .name:visible").count()


def test_the_first_printed_page_is_filled(page):
    assert "Items that people judged alike" in printed(page)[0]


def test_on_a_phone_no_table_is_cut_and_figures_can_be_read(visit, folder):
    page = visit(folder / "report.html", 390, has_touch=True)
    assert page.locator(".scroll").evaluate_all("all => all.every(box => box.scrollWidth <= box.clientWidth)")
    assert (
        page.locator("#participants td.number").first.evaluate("cell => getComputedStyle(cell, '::before').content")
        == '"Trials "'
    )
    # The figures have type of 8 points or more.
    assert min(page.locator("figure img").evaluate_all("all => all.map(each => each.width / each.naturalWidth)")) > 0.85


def test_every_figure_can_be_saved(page):
    for figure in page.locator("figure").all():
        with page.expect_download() as saved:
            figure.get_by_text("PNG", exact=True).click()
        assert Image.open(saved.value.path()).width == 2400


@pytest.mark.parametrize("way", ["button", "Escape"])
def test_the_whole_map_comes_back(page, way):
    before = page.locator(".point").evaluate_all("all => all.map(each => each.getAttribute('transform'))")
    page.locator(".point").first.dblclick(force=True)
    page.fill("#find", "dish 3")
    page.click("#reset") if way == "button" else page.keyboard.press(way)
    page.mouse.move(0, 0)
    assert page.locator(".region").count() == 30 and not page.inner_text("#selection") and not page.input_value("#find")
    assert page.locator(".point").evaluate_all("all => all.map(each => each.getAttribute('transform'))") == before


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


def test_no_leader_line_crosses_a_name_on_a_crowded_map(visit, folder):
    crossed = visit(folder / "report.html", 393).evaluate("""() => {
      const names = [...document.querySelectorAll("#map .textpoint")];
      return [...document.querySelectorAll("#map .leader")].map(line => names.filter(name => {
        const box = name.getBBox(), length = line.getTotalLength();
        // The ends of a line touch its own point and name, and a name's box has a margin above and below.
        return Array.from({ length: length - 4 }, (_, step) => line.getPointAtLength(step + 2)).some(({ x, y }) =>
          x > box.x && x < box.x + box.width && y > box.y + 2 && y < box.y + box.height - 2);
      }).map(name => name.textContent));
    }""")
    assert crossed and not any(crossed)

import os
import shutil
from pathlib import Path

import pytest

# Set before qoe is imported. The tests share compiled programs, and leave the user's own cache alone.
os.environ["QOE_CACHE"] = str(Path(__file__).parents[1] / ".pytest_cache" / "qoe")
os.environ["JAX_NUMPY_RANK_PROMOTION"] = "raise"
if os.environ.get("QOE_DATA"):
    os.environ["QOE_DATA"] = str(Path(os.environ["QOE_DATA"]).resolve())

NEEDS = {
    "real_data": ("QOE_DATA", os.environ.get("QOE_DATA")),
    "model": ("QOE_TEST_ALL=1", os.environ.get("QOE_TEST_ALL")),
    "exhaustive": ("QOE_TEST_ALL=1", os.environ.get("QOE_TEST_ALL")),
    "webkit": (
        "QOE_TEST_ALL=1 and WebKitWebDriver",
        os.environ.get("QOE_TEST_ALL") and shutil.which("WebKitWebDriver"),
    ),
    "firefox": (
        "QOE_TEST_ALL=1 and firefox-esr on PATH",
        os.environ.get("QOE_TEST_ALL") and shutil.which("firefox-esr"),
    ),
    "browser": ("QOE_TEST_ALL=1 and chromium on PATH", os.environ.get("QOE_TEST_ALL") and shutil.which("chromium")),
}


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker, (what, present) in NEEDS.items():
        if item.get_closest_marker(marker) and not present:
            (pytest.fail if os.environ.get("QOE_TEST_ALL") else pytest.skip)(f"needs {what}")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    from qoe_cli.data import source

    # Another test's file may have had the same name.
    source.forget()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser):
    """Opens a file offline. An error, a dialog or a failed request in the page fails the test."""
    surprises, contexts = [], []

    def opened(path, width=1280, **options):
        contexts.append(browser.new_context(offline=True, viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda what: surprises.append(what))
        page.on("console", lambda message: message.type == "error" and surprises.append(message.text))
        page.goto(Path(path).resolve().as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not surprises

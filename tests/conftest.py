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
    "browser": ("chromium on PATH", shutil.which("chromium")),
}


def pytest_runtest_setup(item):
    for marker, (what, present) in NEEDS.items():
        if item.get_closest_marker(marker) and not present:
            (pytest.fail if os.environ.get("QOE_TEST_ALL") else pytest.skip)(f"needs {what}")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

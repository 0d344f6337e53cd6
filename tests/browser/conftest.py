import os

import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from tests.browser.driver import Tab, chromium, chromium_path, dashboard


@pytest.fixture(scope="package")
def browser():
    if chromium_path() is None and not os.environ.get("CI"):
        pytest.skip("needs chromium on PATH")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="package")
def base(browser, tmp_path_factory):
    with dashboard(tmp_path_factory.mktemp("home")) as address:
        yield address


@pytest.fixture(scope="package")
def window(browser, base):
    """One for all tests, since a new one has to fetch and compile the scripts again."""
    return Tab(browser, base)


@pytest.fixture
def tab(window):
    yield window
    window.wipe()
    window.check_record()


@pytest.fixture(scope="package")
def large_file(tmp_path_factory):
    values, _ = make_blobs(30_000, centers=[(0, 0), (10, 0), (0, 10), (12, 12)], random_state=0)
    frame = pd.DataFrame(values.round(4), columns=["east", "north"])
    frame.insert(0, "customer_id", [f"C{row:05}" for row in range(len(frame))])
    path = tmp_path_factory.mktemp("files") / "large.csv.gz"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture
def load(tab, tmp_path):
    """Opens the Data page on a text or a frame."""

    def upload(content, name="table.csv"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text)
        tab.open("data")
        return tab.upload(tmp_path / name)["data"]

    return upload

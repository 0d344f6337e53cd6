"""The Data page's controls, as its tests reach them."""

import contextlib

from tests.browser.driver import PATIENCE_MS

TABLE = "id;width;height;shop\n007;1,5;10;north\n008;;12;north\n009;9,5;50;south\n010;9;52;south\n"


@contextlib.contextmanager
def change(tab):
    """Waits until what is done within has become other data."""
    before = tab.painted()["data"]
    yield
    other = f"#main-view[data-painted]:not([data-painted*='{before}'])"
    tab.page.wait_for_selector(other, timeout=PATIENCE_MS)
    tab.settled()


def control(tab, label):
    return tab.page.get_by_label(label, exact=True)


def setting(tab, name):
    return tab.page.locator(f"#set-{name}")


def button(tab, name):
    return tab.page.get_by_role("button", name=name, exact=True)


def enter(box, text):
    box.fill(text)
    box.press("Enter")


def first_row(tab):
    return tab.page.locator(".data #rows .ag-row[row-index='0'] .ag-cell")


def column_row(tab, name):
    return tab.page.locator("#column-list tbody tr", has=tab.page.get_by_text(name, exact=True))


def recipe(tab):
    link = tab.page.locator("#download").get_attribute("href")
    return tab.page.request.get(tab.base + link).json()["settings"]

"""What stands beside a result: its own notices, the fold on its data, and the verdict."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

UNITS = "Epsilon is measured after scaling"


def test_the_notices_on_the_data_fold_and_say_how_many_rows_are_left_out(tab, load):
    rng = np.random.default_rng(0)
    lines = pd.DataFrame({"InvoiceNo": np.repeat(np.arange(200), 3) + 1000})
    lines["Description"] = rng.choice(["tea", "milk", "bread", "jam", "eggs"], len(lines))
    lines["Quantity"], lines["UnitPrice"] = rng.integers(1, 9, len(lines)), 2.5
    lines["InvoiceDate"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(lines.index // 3, "D")
    lines["CustomerID"] = (lines["InvoiceNo"] % 60 + 500).where(lines.index >= 12).astype("Int64")
    load(lines)
    tab.page.get_by_role("button", name="Customers: find clusters").click()
    tab.settled(method="kmeans")

    notice = tab.page.get_by_text("Left out 12 rows with no CustomerID")
    expect(tab.page.locator("#left-out")).to_have_text("12 rows left out")
    expect(notice).to_be_hidden()
    tab.page.get_by_text("How the data was prepared").click()
    tab.step("k")
    expect(notice).to_be_visible()


def test_a_radius_says_when_it_is_not_in_the_columns_units(tab):
    tab.open("cluster?data=penguins&method=dbscan")
    assert UNITS in tab.text("notices")
    for unscaled in "method=dbscan&metric=cosine", "method=dbscan&on=map", "method=kmeans":
        tab.open(f"cluster?data=penguins&{unscaled}")
        assert "after scaling" not in tab.text("notices"), unscaled


def test_the_verdict_stays_while_another_group_is_chosen(tab):
    tab.open("segments?data=penguins&k=3")
    line = tab.page.locator("#verdict-line")
    expect(line).to_contain_text("Strong")
    line.evaluate(
        """line => new MutationObserver(() => (window.emptied ||= !line.textContent))
            .observe(line, { childList: true })"""
    )
    tab.page.locator("#groups").get_by_text("1 · ").click()
    tab.page.wait_for_function("() => address.query.group === '1'")
    tab.settled()
    assert not tab.page.evaluate("window.emptied")


def test_the_stretch_that_holds_the_slider_is_marked(tab):
    tab.open("sensitivity?data=moons&method=dbscan")
    last = tab.page.locator("#details tbody tr").last
    middle = last.get_by_role("button").first
    middle.click()
    tab.settled(epsilon=float(middle.inner_text()))
    expect(tab.page.locator("#details [aria-current]")).to_have_count(1)
    expect(last).to_have_attribute("aria-current", "true")

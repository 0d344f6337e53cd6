"""Precursors, the next event and clusters of journeys, from the upload on."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_faults

ODD = "<b>x + y"
CASES = [["a", ODD, "b", "quit", "b"]] * 30 + [["a", "b", "b", ODD]] * 40 + [list("cbac")] * 20


def opened(tab, path):
    tab.open("data")
    tab.upload(path)
    tab.go("Journeys")


@pytest.fixture
def log(tab, tmp_path):
    rows = [
        (case, event, f"2024-03-01 09:{5 * step:02}", "new" if case >= 70 else "old")
        for case, events in enumerate(CASES)
        for step, event in enumerate(events)
    ]
    pd.DataFrame(rows, columns=["case", "event", "time", "plan"]).to_csv(
        tmp_path / "log.csv", index=False
    )
    opened(tab, tmp_path / "log.csv")


def show(tab, plot):
    tab.page.get_by_label("Plot", exact=True).select_option(plot)
    tab.settled(plot=plot)


def bars(tab):
    figure = tab.figure()
    names = (name.strip() for name in figure["layout"]["yaxis"]["ticktext"])
    return dict(zip(names, figure["data"][0]["x"], strict=True))


def notes(tab):
    return " ".join(note["text"] for note in tab.figure()["layout"]["annotations"])


def assert_accessible(tab):
    tab.settled()
    assert not serious_faults(tab.page)


def test_an_outcome_is_picked_and_its_funnel_stops_at_it(tab, log):
    tab.choose("Method", "Precursors")
    tab.settled(method="precursors")
    tab.choose("Target event", "quit")
    tab.settled(target="quit")
    assert bars(tab)["&lt;b&gt;x + y"] == 1
    tab.page.locator("#main-graph .bars .point").first.click(force=True)
    # The other 40 have it too, but later than anybody quits.
    expect(tab.page.locator("#detail-head")).to_contain_text("30 cases")
    assert_accessible(tab)
    tab.choose("Outcome", "plan")
    assert "target" not in tab.settled(outcome="plan", outcome_is="new")
    tab.choose("Outcome", "An event")
    expect(tab.page.get_by_role("textbox", name="Target event")).to_be_visible()


def test_a_prefix_is_built_by_list_and_by_click_and_falls_back(tab, log):
    tab.choose("Method", "Sequential rules")
    tab.settled(method="sequence_rules", plot="next")
    assert bars(tab) == pytest.approx({"a": 7 / 9, "c": 2 / 9})
    key = tab.page.locator("#key")
    tab.page.locator("#main-graph .bars .point").first.click(force=True)
    expect(key).to_contain_text("After a")
    tab.page.get_by_label("Add an event").select_option(label=ODD)
    expect(key).to_contain_text(f"After a → {ODD}")
    tab.settled()
    assert tab.figure()["data"][0]["text"] == ["100.0% · 30 · after 5 min"]
    tab.page.get_by_label("Add an event").select_option(label="c")
    expect(key).to_contain_text("Never seen, so after c")
    tab.settled()
    assert bars(tab) == {"b": 0.5, "(ends here)": 0.5}
    assert_accessible(tab)


def test_a_log_is_clustered_in_one_step_and_the_other_pages_share_it(tab, log):
    show(tab, "clusters")
    tab.page.get_by_label("Number of clusters").select_option(label="3 clusters")
    expect(tab.page.locator("#main-graph .sankey")).to_have_count(3)
    assert notes(tab).count("0.0 edits") == 3
    assert_accessible(tab)
    before = tab.address()["data"]
    tab.page.get_by_label("Cluster by").select_option("patterns")
    tab.page.wait_for_url(lambda url: before not in url)
    tab.settled()
    tab.page.get_by_label("Number of clusters").select_option(label="2 clusters")
    expect(tab.page.locator("#main-graph .sankey")).to_have_count(2)
    tab.page.get_by_text("Who is in them").click()
    tab.settled(method="kmedoids", metric="jaccard", k=2)
    tab.go("Journeys")
    tab.page.get_by_text("What sets them apart").click()
    tab.settled(method="precursors", outcome="cluster")
    assert max(bars(tab).values()) == 1


def test_sepsis_from_the_upload_to_what_precedes_a_return(tab, shared):
    opened(tab, next(shared.rglob("sepsis_events.csv.gz")))
    tab.choose("Method", "Precursors")
    tab.settled(method="precursors", target="Return ER")
    assert bars(tab)["Release A"] == pytest.approx(277 / 294)
    assert not any("Return ER" in pattern for pattern in bars(tab))


def test_mvad_from_the_upload_to_clusters_of_journeys(tab, shared):
    opened(tab, next(shared.rglob("mvad.csv")))
    show(tab, "clusters")
    assert all(f"{state} ×" in notes(tab) for state in ("employment", "FE", "HE"))
    tab.page.get_by_text("Map and verdict").click()
    tab.settled(method="kmedoids", metric="levenshtein")

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.accessibility import serious_faults


def trace(tab, name):
    return next(each for each in tab.figure()["data"] if each["name"] == name)


def upload(tab, frame, path):
    frame.to_csv(path, index=False)
    tab.open("data")
    tab.upload(path)


def to_journeys(tab, leading):
    leading.click()
    tab.page.locator(".page.journeys").wait_for()
    return tab.settled()


def click_pattern(tab, text):
    tab.page.locator("#rows").get_by_text(text, exact=True).click()
    tab.page.locator("#detail .chip").wait_for()
    tab.settled()


def test_a_long_series_leads_to_episodes_on_its_curve(tab, tmp_path):
    wave = np.sin((np.arange(100_000) + 0.3) * 2 * np.pi / 50).round(6)
    upload(tab, pd.DataFrame({"load": wave}), tmp_path / "wave.csv")
    painted = to_journeys(tab, tab.page.get_by_label("Episodes: find episodes"))
    assert (painted["method"], painted["plot"]) == ("episodes", "curve")
    assert len(trace(tab, "curve")["x"]) < 3000
    assert len(tab.figure()["layout"]["shapes"]) == 3

    click_pattern(tab, "load=middle → load=high → load=middle → load=low")
    expect(tab.page.locator("#key")).to_contain_text("2,000 matches")
    tab.page.locator("#detail td, #detail th").get_by_role("button").nth(3).click()
    tab.page.get_by_text("Reset zoom").wait_for()
    tab.settled()
    marks = trace(tab, "marks")
    values, numbers = wave[np.array(marks["x"], int) - 1], np.array(marks["text"])
    assert values[numbers == "2"].min() > 0.4
    assert values[numbers == "4"].max() < -0.4
    assert not serious_faults(tab.page)

    tab.page.locator("#plot-choice").get_by_label("Levels by").select_option("direction")
    tab.page.locator("#rows").get_by_text("load=rising").first.wait_for()


def test_electricity_demand_from_upload_to_episodes(tab, shared):
    tab.open("data")
    tab.upload(shared / "series/electricity_demand.csv")
    to_journeys(tab, tab.page.get_by_label("Episodes: find episodes"))
    click_pattern(tab, "Demand=middle → Demand=high")
    expect(tab.page.locator("#key")).to_contain_text("matches of (1) Demand=middle")
    assert len(trace(tab, "matched")["x"]) > 100


def test_a_stream_has_a_window_slider_in_real_time(tab, tmp_path):
    times = pd.date_range("2024-01-01", periods=120, freq="30min")
    upload(tab, pd.DataFrame({"time": times, "event": list("abc") * 40}), tmp_path / "log.csv")
    painted = tab.open(f"journeys?data={tab.address()['data']}&window=1h&minsup=0.1")
    assert (painted["window"], painted["window_in"], painted["plot"]) == ("1", "hours", "timeline")
    assert tab.text("headline") == "6 patterns"
    assert tab.step("window") == 2
    click_pattern(tab, "a → b → c")
    assert len(trace(tab, "marks")["x"]) == 120


def test_subgraphs_are_drawn_and_lead_to_their_graphs(tab, tmp_path):
    ring = [(0, 1), (1, 2), (2, 0)]
    rows = [(f"g{n}", a, b, "<b>", "<b>") for n in range(5) for a, b in ring[: 2 + (n < 4)]]
    names = ["graph", "source", "target", "source_label", "target_label"]
    upload(tab, pd.DataFrame(rows, columns=names), tmp_path / "graphs.csv")
    assert (
        to_journeys(tab, tab.page.get_by_role("link", name="Find subgraphs"))["plot"] == "gallery"
    )
    assert len(trace(tab, "nodes")["x"]) == 2 + 3 + 3
    expect(tab.page.locator("#main-graph")).to_contain_text("<b>")
    area, first = tab.plot_area(), trace(tab, "targets")
    place = area["x"] + first["x"][0], area["y"] + area["height"] - first["y"][0]
    tab.page.mouse.move(*place)
    tab.page.locator(".hovertext").wait_for()
    tab.page.mouse.click(*place)
    tab.page.locator("#detail-head").get_by_text("4 cases").wait_for()
    tab.settled()
    assert tab.page.locator("#detail tbody th").all_inner_texts() == ["g0", "g1", "g2", "g3"]
    assert not serious_faults(tab.page)

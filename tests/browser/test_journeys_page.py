import re
from collections import Counter

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_faults

ODD = 'D, "<b>=1'
CASES = [["A", "B", "A", "B"]] * 16 + [["A", "A", "B"]] * 14 + [["CB", "A"]] * 8 + [[[ODD]]] * 2


@pytest.fixture(scope="module")
def data(window, tmp_path_factory):
    rows = [
        (f"c{case:02}", event, f"2024-03-01 09:{5 * step:02}", "new" if case < 10 else "old")
        for case, steps in enumerate(CASES)
        for step, events in enumerate(steps)
        for event in events
    ]
    path = tmp_path_factory.mktemp("log") / "log.csv"
    frame = pd.DataFrame(rows, columns=["case", "event", "time", "plan"])
    frame.sample(frac=1, random_state=0).to_csv(path, index=False)
    window.open("data")
    window.upload(path)
    return f"journeys?data={window.address()['data']}&minsup=0.05"


def names(tab):
    labels = (label for trace in tab.figure()["data"] for label in trace["node"]["label"])
    return Counter(re.sub("</?b>", "", label.split("<br>")[0]) for label in labels)


def saved(tab, action):
    with tab.page.expect_download() as download:
        action()
    return pd.read_csv(download.value.path())


def patterns(tab):
    return saved(tab, tab.page.get_by_text("Download table").click).set_index("items")


def cases(tab):
    return saved(tab, tab.page.get_by_text("Download cases").click)


def show(tab, plot):
    tab.page.get_by_label("Plot", exact=True).select_option(plot)
    tab.settled(plot=plot)


def test_the_sankey_follows_minsup_and_the_anchor_and_holds_every_case(tab, data):
    tab.open(data)
    assert names(tab) == {"A": 3, "B": 3, "B + C": 1, 'D, "&lt;b&gt;=1': 1, "ended": 4}
    sankey = tab.figure()["data"][0]
    columns = [sankey["node"]["x"][source] for source in sankey["link"]["source"]]
    assert pd.Series(sankey["link"]["value"]).groupby(columns).sum().tolist() == [40] * 4
    assert "median wait: 5 min" in sankey["link"]["customdata"][0][1]
    tab.step("minsup")
    assert names(tab)["other"] == 1

    tab.choose("Line cases up", "Before an event")
    tab.settled(anchor="before")
    tab.page.get_by_role("textbox", name="Event, where it first occurs").click()
    tab.page.get_by_role("option", name="B", exact=True).click()
    tab.settled(anchor_event="B")
    assert names(tab) == {"B": 1, "A": 2, "not begun": 4}
    tab.page.get_by_role("button", name="2 without it").click()
    expect(tab.page.locator("#detail-head h2")).to_contain_text("2 cases")
    assert cases(tab)["case"].tolist() == ["c38", "c39"]
    show(tab, "transitions")
    show(tab, "flows")
    assert tab.painted()["anchor_event"] == "B"


def test_a_pattern_and_a_node_lead_to_their_cases(tab, data):
    tab.open(data)
    tab.page.get_by_role("gridcell", name="A → B → A → B", exact=True).press("Enter")
    expect(tab.page.locator(".funnel tbody tr")).to_have_text(
        [re.compile(text) for text in ("A38", "B30.*5 min", "A16", "B16")]
    )
    link = tab.figure()["data"][0]["link"]
    strong = [v for v, color in zip(link["value"], link["color"], strict=True) if "0.72" in color]
    assert strong == [16] * 4
    tab.page.get_by_role("button", name=re.compile("Remove holding")).click()
    expect(tab.page.locator(".funnel")).to_have_count(0)

    # The tallest link of the first step, at its middle.
    widest = max(
        (link.bounding_box() for link in tab.page.locator(".sankey-link").all()),
        key=lambda box: (-round(box["x"]), box["height"]),
    )
    tab.page.mouse.move(widest["x"] + widest["width"] * 0.5, widest["y"] + widest["height"] * 0.5)
    expect(tab.page.locator(".hoverlayer")).to_contain_text("median wait: 5 min")
    tab.page.mouse.down()
    tab.page.mouse.up()
    chip = tab.page.get_by_role("button", name=re.compile("Remove at .* → "))
    expect(chip).to_be_visible()
    followed = {"A → A": "14 cases", "A → B": "16 cases", "B + C → A": "8 cases"}
    way = re.search(r"at (.*) \(step 1", chip.get_attribute("aria-label")).group(1)
    expect(tab.page.locator("#detail-head h2")).to_contain_text(followed[way])
    chip.click()
    expect(tab.page.locator("#detail")).to_be_empty()
    tab.settled()

    tab.page.locator(".sankey-node", has_text="B + C").locator(".node-rect").click(force=True)
    expect(tab.page.locator("#headline")).to_contain_text("2 of ")
    assert patterns(tab)["support_here"].to_dict() == {"B + C → A": 1, "B + C": 1}
    assert set(cases(tab)["journey"]) == {"B + C → A"}
    tab.page.get_by_text("Select them").click()
    expect(tab.page.locator("#selected")).to_contain_text("8 cases selected")
    tab.settled()
    assert not serious_faults(tab.page)


def test_two_groups_stand_side_by_side_in_every_plot(tab, data):
    tab.open(f"{data}&by=plan")
    tops = tab.page.locator(".sankey").evaluate_all(
        "all => all.map(one => one.querySelector('.node-rect').getAttribute('height'))"
    )
    # All of the new cases start with A, and two thirds of the old.
    assert float(tops[1]) / float(tops[0]) == pytest.approx(2 / 3, abs=0.02)
    supports = patterns(tab).loc["A → B → A", ["support_left", "support_right"]]
    assert supports.tolist() == [1, 0.2]

    show(tab, "patterns")
    assert "overlap" in tab.text("key")
    assert [set(t["link"]["value"]) for t in tab.figure()["data"]] == [{10}, {6, 8, 14, 20}]
    show(tab, "transitions")
    assert [trace["z"][0][0] for trace in tab.figure()["data"]] == [1, pytest.approx(2 / 3)]
    show(tab, "states")
    menu = tab.page.get_by_label("Download a table")
    table = saved(tab, lambda: menu.select_option("states"))
    assert set(table.groupby(["group", "step"])["count"].sum()) == {10, 30}
    show(tab, "index")
    assert len(tab.figure()["layout"]["images"]) == 2
    area = tab.plot_area()
    tab.page.mouse.move(area["x"] + 5, area["y"] + 5)
    expect(tab.page.locator("#tooltip")).to_contain_text("c00")
    tab.page.mouse.move(area["x"] + 0.55 * area["width"], area["y"] + area["height"] - 3)
    expect(tab.page.locator("#tooltip")).to_contain_text("c39")


def test_events_are_picked_to_reshape_cases_and_keep_their_colours(tab, data):
    def colors():
        node = tab.figure()["data"][0]["node"]
        return {label[0]: color for label, color in zip(node["label"], node["color"], strict=True)}

    def pick(label, event):
        tab.page.get_by_label(label, exact=True).fill(event)
        tab.page.keyboard.press("Enter")

    tab.open(data)
    before = colors()
    tab.page.get_by_text("Reshape events").click()
    for event in (ODD, "A", "nothing"):
        pick("Hide events", event)
        tab.page.get_by_role("button", name=f"Remove {event}").wait_for()
    expect(tab.page.get_by_role("alert")).to_contain_text("no such event")
    tab.page.get_by_role("button", name="Remove nothing").click()
    expect(tab.page.locator("#main-view")).to_have_attribute("data-state", "done")
    assert set(names(tab)) == {"B", "B + C", "ended"}
    assert colors()["B"] == before["B"]


def test_data_of_another_kind_leads_to_a_demo_that_suits_the_page(tab):
    tab.page.goto(tab.base + "journeys?data=penguins")
    expect(tab.page.get_by_role("alert")).to_contain_text("event")
    tab.page.get_by_text("Try this page on a demo").click()
    tab.settled(method="sequences")
    assert names(tab)["other"] > 1

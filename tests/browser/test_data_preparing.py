"""The Data page: choosing the view, the roles and the columns of a loaded file."""

import contextlib
import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import pictures
from tests.browser.data_page import (
    TABLE,
    button,
    change,
    column_row,
    control,
    enter,
    first_row,
    recipe,
    setting,
)
from tests.browser.driver import PATIENCE_MS


def test_a_dropped_file_is_previewed_prepared_and_the_change_undone(tab):
    tab.open("cluster")
    tab.page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "sizes.csv"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        TABLE,
    )
    expect(first_row(tab)).to_have_text(["007", "1.5", "10", "north"])
    first = tab.settled()["data"]
    expect(tab.page.locator("#side-title")).to_contain_text("3 of 4")
    expect(setting(tab, "separator").locator(":checked")).to_have_text("semicolon")
    expect(button(tab, "Undo")).to_be_disabled()
    assert "median" in tab.text("notices")

    with change(tab):
        control(tab, "Role of shop").select_option("ignored")
    expect(tab.page.locator("#side-title")).to_contain_text("2 of 4")
    for undo in button(tab, "Undo").click, tab.page.go_back:
        with change(tab):
            setting(tab, "scale").select_option("minmax")
        with change(tab):
            undo()
        assert tab.settled(scale="standard")["data"] != first
    with change(tab):
        setting(tab, "scale").select_option("none")
    assert list(tab.address()) == ["data"]
    button(tab, "Prepared features").click()
    expect(first_row(tab)).to_have_text(["1.5", "10"])
    tab.page.get_by_text("Find clusters").click()
    tab.settled(method="kmeans")
    assert set(pictures.color_at(tab)) == {(1.5, 10), (9, 12), (9.5, 50), (9, 52)}


def test_a_kind_waits_for_its_roles_and_a_refused_change_is_set_back(tab, load):
    data = load(
        pd.DataFrame({name: np.arange(20) ** 2 % (at + 7) for at, name in enumerate("pqrtu")})
    )
    enter(control(tab, "Weight of r"), "heavy")
    expect(tab.page.get_by_role("alert")).to_contain_text("weights")
    expect(control(tab, "Weight of r")).to_have_value("1")
    enter(setting(tab, "where"), "s > 1")
    expect(tab.page.get_by_role("alert")).to_contain_text("no column called 's'")
    expect(setting(tab, "where")).to_have_value("s > 1")
    assert tab.address() == {"data": data}
    setting(tab, "where").fill("")

    setting(tab, "kind").select_option("events")
    expect(tab.page.locator(".doubtful #set-case")).to_be_visible()
    assert tab.address()["data"] == data
    setting(tab, "case").select_option("p")
    expect(tab.page.locator(".doubtful #set-case")).to_have_count(0)
    setting(tab, "event").select_option("q")
    tab.settled(kind="events")
    assert "4 cases" in tab.text("headline")


def test_columns_are_set_one_by_one_and_the_recipe_is_used_again(tab, load, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "spend": random.lognormal(3, 1.5, 200).round(2),
            "size": np.resize(["two", "one", "six"], 200),
            "age": np.where(np.arange(200) % 10, random.integers(20, 60, 200), -999),
            "remark": [f"the parcel {n} came {'late' if n % 2 else 'early'}" for n in range(200)],
        }
    )
    load(frame)
    for action in "Read -999 as missing", "Take the logarithm":
        with change(tab):
            button(tab, action).click()
    expect(column_row(tab, "age").locator(".missing-count")).to_have_text("20")
    expect(control(tab, "Transform of spend")).to_have_value("log")
    with change(tab):
        control(tab, "Transform of size").select_option("ordered")
        for key in "ArrowDown", "Alt+ArrowDown":
            tab.page.keyboard.press(key)
        button(tab, "Apply").press("Enter")
    with change(tab):
        control(tab, "Transform of remark").select_option("text")
    with change(tab):
        enter(control(tab, "Weight of age"), "2")
    expect(control(tab, "Weight of age")).to_be_focused()
    with change(tab):
        enter(setting(tab, "where"), "size != six")
    assert "200 rows read, 66 left out, 134 in use" in tab.text("headline")
    expect(setting(tab, "where")).to_have_value("")
    with change(tab):
        button(tab, "Remove size != six").click()
    wanted = {
        "missing": ["-999"],
        "log": ["spend"],
        "ordered": {"size": ["one", "two", "six"]},
        "text": ["remark"],
        "weights": {"age": 2},
    }
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name="Download").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    assert wanted.items() <= json.loads(saved.read_text())["settings"].items()

    button(tab, "Prepared features").click()
    expect(tab.page.locator("#rows .ag-header-cell").nth(4)).to_contain_text("remark")
    expect(first_row(tab).nth(4)).not_to_be_empty()
    features = first_row(tab).all_inner_texts()[:3]
    frame[:7].to_csv(few := tmp_path / "few.csv", index=False)
    for action, path in ("Apply to a file…", few), ("Open…", saved):
        with change(tab):
            with tab.page.expect_file_chooser() as chooser:
                button(tab, action).click()
            chooser.value.set_files(path)
        assert "7 rows read" in tab.text("headline")
        button(tab, "Prepared features").click()
        for at, value in enumerate(features):
            expect(first_row(tab).nth(at)).to_have_text(value)
        with change(tab):
            button(tab, "Learn them from this data").click()
        expect(first_row(tab).first).not_to_have_text(features[0])


def test_many_columns_are_paged_searched_and_set_at_once(tab, load):
    names = [f"{'gene' if n % 2 else 'probe'}{n}" for n in range(240)]
    load(pd.DataFrame(np.random.default_rng(0).normal(size=(9, 240)).round(2), columns=names))
    button(tab, "Next columns").click()
    expect(tab.page.locator("#pager")).to_contain_text("51–100 of 240")
    control(tab, "gene51").click()
    control(tab, "gene55").click(modifiers=["Shift"])
    with change(tab):
        control(tab, "Transform of the ticked columns").select_option("quantile")
    assert recipe(tab)["quantile"] == names[51:56]
    control(tab, "Find columns").press_sequentially("gene")
    expect(tab.page.locator("#pager")).to_contain_text("1–50 of 120")
    control(tab, "All listed columns").check()
    with change(tab):
        control(tab, "Role of the ticked columns").select_option("only")
    assert recipe(tab)["columns"] == names[1::2]
    expect(tab.page.locator("#side-title")).to_contain_text("120 of 240")


def test_step_columns_are_chosen_by_their_ends(tab, load):
    load("step1,step2,step3,step4\n" + "a,b,c,a\nb,b,a,c\nc,a,b,b\n" * 4)
    setting(tab, "kind").select_option("sequences")
    expect(control(tab, "Last step column").locator(":checked")).to_have_text("step4")
    control(tab, "First step column").select_option(label="step3")
    button(tab, "Prepared sequences").click()
    expect(first_row(tab)).to_have_text(["c → a"])


@pytest.fixture
def source(request, tmp_path):
    """A public file, or where those are not at hand, a small one like it."""

    def path(name, like):
        with contextlib.suppress(pytest.skip.Exception):
            return request.getfixturevalue("shared") / name
        like.to_csv(tmp_path / "small.csv", index=False)
        return tmp_path / "small.csv"

    return path


def test_till_lines_lead_to_segments_rules_and_journeys(tab, source):
    random, invoice = np.random.default_rng(0), np.arange(900) // 3
    lines = {
        "InvoiceNo": 5000 + invoice,
        "Description": [f"{'ABCD'[n // 3 % 4]} {('cup', 'pot', 'lid')[n % 3]}" for n in range(900)],
        "Quantity": random.integers(1, 9, 900),
        "InvoiceDate": pd.Timestamp("2024-01-01 09:00") + pd.to_timedelta(invoice, "D"),
        "UnitPrice": random.uniform(1, 9, 900).round(2),
        "CustomerID": 100 + random.integers(0, 40, 300)[invoice],
    }
    tab.open("data")
    tab.upload(source("baskets/online_retail.csv.gz", pd.DataFrame(lines)))
    button(tab, "Customers: find clusters").click()
    tab.settled(method="kmeans")
    assert "customers" in tab.text("data-name")
    tab.go("Data")
    expect(tab.page.locator("#column-list tbody label")).to_contain_text(["recency", "spend"])
    button(tab, "Baskets: find rules").click()
    tab.page.locator(".rules #rows .ag-row").first.wait_for(timeout=PATIENCE_MS)
    tab.go("Data")
    button(tab, "Journeys: see journeys").click()
    tab.page.locator(".journeys .sankey-link").first.wait_for(timeout=PATIENCE_MS, state="attached")


def test_a_mixed_table_leads_to_clusters_without_its_id(tab, source):
    customers = {
        "customerID": [f"{n:04}-AB{'XYZ'[n % 3]}" for n in range(90)],
        "Contract": np.resize(["Month-to-month", "One year"], 90),
        "TotalCharges": [" " if n < 11 else f"{n * 7 % 50 + 900 * (n % 2)}.5" for n in range(90)],
    }
    tab.open("data")
    tab.upload(source("tables/telco_churn.csv", pd.DataFrame(customers)))
    expect(control(tab, "Type of TotalCharges")).to_have_value("numeric")
    expect(column_row(tab, "TotalCharges").locator(".missing-count")).to_have_text("11")
    expect(control(tab, "Role of customerID")).to_have_value("id")
    expect(control(tab, "Role of Contract")).to_have_value("feature")
    tab.go("Cluster")
    tab.choose("Method", "prototypes")
    tab.settled(method="kprototypes")
    assert tab.page.locator("#legend tr").count() > 1

import contextlib
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.reading.limits import MAX_BYTES
from tests.browser import pictures
from tests.browser.driver import PATIENCE_MS, Tab, dashboard

TABLE = "id;width;height;shop\n007;1,5;10;north\n008;;12;north\n009;9,5;50;south\n010;9;52;south\n"
MESSY = {
    "air_quality.csv": "9,357 rows, 15 columns",
    "co2_title_rows.csv": "9 columns",
    "german_credit.arff": "1,000 rows, 21 columns",
    "german_doctors_title_rows.csv": "60 rows",
    "heart_disease.tab": "303 rows, 14 columns",
    "iris_basket.basket": "150 rows, 5 columns",
    "mexico_budget_cp1252.csv": "8 columns",
    "several_sheets.xlsx": "32 rows, 11 columns",
    "web_of_science_utf16_tab.txt": "50 rows, 59 columns",
}


@pytest.fixture
def load(tab, tmp_path):
    """Opens the Data page on a text or a frame."""

    def upload(content, name="table.csv"):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text)
        tab.open("data")
        return tab.upload(tmp_path / name)["data"]

    return upload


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


def test_cells_are_pasted_from_the_clipboard(tab):
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.open("data")
    for cells, target in ("007\t1,5", "body"), ("008\t2,5", "#paste"):
        text = f"id\tx\r\n{cells}\r\n009\t4,25\r\n"
        tab.page.evaluate("text => navigator.clipboard.writeText(text)", text)
        with change(tab):
            tab.page.locator(target).press("Control+V")
        expect(first_row(tab)).to_have_text(cells.replace(",", ".").split())


def test_a_bad_file_leaves_the_data_in_place(tab, load, tmp_path):
    data, path = load("name,size\nx,1.5\ny,2.5\nz,9.5\n"), tmp_path / "bad.csv"
    for size, cause in (0, "is empty"), (MAX_BYTES + 1, "larger than"):
        with path.open("wb") as sparse:
            sparse.truncate(size)
        tab.page.locator("#file").set_input_files(path)
        expect(tab.page.get_by_role("alert")).to_contain_text(cause)
        assert tab.address() == {"data": data}
    assert sum(url.endswith("upload") for url in tab.requests) == 2
    tab.go("Cluster")
    assert sum(pictures.marker_sizes(tab)) == 3


def test_a_file_that_fails_on_a_guess_is_settled_in_place(tab, load, tmp_path):
    data, path = load(TABLE), tmp_path / "wide.csv"
    lines = [f"{n}.5|{n % 7}|a,c" for n in range(30)]
    path.write_bytes("\n".join(["x|y|note,s", *lines]).encode("utf-32"))
    tab.page.locator("#file").set_input_files(path)
    expect(tab.page.get_by_role("alert")).to_contain_text("wide.csv was not loaded")
    assert tab.address()["data"] == data
    enter(setting(tab, "encoding"), "utf-32")
    tab.page.locator("#data-name").get_by_text("wide.csv").wait_for()
    tab.settled()
    setting(tab, "separator").select_option(label="Other…")
    with change(tab):
        enter(setting(tab, "separator"), ",")
    expect(first_row(tab)).to_have_text(["0.5|0|a", "c"])
    button(tab, "First lines").click()
    expect(tab.page.locator("#picture li").first).to_have_text("x|y|note,s")


def test_doubtful_dates_are_settled_in_one_click(tab, tmp_path):
    (path := tmp_path / "log.csv").write_text("case,event,time\na,x,01/02/2024\na,y,02/01/2024\n")
    tab.open("data?data=penguins")
    tab.page.locator("#file").set_input_files(path)
    expect(tab.page.get_by_role("alert")).to_contain_text("date_order")
    tab.page.locator(".doubtful").get_by_role("button", name="Month first").click()
    tab.settled(kind="events")
    button(tab, "Prepared sequences").click()
    expect(first_row(tab)).to_have_text(["x → y"])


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


def test_a_sheet_is_chosen_and_an_image_shows_as_one(tab, tmp_path):
    with pd.ExcelWriter(book := tmp_path / "book.xlsx") as writer:
        pd.DataFrame({"a": [1.5, 2, 7], "b": [4, 4, 9]}).to_excel(
            writer, sheet_name="x", index=False
        )
        pd.DataFrame({"c": [8.5, 1, 3, 3]}).to_excel(writer, sheet_name="y", index=False)
    tab.open("data")
    tab.upload(book)
    with change(tab):
        control(tab, "Transform of a").select_option("log")
    with change(tab):
        setting(tab, "sheet").select_option("y")
    expect(first_row(tab)).to_have_text(["8.5"])

    Image.linear_gradient("L").resize((40, 30)).save(picture := tmp_path / "ramp.png")
    assert tab.upload(picture)["kind"] == "image"
    expect(tab.page.locator("#picture img")).to_have_js_property("naturalWidth", 40)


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


def test_messy_public_files_open_with_their_shapes(tab, shared):
    tab.open("data")
    for name, shape in MESSY.items():
        tab.upload(shared / "messy" / name)
        assert shape in tab.text("preview-title"), name
        if name == "air_quality.csv":
            with change(tab):
                button(tab, "Add -200").click()
            expect(column_row(tab, "CO(GT)").locator(".missing-count")).to_have_text("1,683")
        if name == "several_sheets.xlsx":
            with change(tab):
                setting(tab, "sheet").select_option("quakes")
            assert "1,000 rows, 5 columns" in tab.text("preview-title")


def test_a_file_loads_again_and_keeps_its_recipe_and_every_demo_opens(tab, load, tmp_path):
    data = load(TABLE, "again.csv")
    with change(tab):
        setting(tab, "scale").select_option("robust")
    tab.page.get_by_text("Other files and demos").click()
    for name, demo in DEMOS.items():
        tab.page.locator("#demos").get_by_text(demo.title, exact=True).click()
        tab.settled(data=name)
        assert demo.credit in tab.text("about")
    tab.page.locator("#recent").get_by_text("again.csv").click()
    tab.settled(scale="robust")
    with change(tab):
        tab.page.locator("#file").set_input_files(tmp_path / "again.csv")
    assert tab.painted()["data"] == data


def test_markup_in_names_and_cells_stays_text(tab, load):
    markup = "\"'><img src=x onerror=alert(1)><b>%{x}</b>"
    frame = pd.DataFrame(
        {markup: [1, 2, 8, 9.5], "a.b": [4, 3, 1, 0.5], "label": [markup, "x"] * 2}
    )
    load(frame, "<i>odd.csv")
    expect(first_row(tab)).to_have_text(["1", "4", markup])
    expect(tab.page.locator("#column-list tbody label").first).to_have_text(markup)
    with change(tab):
        control(tab, f"Type of {markup}").select_option("category")
    button(tab, "Undo").click()
    button(tab, "First lines").click()
    expect(tab.page.locator("#picture")).to_contain_text("<img src=x")
    assert tab.page.locator("img[src=x]").count() == 0
    tab.go("Cluster")
    expect(tab.page.locator("#main-graph .xtitle")).to_have_text(markup)
    tab.page.mouse.move(*pictures.screen_position(tab, 1, 4))
    expect(tab.page.locator("#tooltip")).to_contain_text(markup)
    tab.open(f"map?method=pca&data={tab.address()['data']}")
    assert markup in tab.text("legend")
    assert tab.page.locator("img[src=x]").count() == 0


def test_a_link_outlives_the_server_and_a_stopped_server_is_reported(browser, tmp_path):
    path = tmp_path / "given.csv"
    path.write_text(TABLE)
    with dashboard(tmp_path, path, "--ignore", "shop") as base:
        tab = Tab(browser, base)
        tab.open("cluster?k=2")
        assert "given.csv" in tab.text("data-name")
        picture = pictures.color_at(tab)
        link = tab.page.locator("#data-name a").get_attribute("href")
    tab.type("k", 3)
    expect(tab.page.get_by_role("alert")).to_contain_text("still running")
    assert pictures.color_at(tab) == picture

    path.unlink()
    with dashboard(tmp_path) as tab.base:
        tab.open(link.replace("data?", "cluster?k=2&"))
        assert pictures.color_at(tab) == picture
    tab.page.context.close()

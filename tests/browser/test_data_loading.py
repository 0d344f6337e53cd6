"""The Data page: files, pasted cells and demos come in, or are refused."""

import pandas as pd
from PIL import Image
from playwright.sync_api import expect

from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.reading.limits import MAX_BYTES
from tests.browser import pictures
from tests.browser.data_page import (
    TABLE,
    button,
    change,
    column_row,
    control,
    enter,
    first_row,
    setting,
)
from tests.browser.driver import Tab, dashboard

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


def test_files_load_and_change_where_the_browser_denies_its_storage(browser, base, tmp_path):
    tab = Tab(browser, base)
    tab.page.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })"
    )
    (tmp_path / "framed.csv").write_text(TABLE)
    tab.open("data")
    tab.upload(tmp_path / "framed.csv")
    with change(tab):
        setting(tab, "scale").select_option("robust")
    assert tab.page.locator("#recent a").all_text_contents() == ["framed.csv"]
    tab.check_record()
    tab.page.context.close()

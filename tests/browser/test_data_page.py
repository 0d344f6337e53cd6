import pandas as pd
from playwright.sync_api import expect

from clusterdeck.engine.demos import DEMOS
from tests.browser import pictures
from tests.browser.driver import Tab, dashboard

TABLE = "id;width;height;shop\n007;1,5;10;north\n008;;12;north\n009;9,5;50;south\n010;9;52;south\n"


def tick(tab, column, field):
    row = tab.page.locator("#column-list .ag-row", has_text=column)
    before = tab.painted()["data"]
    row.locator(f"[col-id={field}] input").click()
    return before


def wait_for_other_data(tab, before):
    tab.page.wait_for_selector(f"#main-view[data-painted]:not([data-painted*='{before}'])")
    return tab.settled()


def test_a_dropped_file_is_previewed_and_prepared(tab):
    tab.open("cluster")
    tab.page.evaluate(
        """text => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "sizes.csv"));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        TABLE,
    )
    cells = tab.page.locator(".data #rows .ag-row[row-index='0'] .ag-cell")
    expect(cells).to_have_text(["007", "1.5", "10", "north"])
    tab.settled()
    expect(tab.page.locator("#side-title")).to_contain_text("3 of 4")
    assert "median" in tab.text("notices")

    before = wait_for_other_data(tab, tick(tab, "shop", "columns"))["data"]
    expect(tab.page.locator("#side-title")).to_contain_text("2 of 4")
    tab.choose("Scaling", "None")
    assert wait_for_other_data(tab, before)["scale"] == "none"
    assert list(tab.address()) == ["data"]
    tab.page.get_by_text("Find clusters").click()
    tab.settled(method="kmeans")
    assert set(pictures.color_at(tab)) == {(1.5, 10), (9, 12), (9.5, 50), (9, 52)}
    tab.page.go_back()
    tab.settled(scale="none")


def test_a_bad_file_or_choice_leaves_the_data_in_place(tab, tmp_path):
    good, empty = tmp_path / "good.csv", tmp_path / "empty.csv"
    good.write_text("name,size\nx,1.5\ny,2.5\nz,9.5\n")
    empty.touch()
    tab.open("data")
    data = tab.upload(good)["data"]
    tab.page.locator("#file").set_input_files(empty)
    expect(tab.page.get_by_role("alert")).to_contain_text("is empty")
    assert tab.errors.pop().endswith("400 (BAD REQUEST)")
    tab.choose("Read as", "Event log")
    expect(tab.page.get_by_role("textbox", name="Case column")).to_be_visible()
    assert tab.address()["data"] == data
    tab.go("Cluster")
    assert sum(pictures.marker_sizes(tab)) == 3


def test_the_same_file_loads_again_and_every_demo_opens_with_its_credit(tab, tmp_path):
    path = tmp_path / "again.csv"
    path.write_text(TABLE)
    tab.open("data")
    data = tab.upload(path)["data"]
    for name, demo in DEMOS.items():
        tab.page.locator("#demos").get_by_text(demo.title, exact=True).click()
        tab.settled(data=name)
        assert demo.credit in tab.text("about")
    assert tab.upload(path)["data"] == data
    expect(tab.page.locator("#recent a")).to_have_text(["again.csv"])


def test_markup_in_names_and_cells_stays_text(tab, tmp_path):
    markup = "<img src=x onerror=alert(1)><b>%{x}</b>"
    path = tmp_path / "<i>odd.csv"
    pd.DataFrame(
        {markup: [1, 2, 8, 9.5], "a.b": [4, 3, 1, 0.5], "label": [markup, "x"] * 2}
    ).to_csv(path, index=False)
    tab.open("data")
    tab.upload(path)
    expect(tab.page.locator("#rows .ag-row[row-index='0'] .ag-cell")).to_have_text(
        ["1", "4", markup]
    )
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


def test_a_refused_tick_is_undone_and_a_preparation_is_kept(tab, tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text(TABLE)
    tab.open("data")
    tab.upload(path)
    before = tick(tab, "shop", "log")
    expect(tab.page.get_by_role("alert")).to_contain_text("shop")
    expect(tab.page.locator("#column-list [col-id=log] input:checked")).to_have_count(0)
    assert tab.address() == {"data": before}

    tab.choose("Scaling", "Robust")
    tab.settled(scale="robust")
    for option, kind in ("Baskets", "baskets"), ("Table", "table"):
        tab.choose("Read as", option)
        data = tab.settled(kind=kind, scale="robust")["data"]
    tab.page.locator("#demos").get_by_text("Blobs").click()
    tab.settled(data="blobs")
    tab.page.locator("#recent").get_by_text("kept.csv").click()
    tab.settled(data=data, scale="robust")

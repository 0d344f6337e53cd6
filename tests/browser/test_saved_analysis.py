import pandas as pd

import clusterdeck as cd
from tests.browser.accessibility import serious_faults
from tests.browser.driver import Tab, dashboard
from tests.engine.analyses import people

NAME = '<b>Big</b> & "loyal"'


def downloaded(tab, label, folder):
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name=label, exact=True).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def drop(tab, path, element, text):
    tab.page.locator("#file").set_input_files(path)
    tab.page.locator(f"#{element}").get_by_text(text).first.wait_for()


def follow(tab, name, page):
    tab.page.locator("aside").get_by_role("link", name=name).click()
    tab.page.locator(f".page.{page}").wait_for()
    return tab.settled()


def test_an_analysis_is_saved_reopens_after_a_restart_and_labels_a_file(browser, base, tmp_path):
    people(300).to_csv(first := tmp_path / "first.csv", index=False)
    with dashboard(tmp_path / "home") as address:
        tab = Tab(browser, address)
        tab.open("data")
        data = tab.upload(first)["data"]
        tab.open(f"rules?data={data}&minsup=0.2")
        tab.page.locator(".ag-row").first.click()
        tab.page.get_by_role("button", name="☆ Star").click()
        tab.page.get_by_role("button", name="★ Unstar").wait_for()
        tab.go("Cluster")
        tab.type("k", 4)
        tab.settled(k=4)
        tab.go("Segments")
        tab.page.get_by_label("Name of the group").fill(NAME)
        tab.page.keyboard.press("Enter")
        follow(tab, "Save analysis", "analysis")
        assert NAME in tab.text("labelled")
        assert "It includes no rows" in tab.text("holdings")
        assert not serious_faults(tab.page)
        bare = downloaded(tab, "Download analysis", tmp_path)
        whole = downloaded(tab, "Download with all rows", tmp_path)
        tab.check_record()
        tab.page.context.close()
    assert [each.method for each in cd.open_analysis(whole).replay().results] == ["kmeans", "rules"]

    with dashboard(tmp_path / "home") as address:
        tab = Tab(browser, address)
        tab.open("data")
        follow(tab, "4 groups", "analysis")
        assert follow(tab, "Segments", "segments")["k"] == "4"
        assert tab.page.get_by_label("Name of the group").input_value() == NAME
        assert tab.go("Rules")["minsup"] == "0.2"
        tab.page.get_by_role("button", name="★ Unstar").wait_for()
        tab.check_record()
        tab.page.context.close()

    # Somebody else, who has never had the data.
    tab = Tab(browser, base)
    tab.open("cluster")
    drop(tab, bare, "holdings", "not stored here")
    new = people(50, seed=1)
    new.loc[:2, "age"] = 70
    named = new.assign(customer_id=[f"C{row}" for row in new.index])
    named.to_csv(path := tmp_path / "next month.csv", sep=";", index=False)
    drop(tab, path, "headline", "50 rows labelled, of which 3 fit no group")
    assert "Nearest group\tcustomer_id\tage" in tab.text("labelled")
    rows = pd.read_csv(downloaded(tab, "Download labelled rows", tmp_path))
    assert (rows["cluster"] == cd.open_analysis(bare).assign(new).labels).all()
    assert NAME in set(rows["cluster_name"])

    new.drop(columns="age").to_csv(path, index=False)
    drop(tab, path, "alert", "lack age")
    (cut := tmp_path / "cut.cdeck").write_bytes(bare.read_bytes()[:500])
    drop(tab, cut, "alert", "cut.cdeck is damaged")
    drop(tab, whole, "holdings", "Segments")
    follow(tab, "Segments", "segments")
    assert tab.page.get_by_label("Name of the group").input_value() == NAME
    tab.check_record()
    tab.page.context.close()

"""The Segments page, and what the pages do with a selection."""

import pandas as pd
from playwright.sync_api import expect

import clusterdeck as cd
from tests.browser.driver import PATIENCE_MS
from tests.browser.test_cluster_tools import blob_file, downloaded, lasso, press

HOSTILE = "<img src=x onerror=alert(1)> & 'co'"


def labelled_rows(tab):
    return pd.read_csv(downloaded(tab, tab.page.locator("#download").click))


def test_a_query_is_copied_also_where_a_click_gives_no_focus(tab):
    """As in Safari."""
    tab.page.context.grant_permissions(["clipboard-read"])
    tab.open("segments?data=penguins&method=kmeans&k=3")
    query = tab.page.locator("#segment .sql")
    query.locator("summary").click()
    query.locator("button").evaluate("button => (document.activeElement.blur(), button.click())")
    copied = tab.page.evaluate("navigator.clipboard.readText()")
    assert copied == query.locator("pre").inner_text()
    assert "SELECT" in copied


def test_names_and_merges_stay_with_their_clustering(tab):
    tab.open("segments?data=penguins&method=kmeans&k=4")
    groups, name = tab.page.locator("#groups button"), tab.page.get_by_label("Name of the group")
    proposed = groups.all_inner_texts()
    name.fill(HOSTILE)
    tab.page.get_by_label("Note", exact=True).fill("Call them")
    tab.page.get_by_label("Merge with another group").select_option("2")
    expect(groups).to_have_count(3)
    expect(groups.first).to_contain_text(HOSTILE)
    tab.settled()
    rows = labelled_rows(tab)
    assert sorted(set(rows["cluster"])) == [0, 1, 3]
    assert set(rows["cluster_name"][rows["cluster"] == 0]) == {HOSTILE}

    tab.step("k")
    expect(groups).to_have_count(5)
    assert HOSTILE not in tab.text("groups")
    assert "come back with its settings" in tab.text("notices")
    tab.step("k", "ArrowLeft")
    tab.page.reload()
    tab.settled()
    expect(name).to_have_value(HOSTILE)
    expect(tab.page.get_by_label("Note", exact=True)).to_have_value("Call them")

    press(tab, "Unmerge 0, 2")
    expect(groups).to_have_count(4)
    groups.nth(1).click()
    expect(name).not_to_have_value(HOSTILE)
    name.fill(HOSTILE)
    name.press("Enter")
    expect(tab.page.locator("#segment-actions")).to_contain_text("Two groups would be called")
    expect(name).not_to_have_value(HOSTILE)
    assert groups.all_inner_texts()[2:] == proposed[2:]


def test_every_picture_shows_the_groups_of_the_engine(tab, tmp_path):
    path = blob_file(tmp_path, 200)
    data = cd.load(path)
    found = data.segments(data.run("kmeans", k=4))
    tab.open("data")
    tab.upload(path)
    tab.open(f"segments?data={tab.address()['data']}&k=4")
    assert found.rule(0).lines[0] in tab.text("segment-rule")
    heat = tab.figure()["data"][0]
    assert heat["text"][0][:4] in [[found.typical(n, at, None) for n in range(4)] for at in (0, 1)]

    expect(tab.page.locator("#verdict-line")).to_contain_text("Strong", timeout=PATIENCE_MS)
    tab.page.locator("#segment-profile button").first.click()
    expect(tab.page.locator("#main-graph .ytick")).to_have_count(5)
    plot, text = tab.page.get_by_label("Plot", exact=True), tab.page.locator("#main-text")
    plot.select_option("parallel")
    expect(tab.page.locator("#main-graph .xtick")).to_have_count(3)
    plot.select_option("rules")
    expect(text).to_contain_text(found.rule(3).lines[0])
    plot.select_option("outcomes")
    expect(text).to_contain_text("label")
    plot.select_option("rows")
    expect(text.locator("tbody th").first).to_have_text(str(found.examples(0).typical[0] + 1))


def test_lassoed_rows_are_explained_and_clustered_on_their_own(tab, tmp_path):
    tab.open("data")
    tab.upload(blob_file(tmp_path, 400))
    tab.go("Cluster")
    whole = tab.address()["data"]
    press(tab, "Select with a lasso")
    lasso(tab, (0, 0), (10, 0))
    tab.page.get_by_role("link", name="What sets them apart?").click()
    expect(tab.page.locator("#segment-name")).to_contain_text("The selection: 200 rows")
    expect(tab.page.locator("#segment-rule .rule")).to_have_text("y < 5")

    press(tab, "Cluster just them")
    expect(tab.page.locator(".page.cluster #selection")).to_contain_text("Only 200 rows")
    tab.settled()
    assert labelled_rows(tab)["y"].lt(5).value_counts().to_dict() == {True: 200}
    press(tab, "Back to all")
    expect(tab.page.locator("#data-name")).to_contain_text("400 rows")
    tab.settled()
    assert tab.address()["data"] == whole

    tab.go("Segments")
    tab.page.locator("#group-0").click()
    press(tab, "Select them")
    size = tab.page.locator("#group-0 span").nth(2).inner_text()
    expect(tab.page.locator("#segment-name")).to_contain_text(f"The selection: {size} rows")
    tab.go("Map")
    assert f"{size} rows selected" in tab.page.locator(".panel").inner_text()

import io
import re
import sqlite3
import xml.etree.ElementTree as ET
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

import clusterdeck as cd
from clusterdeck.components import palette
from tests.browser.accessibility import serious_faults
from tests.browser.driver import PATIENCE_MS, Tab

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")

SVG = "{http://www.w3.org/2000/svg}"


def exported(tab, name, folder):
    """The file that a button of the Export menu gives."""
    if not tab.page.locator("#export").is_visible():
        tab.page.get_by_role("button", name="Export", exact=True).click()
    with tab.page.expect_download(timeout=PATIENCE_MS) as download:
        tab.page.locator("#export").get_by_role("button", name=re.compile(name)).first.click()
    tab.page.keyboard.press("Escape")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def from_disk(browser, path):
    report = Tab(browser, path.as_uri())
    report.page.goto(path.as_uri())
    assert report.requests == [path.as_uri()]
    report.check_record()
    for fold in report.page.locator("summary").all():
        fold.click()
    return report.page


def pixels_of(color, path):
    image = np.asarray(Image.open(path).convert("RGB"), int)
    hue = 255 - np.array(ImageColor.getrgb(color))
    ink = 255 - image.reshape(-1, 3)
    ink = ink[ink.max(axis=1) > 100]
    cosines = ink @ hue / np.linalg.norm(ink, axis=1) / np.linalg.norm(hue)
    return int((cosines > 0.999).sum())


@pytest.fixture(params=["telco", "made up"])
def customers(request, tmp_path):
    if request.param == "telco":
        return request.getfixturevalue("shared") / "tables" / "telco_churn.csv"
    frame = cd.load_demo("subscribers").run("pca").to_frame().iloc[:400, :7]
    frame.to_csv(path := tmp_path / "subscribers.csv", index=False)
    return path


def test_from_a_file_to_its_rows_script_and_report(tab, browser, customers, tmp_path, monkeypatch):
    tab.open("data")
    tab.upload(customers)
    tab.go("Cluster")
    tab.type("k", 3)
    tab.settled(k=3)
    tab.go("Rules")
    tab.go("Segments")
    box = tab.page.locator("#segment-name input")
    box.fill("Worth a call")
    # The click comes before the new name has been painted.
    tab.page.get_by_role("button", name="Hand over").click()
    assert not serious_faults(tab.page, "#export")
    page = from_disk(browser, exported(tab, "Report as HTML", tmp_path))
    rows = pd.read_parquet(exported(tab, "Rows as Parquet", tmp_path))
    script = exported(tab, "as Python", tmp_path).read_text()

    data, source = cd.load(customers), pd.read_csv(customers)
    labels = data.run("kmeans", k=3).labels.tolist()
    monkeypatch.chdir(customers.parent)
    exec(script, made := {})
    assert made["labels"].tolist() == rows["cluster"].tolist() == labels
    assert made["segments"].names[0] == rows["cluster_name"][labels.index(0)] == "Worth a call"
    assert rows.iloc[:, 0].tolist() == source.iloc[:, 0].tolist()
    text = page.inner_text("main")
    for fact in data.verdict("kmeans", k=3).title, "Worth a call", "SELECT", "What goes together":
        assert fact in text
    assert page.get_by_role("img", name="Map of the groups").is_visible()
    content = page.content()
    assert not [name for name in source.iloc[:, 0] if name in content]
    assert not serious_faults(page)
    # As wide as A4 between its margins.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
    page.context.close()


@pytest.mark.parametrize("markers", ["joined", "raster"])
def test_a_map_keeps_its_points_and_gets_a_legend(tab, markers, large_file, tmp_path):
    if markers == "raster":
        tab.open("data")
        tab.upload(large_file)
    tab.open(f"cluster?k=4&data={tab.address()['data'] if markers == 'raster' else 'blobs'}")
    png = exported(tab, "4 clusters as PNG", tmp_path)
    # A swatch and a centre's ring have about a thousand.
    assert min(pixels_of(color, png) for color in palette.GROUPS[:4]) > 4_000
    assert pixels_of(palette.GROUPS[5], png) < 200
    svg = ET.parse(exported(tab, "4 clusters as SVG", tmp_path))
    texts = [each.text for each in svg.iter(f"{SVG}text")]
    sizes = tab.page.locator("#legend td:nth-child(3)").all_inner_texts()
    assert {f"{number} ({size})" for number, size in enumerate(sizes)} < set(texts)


def test_patterns_go_to_excel_and_a_sankey_to_svg(tab, browser, tmp_path):
    tab.open("journeys?minsup=0.02")
    listed = pd.read_excel(exported(tab, "Table as Excel", tmp_path), engine="calamine")
    found = cd.load_demo("retail-journeys").run("sequences", minsup=0.02).to_frame()
    assert sorted(listed["count"]) == sorted(found["count"])
    page = from_disk(browser, exported(tab, "as SVG", tmp_path))
    assert page.locator(".sankey-link").count() > 10
    assert page.evaluate("""() => {
        const frame = document.documentElement.getBoundingClientRect();
        const texts = [...document.querySelectorAll("text")];
        return texts.map(text => text.getBoundingClientRect()).every(box => !box.width ||
            box.left >= 0 && box.top >= 0 && box.right < frame.right && box.bottom < frame.bottom);
    }""")
    page.context.close()


COLUMN = '</script><img src=x onerror="window.hit=1">"); import os #\'; DROP TABLE t; --'
CELLS = ['=HYPERLINK("x","\'),(1")', '<r><svg onload=window.hit=1>{{7*7}}%{x}"""\\</r>']


def test_hostile_text_stays_text_everywhere(tab, browser, tmp_path, monkeypatch):
    frame = pd.DataFrame({COLUMN: np.repeat(CELLS, [30, 20]), "@SUM(1)": np.arange(50) % 5 / 2})
    name = "..a\"; b=<i>'\\.csv"
    frame.to_csv(path := tmp_path / name, index=False)
    (folder := tmp_path / "out").mkdir()
    tab.open("data")
    tab.upload(path)
    data = tab.address()["data"]
    tab.open(f'data?data={data}&edit=[{{"set":{{"ignore":["@SUM(1)"]}}}}]')
    tab.open(f"segments?data={tab.address()['data']}&method=kmeans&k=2")
    assert COLUMN in tab.text("segment-rule")
    assert tab.page.evaluate("window.hit") is None
    wanted = "Report as", "as Python", "Rows as Excel", "Rows as CSV", "as SVG"
    report, script, workbook, plain, figure = files = [exported(tab, w, folder) for w in wanted]
    assert all(re.fullmatch(r"[a-z][a-z0-9-]*\.[a-z]+", each.name) for each in files)

    page = from_disk(browser, report)
    assert COLUMN in page.inner_text("main")
    assert page.locator("script, img, i, r, [onload]").count() == 0
    database = sqlite3.connect(":memory:")
    query = page.locator("pre").first.inner_text()
    frame.to_sql(re.search(r'FROM "((?:[^"]|"")*)"', query)[1].replace('""', '"'), database)
    assert [row[1] for row in database.execute(query)] == [CELLS[0]] * 30
    page.context.close()

    monkeypatch.chdir(tmp_path)
    exec(script.read_text(), made := {})
    assert made["labels"].tolist() == [0] * 30 + [1] * 20
    assert "os" not in made
    assert pd.read_excel(workbook, engine="calamine")[COLUMN].equals(frame[COLUMN])
    assert b"<f>" not in zipfile.ZipFile(workbook).read("xl/worksheets/sheet1.xml")
    cells = pd.read_csv(io.StringIO(plain.read_text()), header=None, dtype=str).stack()
    assert not cells.str.match("[=@]").any()
    assert not [
        each for each in ET.parse(figure).iter() if {"onload", "onerror"} & set(each.attrib)
    ]


def test_a_refusal_is_shown_in_the_menu_and_show_follows_the_browser(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    frame = pd.DataFrame({"x": np.arange(40) ** 2, "essay": "a" * 40_000}, np.arange(40)[::-1] + 7)
    with cd.show(frame, columns=["x"]) as view:
        tab = Tab(browser, view.url)
        tab.open("")
        tab.type("k", 5)
        tab.settled(k=5)
        assert view.result.params["k"] == 5
        assert view.result.to_frame().index.equals(frame.index)
        tab.page.get_by_role("button", name="Export", exact=True).click()
        tab.page.get_by_role("button", name="Labelled rows as Excel").click()
        tab.page.locator("#export").get_by_text("32,767 characters").wait_for()
        tab.page.context.close()


def test_the_export_menu_does_not_outlast_its_data(tab, tmp_path):
    (path := tmp_path / "other.csv").write_text("x,y\n1,2\n3,5\n4,4\n")
    tab.open("data?data=penguins")
    tab.page.get_by_role("button", name="Export", exact=True).click()
    assert tab.page.locator("#export").is_visible()
    tab.upload(path)
    assert tab.page.locator("#export").is_hidden()

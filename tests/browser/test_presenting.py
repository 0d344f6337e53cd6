"""A shared server as a class meets it: over plain http, by name, under a path, on the wall."""

from urllib.parse import unquote

import numpy as np
import pytest
import segno
from playwright.sync_api import expect

import clusterdeck as cd
from clusterdeck.pages.catalog import IN_HEADER
from tests.browser.accessibility import faults_in_light_and_dark, serious_faults
from tests.browser.driver import PATIENCE_MS, WINDOW, Tab, dashboard

PUBLIC, TOKEN = "http://class.test/lab/deck/", "open-sesame-42"
# The parts of the page that lie under the QR code, or under the note that stands in for it.
COVERED = """() => {
    const code = document.getElementById("joining").getBoundingClientRect();
    return [...document.querySelectorAll(".page > *")].filter((part) => {
        const { left, right, top, bottom } = part.getBoundingClientRect();
        return left < code.right && right > code.left && top < code.bottom && bottom > code.top;
    }).map((part) => part.className);
}"""

IS_ON_TOP = """(control) => {
    const { x, y, width, height } = control.getBoundingClientRect();
    return control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest.fixture(scope="module")
def visit(browser, tmp_path_factory):
    """Opens a new browser. The server is its proxy, so no name is ever looked up."""
    home, tabs = tmp_path_factory.mktemp("shared"), []
    with dashboard(home, "--public-url", PUBLIC, "--token", TOKEN) as address:

        def opened():
            tabs.append(Tab(browser, PUBLIC, proxy={"server": address.removesuffix("/lab/deck/")}))
            return tabs[-1]

        yield opened
        for tab in tabs:
            tab.page.context.close()


def test_a_student_follows_the_code_of_the_presenters_view(visit, tmp_path):
    teacher, student = visit(), visit()
    page = teacher.page
    page.goto(f"{PUBLIC}cluster?k=4&present=1")
    assert not faults_in_light_and_dark(page)
    teacher.errors.clear()  # The browser logs the status 401.
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    teacher.settled(k=4)
    assert "token" not in page.url
    assert page.evaluate("[isSecureContext, document.cookie]") == [False, ""]

    teacher.step("k")
    link = page.locator("#joining a")
    page.wait_for_function("() => presenter.coded === location.href && !presenter.timer")
    join = link.get_attribute("href")
    code = segno.make_qr(join, error="L").svg_data_uri(light="#fff", omitsize=True)
    assert unquote(page.get_by_alt_text("QR code").get_attribute("src")) == unquote(code)
    assert not serious_faults(page, "#top, #joining")
    assert page.evaluate(COVERED) == []
    student.page.goto(join)
    student.settled(k=5)
    assert not student.address().keys() & {"token", "present"}

    student.page.get_by_role("button", name="Copy link").click()
    expect(student.page.locator("#copied p")).to_contain_text("Copied.")
    expect(student.page.locator("#copied input")).to_have_value(join.partition("&token")[0])
    (tmp_path / "own.csv").write_text("x,y\n" + "".join(f"{n}.5,{n % 4}.5\n" for n in range(20)))
    student.page.locator("#file").set_input_files(tmp_path / "own.csv")
    expect(student.page.locator("#data-name")).to_contain_text("own.csv")
    student.check_record()
    teacher.check_record()

    student.settled()
    student.page.context.clear_cookies()
    student.page.evaluate("gate.redraw()")
    expect(student.page.locator("#alert")).to_contain_text("Reload the page to join again")
    student.page.locator("#top").get_by_role("link", name="Map").click()
    expect(student.page.get_by_label("Token")).to_be_visible()


def test_the_drawing_tools_and_sliders_are_in_sight_above_the_code(visit):
    tab = visit()
    tab.open(f"learn?lesson=scaling&present=1&token={TOKEN}")
    expect(tab.page.get_by_alt_text("QR code")).to_be_visible()
    for control in tab.page.get_by_role("button", name="Draw"), tab.slider("noise"):
        assert control.evaluate(IS_ON_TOP)


def test_every_page_is_presented_large_and_fits(tab):
    tab.open("cluster")
    page, tick = tab.page, tab.page.locator("#main-graph .xtick text").first
    small = tick.bounding_box()["height"]
    page.get_by_role("button", name="Present").click()
    expect(page.locator("#joining")).to_contain_text("clusterdeck --share")
    tab.settled()
    assert tick.bounding_box()["height"] > 1.25 * small
    for name in IN_HEADER:
        page.locator(f"#top nav [data-page={name}]").click()
        expect(page.locator(f".page.{name}")).to_be_visible()
        assert tab.address()["present"] == "1"
        extent = page.evaluate(
            """() => [document.documentElement, document.getElementById("top")]
                .flatMap((each) => [each.scrollWidth - each.clientWidth, each.scrollHeight])"""
        )
        assert extent[:3] == [0, WINDOW["height"], 0], name
        assert page.evaluate(COVERED) == [], name
    page.get_by_role("button", name="Present").click()
    assert "present" not in tab.address()


def test_only_a_notebooks_dashboard_may_be_framed_and_no_site_can_read_it(browser, base):
    with cd.show(np.eye(6)) as view, browser.new_context() as context:
        page = context.new_page()
        # By this name it is another site, and this page has no policy of its own.
        notebook = view.url.replace("127.0.0.1", "localhost") + "notebook"
        frames = f'<iframe src="{view.url}" width=1200 height=700></iframe><iframe src="{base}">'
        context.grant_permissions(["local-network-access"])
        page.route(notebook, lambda route: route.fulfill(body=frames, content_type="text/html"))
        with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
            page.goto(notebook)
        expect(page.frame_locator("iframe").first.locator("[data-painted]")).to_be_attached()
        reading = "url => fetch(url).then(() => 'read', () => 'refused')"
        assert page.evaluate(reading, f"{view.url}api/cluster/download") == "refused"


def test_the_verdict_the_sizes_and_the_maps_buttons_are_presented_whole(tab):
    tab.open("cluster?data=wholesale&method=kmeans&k=5&present=1")
    tab.page.locator("#verdict-line a").wait_for(timeout=PATIENCE_MS)
    cut = tab.page.locator("#verdict-line, #legend").evaluate_all(
        """boxes => boxes.filter((box) =>
            box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight
        ).map((box) => box.id)"""
    )
    assert cut == []
    tab.open("map?data=wholesale&method=tsne&present=1")
    expect(tab.page.locator("#joining")).to_contain_text("clusterdeck --share")
    button = tab.page.get_by_text("Cluster on it").bounding_box()
    panel = tab.page.locator(".panel").bounding_box()
    assert button["y"] + button["height"] <= panel["y"] + panel["height"]

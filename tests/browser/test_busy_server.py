import pytest
from playwright.sync_api import expect

from clusterdeck.web.drawings.tabs import QUEUED

DRAW = "**/api/cluster/draw"
LOST = {"state": "lost", "text": "", "share": None, "parts": []}


@pytest.mark.parametrize("status", [401, 413, 429, 503])
def test_a_refusal_is_shown_in_the_servers_words_over_the_last_picture(tab, status):
    tab.open("cluster?k=3")
    before, said = tab.figure()["data"], f"Refused with <b>{status}</b>."
    tab.page.route(DRAW, lambda route: route.fulfill(status=status, json={"error": said}), times=1)
    tab.slider("k").press("ArrowRight")
    expect(tab.page.locator("#alert")).to_have_text(said)
    assert (tab.painted()["k"], tab.figure()["data"]) == ("3", before)
    tab.errors = [error for error in tab.errors if str(status) not in error]
    tab.page.get_by_role("button", name="Try again").click()
    tab.settled(k=4)
    expect(tab.page.locator("#alert")).to_be_empty()


def test_a_queued_drawing_says_so_and_is_asked_for_again_if_the_server_has_dropped_it(tab):
    tab.open("cluster?k=3")
    news = {"state": "working", "text": QUEUED, "share": None, "parts": []}
    tab.page.route("**/api/collect", lambda route: route.fulfill(json=news))
    tab.page.route(DRAW, lambda route: route.fulfill(json=news), times=1)
    tab.slider("k").press("ArrowRight")
    expect(tab.page.get_by_text(QUEUED)).to_be_visible()
    assert tab.painted()["k"] == "3"
    tab.page.unroute("**/api/collect")
    tab.settled(k=4)


def test_a_drawing_that_is_lost_after_its_picture_is_asked_for_again(tab):
    tab.open("cluster?k=3")
    with tab.page.expect_request(DRAW):
        # The page may still be collecting, and then takes this answer at once.
        tab.page.route("**/api/collect", lambda route: route.fulfill(json=LOST), times=1)
        tab.page.evaluate("strips.filling = null, strips.collect()")
    tab.settled(k=3)

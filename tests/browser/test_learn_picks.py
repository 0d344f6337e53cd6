import pytest

from tests.browser.test_learn import pixel


def places(tab, name):
    traces = [trace for trace in tab.figure()["data"] if trace["name"] == name]
    return [place for trace in traces for place in zip(trace["x"], trace["y"], strict=True)]


@pytest.mark.parametrize("step", [3, "end"])
def test_a_click_near_a_point_picks_it_in_the_data_and_on_the_map(tab, step):
    tab.open(f"learn?lesson=tsne&step={step}")
    place = min(places(tab, "points"))
    assert places(tab, "picked") != [place]
    across, down = pixel(tab, *place)
    tab.page.mouse.click(across - 2, down)
    tab.page.wait_for_function("() => address.query.pick && !address.query.clicks")
    tab.settled()
    assert places(tab, "picked") == [pytest.approx(place, abs=1e-3)]


def test_a_pruned_set_says_why_from_the_keyboard(tab):
    tab.open("learn?lesson=apriori&step=end")
    tab.page.get_by_role("button", name="BCD", exact=True).press("Enter")
    tab.page.get_by_text("its part CD is in only 1").wait_for()
    assert tab.page.evaluate("document.activeElement.value") == "BCD"

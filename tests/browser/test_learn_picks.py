from tests.browser.test_learn import pixel


def test_a_click_near_a_point_moves_the_bell_there(tab):
    tab.open("learn?lesson=tsne&step=3")
    before, targets = tab.text("caption"), tab.figure()["data"][-1]
    point = targets["x"].index(max(targets["x"]))
    place = targets["x"][point], targets["y"][point]
    across, down = pixel(tab, *place)
    tab.page.mouse.click(across + 8, down, delay=100)
    tab.page.wait_for_function("point => address.query.pick === point", arg=str(point))
    tab.settled(step=3)
    marked = tab.figure()["data"][-2]
    assert (*marked["x"], *marked["y"]) == place
    assert tab.text("caption") != before


def test_a_pruned_set_says_why_from_the_keyboard(tab):
    tab.open("learn?lesson=apriori&step=end")
    tab.page.get_by_role("button", name="BCD", exact=True).press("Enter")
    tab.page.get_by_text("its part CD is in only 1").wait_for()
    assert tab.page.evaluate("document.activeElement.value") == "BCD"

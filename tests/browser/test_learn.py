import pytest
from playwright.sync_api import expect

from clusterdeck.pages.learn.contents import NAMES
from tests.browser.driver import Tab

# In the page, since a round trip to the test for each step would take as long as the step.
STEP_THROUGH = """async () => {
    const seen = [];
    for (;;) {
        await until(() => !gate.busy, 180);
        const { state, painted } = document.getElementById("main-view").dataset;
        const boxes = ["html", ".panel"].map((name) => document.querySelector(name));
        seen.push({
            state,
            step: Number(new URLSearchParams(painted).get("step")),
            caption: document.getElementById("caption").textContent,
            scrolls: boxes.some((box) => box.scrollHeight > box.clientHeight),
        });
        const button = document.getElementById("forward");
        if (state !== "done" || button.ariaDisabled === "true") return seen;
        button.click();
    }
}"""


def press(tab, name):
    tab.page.get_by_role("button", name=name, exact=True).click()


def pixel(tab, x, y):
    area, layout = tab.plot_area(), tab.figure()["layout"]
    (left, right), (bottom, top) = layout["xaxis"]["range"], layout["yaxis"]["range"]
    across, down = (x - left) / (right - left), (top - y) / (top - bottom)
    return area["x"] + across * area["width"], area["y"] + down * area["height"]


def centers(tab):
    marks = tab.figure()["data"][-1]
    return [value for place in zip(marks["x"], marks["y"], strict=True) for value in place]


def test_every_lesson_is_stepped_through_on_one_screen(tab):
    tab.open("learn")
    for name in NAMES:
        steps = int(tab.settled(lesson=name, step=0)["steps"])
        seen = tab.page.evaluate(STEP_THROUGH)
        assert [(each["state"], each["step"]) for each in seen] == [
            ("done", step) for step in range(steps)
        ], name
        assert len({each["caption"] for each in seen}) == steps, name
        assert not any(each["scrolls"] for each in seen), name
        press(tab, "Next lesson")


def test_placing_centres_the_keys_play_and_reset(tab):
    tab.open("learn?k=2")
    for place in (1, 1), (2, 8):
        tab.page.mouse.click(*pixel(tab, *place))
    tab.settled()
    assert centers(tab) == pytest.approx([1, 1, 2, 8], abs=0.03)
    for key, step in ("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1):
        tab.page.keyboard.press(key)
        tab.settled(step=step)
    tab.page.keyboard.press("End")
    last, ended = int(tab.settled()["steps"]) - 1, centers(tab)
    tab.page.reload()
    tab.settled(step=last, k=2)
    assert centers(tab) == ended

    press(tab, "Play")
    tab.settled(step=1)
    press(tab, "Pause")
    paused = tab.settled()
    tab.page.wait_for_timeout(1400)
    assert tab.painted() == paused
    tab.page.evaluate("step => gate.set({ step })", last - 1)
    tab.page.keyboard.press("p")
    tab.settled(step=last)
    expect(tab.page.locator("#play")).to_have_text("Play")

    # A slider keeps its own keys, and the last step stays the last.
    assert tab.step("k") == 3
    assert "has finished" in tab.text("caption")
    press(tab, "Reset")
    tab.settled(step=0)
    assert tab.address() == {"k": "3"}


def test_the_keyboard_places_a_centre_and_draws_a_point(tab):
    tab.open("learn?size=20")
    mark = tab.page.get_by_role("button", name="Arrow keys move this mark")
    for key in "Shift+ArrowLeft", "ArrowUp", "Enter":
        mark.press(key)
    tab.settled(step=0)
    box = mark.bounding_box()
    middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    assert pixel(tab, *centers(tab)[:2]) == pytest.approx(middle, abs=2)
    assert centers(tab)[0] < 5
    press(tab, "Clear")
    tab.settled(points=0)
    mark.press("Enter")
    tab.settled(points=1)
    for points in 0, 20:
        press(tab, "Undo")
        tab.settled(points=points)


def test_a_drawing_goes_to_the_next_lesson_into_a_link_and_to_the_cluster_page(tab):
    tab.open("learn")
    press(tab, "Clear")
    tab.settled(points=0)
    assert "Draw some more" in tab.text("caption")
    tab.page.mouse.click(*pixel(tab, 6, 8))
    tab.settled(points=1)
    for y in 2, 4, 6:
        tab.page.mouse.move(*pixel(tab, 2, y))
        tab.page.mouse.down()
        tab.page.mouse.move(*pixel(tab, 6, y), steps=3)
        tab.page.mouse.up()
    sprayed = int(tab.settled()["points"])
    press(tab, "Undo")
    count = int(tab.settled()["points"])
    assert count == pytest.approx(sprayed * 2 / 3, abs=2)
    assert count > 40
    press(tab, "Clear")
    tab.settled(points=0)
    press(tab, "Undo")
    tab.settled(points=count)

    press(tab, "Next lesson")
    tab.settled(lesson=NAMES[1], points=count)
    tab.page.reload()
    tab.settled(lesson=NAMES[1], points=count)
    press(tab, "Open these points on the Cluster page")
    tab.settled(method="kmeans", k=3)
    assert tab.text("data-name").split() == ["points.csv", str(count), "rows"]
    tab.page.go_back()
    tab.settled(lesson=NAMES[1], points=count)
    tab.choose("Points", "Rings")
    tab.settled(shape="rings", points=180)


def test_a_finger_places_centres_and_draws_on_a_phone(browser, base):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    tab = Tab(browser, base, **phone)
    tab.open("learn?size=20")
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 390
    tab.page.touchscreen.tap(*pixel(tab, 1, 8))
    tab.settled()
    assert centers(tab)[:2] == pytest.approx([1, 8], abs=0.1)
    tab.page.evaluate("gate.set({ tool: 'draw' })")
    tab.settled()
    finger = tab.page.context.new_cdp_session(tab.page)
    for kind, places in ("Start", [(6, 1)]), ("Move", [(6, 4)]), ("Move", [(6, 8)]), ("End", []):
        touches = [dict(zip("xy", pixel(tab, *place), strict=True)) for place in places]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches})
    assert int(tab.settled()["points"]) > 35
    tab.page.context.close()
    tab.check_record()


def test_the_link_opens_the_same_view_on_a_new_file_and_then_on_the_open_one(tab, tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("a,b\n" + "".join(f"{row % 7}.5,{row * row % 11}\n" for row in range(40)))
    link = tab.page.get_by_role("link", name="Try it on your own data")
    tab.open("learn?k=5")
    link.click()
    tab.settled(kind="table")
    assert "Load a table" in tab.text("task")
    tab.page.locator("#file").set_input_files(file)
    tab.settled(method="kmeans", k=5)
    assert "mine.csv" in tab.text("data-name")

    assert tab.go("Learn")["k"] == "5"
    tab.page.get_by_label("Lesson", exact=True).select_option("scaling")
    tab.settled(lesson="scaling")
    link.click()
    tab.settled(method="kmeans", k=3, pin_scale="none")
    assert "mine.csv" in tab.text("data-name")


def test_a_demo_stands_in_for_a_file(tab):
    tab.open("learn?lesson=apriori")
    tab.page.get_by_role("link", name="Try it on your own data").click()
    tab.page.get_by_role("link", name="Retail baskets").click()
    tab.settled(method="itemsets")
    assert tab.address()["data"] == "retail-baskets"


def test_reset_leads_out_of_a_damaged_link_and_spares_the_drawing_if_it_can(tab):
    tab.page.goto(tab.base + "learn?lesson=scaling&drawn=1_x&k=0")
    for problem in "k must be", "points in this link are damaged":
        expect(tab.page.locator("#alert")).to_contain_text(problem)
        press(tab, "Reset")
    tab.settled(lesson="scaling", k=3, shape="blobs")


def test_the_clicker_steps_after_a_drag_and_a_slider_reached_by_tab_keeps_its_keys(tab):
    tab.open("learn?lesson=local_optima&step=1&present=1")
    page, thumb = tab.page, tab.page.locator("#controls [role=slider]").first
    first = thumb.get_attribute("aria-valuenow")
    thumb.hover()
    page.mouse.down()
    page.mouse.move(200, thumb.bounding_box()["y"], steps=3)
    page.mouse.up()
    last = int(tab.settled()["steps"]) - 1
    dragged = thumb.get_attribute("aria-valuenow")
    assert dragged != first
    for key, step in ("ArrowRight", 2), ("PageUp", 1), ("PageDown", 2), ("End", last), ("Home", 0):
        page.keyboard.press(key)
        assert int(tab.settled()["step"]) == step, key
        assert thumb.get_attribute("aria-valuenow") == dragged, key

    page.locator("#controls .box input").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(thumb).not_to_have_attribute("aria-valuenow", dragged)
    assert tab.settled()["step"] == "0"

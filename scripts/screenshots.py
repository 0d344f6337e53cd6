"""Take the manual's screenshots anew, on the bundled demos. Needs chromium on PATH."""

import io
import tempfile
from pathlib import Path

from PIL import Image

import clusterdeck as cd
from tests.browser.driver import PATIENCE_MS, Tab, chromium, dashboard

DOCS = Path(__file__).parents[1] / "docs"
_NAMES = "Lapsed", "Steady", "New", "Best"


def save(tab: Tab, name: str) -> None:
    """Once the strips and scores that follow the picture have stopped arriving."""
    tab.page.evaluate("document.activeElement.blur()")
    tab.page.mouse.move(0, 0)
    tab.page.wait_for_function("() => strips.filling === null || !document.querySelector('.strip')")
    before, now = b"", tab.page.screenshot()
    while now != before:
        tab.page.wait_for_timeout(3000)
        before, now = now, tab.page.screenshot()
    assert not tab.text("alert"), tab.text("alert")
    picture = Image.open(io.BytesIO(now)).convert("RGB")
    # A third of the size. The quicker methods lose the pale fills.
    fewer_colors = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3)
    fewer_colors.save(DOCS / f"{name}.png", optimize=True)


def wait_for_verdict(tab: Tab) -> None:
    tab.page.locator("#verdict-line > *").first.wait_for(timeout=PATIENCE_MS)


def follow(tab: Tab, link: str, page: str) -> None:
    tab.page.get_by_role("link", name=link).click()
    tab.page.locator(f".page.{page}").wait_for()
    tab.settled()


def front(tab: Tab) -> None:
    tab.open("cluster?data=penguins&method=gmm&k=3")
    wait_for_verdict(tab)
    save(tab, "screenshot")
    tab.open("data?data=retail-customers")
    save(tab, "guides/data")


def customers(tab: Tab) -> None:
    tab.open(f"segments?data=retail-customers&k={len(_NAMES)}")
    for number, name in enumerate(_NAMES):
        tab.page.locator("#groups").get_by_text(f"{number} · ").click()
        tab.page.wait_for_function(f"() => address.query.group === '{number}'")
        tab.settled()
        box = tab.page.get_by_label("Name of the group")
        box.fill(name)
        box.press("Enter")
        tab.page.locator("#groups").get_by_text(f"{number} · {name}").wait_for()
    wait_for_verdict(tab)
    save(tab, "guides/segments")
    follow(tab, "Compare in Rules", "rules")
    tab.choose("Method", "Contrasts")
    tab.settled(method="contrasts")
    save(tab, "guides/contrasts")


def labelling(tab: Tab, folder: Path) -> None:
    new = folder / "next_month.csv"
    cd.load_demo("subscribers").run("kmeans", k=3).to_frame().iloc[::3, :-1].to_csv(
        new, index=False
    )
    tab.open("segments?data=subscribers&k=3")
    follow(tab, "Save analysis", "analysis")
    with tab.page.expect_file_chooser() as chooser:
        tab.page.get_by_role("button", name="Label another file").click()
    chooser.value.set_files(new)
    tab.settled(labelled=new.name)
    save(tab, "guides/labelled")


def stable_range(tab: Tab) -> None:
    tab.open("sensitivity?data=moons&method=dbscan")
    save(tab, "guides/stable")


def main() -> None:
    with tempfile.TemporaryDirectory() as home, dashboard(home) as base, chromium() as browser:
        tab = Tab(browser, base)
        tab.page.set_default_timeout(PATIENCE_MS)
        front(tab)
        customers(tab)
        labelling(tab, Path(home))
        stable_range(tab)
        tab.check_record()


if __name__ == "__main__":
    main()

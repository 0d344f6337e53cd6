"""What axe finds wrong with a page."""

from axe_playwright_python.sync_playwright import Axe


def serious_faults(page, within=None):
    """The rule and the element of each serious or critical fault."""
    found = Axe().run(page, within).response["violations"]
    serious = (fault for fault in found if fault["impact"] in ("serious", "critical"))
    return [(fault["id"], node["html"]) for fault in serious for node in fault["nodes"]]


def faults_in_light_and_dark(page):
    """Ends in light, as every other test expects."""
    found = []
    for scheme in "dark", "light":
        page.emulate_media(color_scheme=scheme)
        # The join page follows by its style sheet alone. Colours must have stopped fading.
        page.wait_for_function(
            """scheme => (document.documentElement.dataset.mantineColorScheme ?? scheme) === scheme
                && !document.getAnimations().some((each) => each instanceof CSSTransition)""",
            arg=scheme,
        )
        found += [(scheme, *fault) for fault in serious_faults(page)]
    return found

"""What axe finds wrong with a page."""

from axe_playwright_python.sync_playwright import Axe

# The join page follows by its style sheet alone.
_HAS_SCHEME = "it => (document.documentElement.dataset.mantineColorScheme ?? it) === it"
_END_FADING = """() => document.getAnimations()
    .filter((each) => each instanceof CSSTransition).forEach((each) => each.finish())"""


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
        page.wait_for_function(_HAS_SCHEME, arg=scheme)
        page.evaluate(_END_FADING)
        found += [(scheme, *fault) for fault in serious_faults(page)]
    return found

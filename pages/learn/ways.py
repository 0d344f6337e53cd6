"""The ways out of a lesson: to another one, and to the same view of the user's data."""

import contextlib
from urllib.parse import urlencode

from markupsafe import Markup

from clusterdeck.components.forms import joined, tag
from clusterdeck.engine.problems import InputError
from clusterdeck.pages.learn.contents import CHAPTERS, NAMES, find
from clusterdeck.pages.learn.lesson import OwnData
from clusterdeck.pages.view import View

DEMO = "penguins"

_TRY = "Try it on your own data"
_NEEDS = {"features": "a table", "baskets": "baskets", "sequences": "sequences or events"}


def show_contents(view: View, name: str) -> None:
    def option(each: str) -> Markup:
        title = f"{NAMES.index(each) + 1}. {find(each).title}"
        return tag("option", title, value=each, selected=each == name)

    chapters = (
        tag("optgroup", map(option, names), label=chapter) for chapter, names in CHAPTERS.items()
    )
    view.write("contents", tag("select", chapters, data_sets="lesson", aria_label="Lesson"))
    chapter = next(chapter for chapter, names in CHAPTERS.items() if name in names)
    place = tag("small", f"lesson {NAMES.index(name) + 1} of {len(NAMES)}")
    view.write("chapter", joined([chapter, " ", place]))


def href(own: OwnData, data_id: str | None = None) -> str:
    query = {"data": data_id, **own.query}
    return f"{own.page}?{urlencode({n: value for n, value in query.items() if value is not None})}"


def has_data(view: View) -> bool:
    """The address names some, or the server was started with a file."""
    return bool(view.query.get("data")) or view.data_id != DEMO


def own_data_link(view: View, own: OwnData) -> Markup:
    """Without data that suits it, the link leads to the Data page, and on once a file is loaded."""
    with contextlib.suppress(InputError):
        if has_data(view) and own.takes in view.data.offers:
            link = tag("a", _TRY, href=href(own, view.data_id), data_own=True)
            return joined([link, tag("small", view.entry.name)])
    needs = _NEEDS[own.takes]
    link = tag(
        "a", _TRY, href="data", data_own=True, data_after_loading=href(own), data_needs=needs
    )
    return joined([link, tag("small", f"load {needs} first")])

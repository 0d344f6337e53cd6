"""What the page says about the data: the count of its rows, its views, advice and notices."""

from collections.abc import Iterable

from markupsafe import Markup

from clusterdeck.components import forms, readouts
from clusterdeck.components.forms import tag
from clusterdeck.engine.dataset import Dataset, Table
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.features.advice import Advice, advice
from clusterdeck.engine.features.overview import row_account
from clusterdeck.engine.kinds.choices import Offer
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.pages.shared import other_views
from clusterdeck.pages.view import View

# For what a data set offers, the page that takes it and the button that leads there.
NEXT_STEPS = {
    "features": ("cluster", "Find clusters"),
    "baskets": ("rules", "Find rules"),
    "sequences": ("journeys", "See journeys"),
}
_MINED_AS = {"series": "Find episodes", "graphs": "Find subgraphs"}


def next_steps(data: Dataset) -> list[tuple[str, str]]:
    """The pages that take this data, the most natural first, each with its button's text."""
    linked = [("network", "See the network")] * (data.kind in ("graph", "series"))
    return [*linked, *(_next_step(data.kind, offer) for offer in data.offers)]


def _next_step(kind: object, takes: str) -> tuple[str, str]:
    page, label = NEXT_STEPS[takes]
    return page, _MINED_AS.get(str(kind), label) if takes == "sequences" else label


def show_sources(view: View, demo: str | None) -> None:
    about = "… or paste cells here (Ctrl+V)"
    paste = forms.box(id="paste", placeholder=about, aria_label="Paste cells from a spreadsheet")
    view.write("paste-box", paste)
    links = (
        _link(each.title, "data", name, aria_current=name == demo and "true")
        for name, each in DEMOS.items()
    )
    view.write("demos", forms.joined(links))
    texts = [DEMOS[demo].about, DEMOS[demo].credit] if demo else []
    view.write("about", forms.joined(tag("p", text) for text in texts))


def show_findings(view: View, data: Dataset, table: Table) -> None:
    """Builds what the data is mainly for, and so refuses data that is of no use as prepared."""
    view.write("headline", readouts.title(data.name, row_account(data, table)))
    links = (_link(label, page, view.data_id, class_="quiet") for page, label in next_steps(data))
    view.write("next", forms.joined(links))
    show_views(view, table, view.entry.recipe)
    show_notes(view, data.notices)
    show_notes(view, usable_notices(data), _advice(view.job, data))


def usable_notices(data: Dataset) -> tuple[str, ...]:
    return data.notices_on(data.offers[0] if data.offers else "features")


def show_views(view: View, table: Table | None, recipe: Recipe) -> None:
    offers = other_views.offered(view.job, table, recipe) if table else ()
    cards = (_offer(each, at) for at, each in enumerate(offers) if len(offers) > 1)
    view.write("offers", forms.joined(cards), kind="form")


def show_notes(view: View, notices: Iterable[str], offered: Iterable[Advice] = ()) -> None:
    def item(each: Advice) -> Markup:
        step = {"advice": [each.action, each.column]}
        return tag("li", [each.text, forms.step_button(each.action, step, class_="quiet")])

    view.write("fixes", forms.joined(map(item, offered)), kind="form")
    view.write("notices", readouts.notice_list(notices))


@stage
def _advice(job: Job, data: Dataset) -> list[Advice]:
    return advice(data)


def _link(text: str, page: str, data_id: str, **more: object) -> Markup:
    return tag("a", text, href=f"{page}?data={data_id}", data_page=page, data_data=data_id, **more)


def _offer(offer: Offer, at: int) -> Markup:
    """One button takes the view and stays, and the other leads on to its page."""
    step, (page, label) = {"set": offer.changes}, _next_step(offer.changes["kind"], offer.takes)
    if offer.current:
        step = {}  # Its changes would clear the preparation.
    words = [tag("b", offer.title), tag("small", offer.about)]
    pressed, onwards = str(offer.current).lower(), f"{offer.title}: {label.lower()}"
    buttons = [
        forms.step_button(words, step, id=f"offer-{at}", aria_pressed=pressed),
        forms.step_button("→", step, data_then=page, title=label, aria_label=onwards),
    ]
    return tag("div", buttons, class_="offer")

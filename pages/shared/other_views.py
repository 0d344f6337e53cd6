"""The other ways to see a file, and links to those that a page can take."""

import json
from collections.abc import Iterable
from urllib.parse import urlencode

from markupsafe import Markup

from clusterdeck.components.forms import joined, tag
from clusterdeck.engine.dataset import Table
from clusterdeck.engine.kinds.choices import Offer, views
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job, stage


@stage
def offered(job: Job, table: Table, recipe: Recipe) -> tuple[Offer, ...]:
    return views(table, recipe)


def ways_on(offers: Iterable[Offer], data_id: str, demo: str) -> Markup:
    """Each offer is taken on the Data page, from where the browser comes straight back."""

    def link(text: str, page: str, data: str, query: str = "", **more: object) -> Markup:
        href = f"{page}?data={data}" + f"&{query}" * bool(query)
        return tag("a", text, href=href, data_page=page, data_data=data, data_with=query, **more)

    def taking(offer: Offer) -> Markup:
        edit = urlencode({"edit": json.dumps([{"set": offer.changes}])})
        words = [tag("b", offer.title), tag("small", offer.about)]
        return link(joined(words), "data", data_id, edit, data_returns=True)

    cards = [taking(offer) for offer in offers]
    elsewhere = (
        link("Choose another view", "data", data_id),
        link("Try this page on a demo", "", demo),
    )
    return joined([tag("span", cards, class_="views") * bool(cards), *elsewhere])

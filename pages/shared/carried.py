"""What the other pages last showed of this data. The browser carries it in the URL."""

from functools import cache
from urllib.parse import parse_qsl

from clusterdeck.engine import registry
from clusterdeck.pages.view import View

# The URL parameter that holds each page's own query. The browser's script has the same table.
_OPTIONS = {"cluster": "clustering", "map": "mapping", "rules": "mining", "journeys": "following"}
# These show one clustering, so moving between them takes its parameters along.
SHARING_PAGES = ("cluster", "sensitivity", "segments")


def carried(view: View, page: str) -> View | None:
    """That page's view, which draws nothing; or None if the user has not been there."""
    if _OPTIONS[page] not in view.query:
        return None
    query = dict(parse_qsl(view.query[_OPTIONS[page]]))
    shared = {name: view.query[name] for name in ("data", "selection") if name in view.query}
    return view.aside(query | shared)


@cache
def sharing() -> dict[str, list[str]]:
    """The methods, and the URL parameters, that `SHARING_PAGES` have in common."""
    methods = registry.names("clusters")
    own = (name for method in methods for name in registry.find(method).params)
    of_map = (f"map_{name}" for m in registry.names("maps") for name in registry.find(m).params)
    options = "method", "map", "on", "x", "y", "colors", "naming"
    return {"methods": methods, "options": sorted({*options, *own, *of_map})}

"""The pages, in the order of the header."""

from clusterdeck.pages import (
    analysis,
    cluster,
    data,
    journeys,
    learn,
    map,
    network,
    rules,
    segments,
    sensitivity,
)
from clusterdeck.pages.view import Page

_LINKED = data, cluster, map, sensitivity, segments, rules, journeys, network, learn
IN_HEADER = [module.PAGE.name for module in _LINKED]
PAGES: dict[str, Page] = {module.PAGE.name: module.PAGE for module in (*_LINKED, analysis)}

"""The pages, in the order of the header."""

from clusterdeck.pages import cluster, data, journeys, map, network, rules
from clusterdeck.pages.view import Page

PAGES: dict[str, Page] = {
    page.name: page
    for page in (data.PAGE, cluster.PAGE, map.PAGE, rules.PAGE, journeys.PAGE, network.PAGE)
}

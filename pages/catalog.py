"""The pages, in the order of the header."""

from clusterdeck.pages import cluster, data, journeys, map, rules

PAGES = {module.PAGE.name: module.PAGE for module in (data, cluster, map, rules, journeys)}

"""The pages, in the order of the header."""

from importlib import import_module
from importlib.util import find_spec

from clusterdeck.pages.view import Page

IN_HEADER = "data", "cluster", "map", "sensitivity", "segments", "rules", "journeys", "network"
PAGES: dict[str, Page] = {
    name: import_module(f"{__package__}.{name}").PAGE
    for name in (*IN_HEADER, "analysis")
    if find_spec(f"{__package__}.{name}")
}

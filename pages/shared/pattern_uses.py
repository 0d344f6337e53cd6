"""The listed patterns as further downloads: as features, and in SPMF's format."""

from collections.abc import Callable
from functools import partial

from clusterdeck.engine.export.tables import Table, Text
from clusterdeck.engine.patterns.using.features import USUAL_WIDTH
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.results.uses import spmf_chunks, uses_of

Downloads = dict[str, Callable[[], Table | Text]]

_WIDTHS = USUAL_WIDTH, 10 * USUAL_WIDTH


def downloads(listed: Shortlist) -> Downloads:
    """By their name in the menu, which says where a table of features is cut."""
    uses, offered = uses_of(listed.result), Downloads()
    for width in _WIDTHS * ("features" in uses):
        name = "features" if len(listed) <= width else f"features_(first_{width})"
        offered.setdefault(name, partial(listed.to_features, width))
    if "spmf" in uses:
        offered["SPMF_format"] = lambda: Text(spmf_chunks(listed))
    return offered

"""The Rules page: what goes together?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.components import cards, palette, readouts
from clusterdeck.components.figure import blank
from clusterdeck.components.scatter import Points, scatter
from clusterdeck.engine.outcomes import Patterns
from clusterdeck.engine.results import PatternResult
from clusterdeck.pages import pattern_table
from clusterdeck.pages.row_map import viewport_of
from clusterdeck.pages.view import Facts, Page, View, method_choice

_NOUNS = {"rules": "rule", "itemsets": "itemset"}
# Fixed bands, so that a colour means the same at every slider position.
_LIFT_EDGES = (1.2, 2, 4, 10)
_LIFT_NAMES = ("under 1.2", "1.2–2", "2–4", "4–10", "10 or more")
_LIFT_COLORS = (palette.GREY, *palette.BANDS[1:])
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def layout() -> list[Any]:
    return [
        cards.side_panel("What goes together?"),
        cards.main_card(cards.reset_zoom(), cards.download("Download table")),
        cards.row_grid(),
    ]


def draw(view: View) -> None:
    method, method_control = method_choice(view, list(_NOUNS), ("zoom", "sort"))
    baskets = view.take("baskets", PAGE.demo)
    settings = view.settings(method.params, baskets)
    view.show_controls([method_control, *settings.controls()])
    view.show_values(settings)

    found = result(view)
    points, lift = _points(found.outcome), found.outcome.measures.get("lift")
    if lift is None:
        slots, colors, key = np.zeros(len(found), np.uint8), [palette.ACCENT], ""
    else:
        slots, colors = np.digitize(lift, _LIFT_EDGES).astype(np.uint8), list(_LIFT_COLORS)
        key = readouts.key("Lift", zip(_LIFT_NAMES, colors, strict=True))
    if len(found):
        view.plot("main-graph", scatter(points, slots, colors, viewport_of(view, points)))
    else:
        view.plot("main-graph", blank(" ".join(found.outcome.notices)))
    view.write("headline", pattern_table.headline(found, _NOUNS[method.name]))
    view.write("key", key)
    pattern_table.show_table(view, found)
    view.painted({"method": method.name, **found.params})


def result(view: View) -> PatternResult:
    found: PatternResult = view.result(method_choice(view, list(_NOUNS))[0].name)
    return found


def csv(view: View) -> Iterator[str]:
    return pattern_table.table_csv(view, result(view))


def rows(view: View, start: int, stop: int) -> pd.DataFrame:
    return pattern_table.table_rows(view, result(view), start, stop)


def hover(view: View, at: tuple[float, float]) -> Facts:
    found = result(view)
    points = _points(found.outcome)
    row = viewport_of(view, points).nearest(points, at)
    if row is None:
        return []
    cells = pattern_table.rows_text(found, np.array([row])).iloc[0]
    return [(_NOUNS[found.method].capitalize(), ""), *zip(cells.index, cells, strict=True)]


def _points(patterns: Patterns) -> Points:
    support = np.log10(patterns.measures["support"])
    if "confidence" in patterns.measures:
        confidence = patterns.measures["confidence"]
        return Points(
            support, confidence, ("Support", "Confidence"), log_share=True, y_format=".5~p"
        )
    # Itemsets of one length are spread over a band, or they would hide each other.
    spread = (np.arange(len(patterns)) * _GOLDEN_RATIO + 0.5) % 1 - 0.5
    length = patterns.measures["length"] + 0.5 * spread
    return Points(support, length, ("Support", "Items in the set"), log_share=True)


PAGE = Page("rules", "Rules", "retail-baskets", layout, draw, csv, rows, hover)

"""The Journeys page: what follows what?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from clusterdeck.components import cards
from clusterdeck.components.figure import blank
from clusterdeck.components.sankey import Colors, event_colors, sankey_plot
from clusterdeck.engine import registry
from clusterdeck.engine.inputs import Sequences
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.params import Context, declared
from clusterdeck.engine.patterns import flows
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import PatternResult
from clusterdeck.pages import pattern_table
from clusterdeck.pages.view import Page, View

_METHOD = "sequences"
_NO_STEPS = (
    "Every case has a single step, so nothing flows. Check the time column on the Data page."
)


def layout() -> list[Any]:
    return [
        cards.side_panel("What follows what?"),
        cards.main_card(cards.download("Download table")),
        cards.row_grid(),
    ]


def draw(view: View) -> None:
    sequences = view.take("sequences", PAGE.demo)
    mining = view.settings(registry.find(_METHOD).params, sequences)
    drawing = view.settings(declared(flows.Params), sequences)
    view.show_controls([*mining.controls(), *drawing.controls()])
    view.show_values(drawing)
    view.show_values(mining)

    found = result(view)
    shape = Context(view.job, sequences, drawing.params, drawing.given)
    depth, width = shape["depth"], shape["width"]
    steps = flows.step_flows(view.job, sequences, found.settings.minsup, depth, width)
    colors = _colors(view.job, sequences)
    view.plot(
        "main-graph", sankey_plot(steps, colors, view.size) if steps.links else blank(_NO_STEPS)
    )
    view.write("headline", pattern_table.headline(found, "pattern"))
    cases = counted(len(sequences), "case")
    view.write("key", f"All {cases}, step by step. Events rarer than minsup go under “other”.")
    pattern_table.show_table(view, found)
    view.painted({"method": _METHOD, **found.params, "depth": depth, "width": width})


def result(view: View) -> PatternResult:
    found: PatternResult = view.result(_METHOD)
    return found


def csv(view: View) -> Iterator[str]:
    return pattern_table.table_csv(view, result(view))


def rows(view: View, start: int, stop: int) -> pd.DataFrame:
    return pattern_table.table_rows(view, result(view), start, stop)


@stage
def _colors(job: Job, sequences: Sequences) -> Colors:
    """From the largest diagram there can be, so that no slider changes an event's colour."""
    depth, width = (int(spec.legal[1] or 0) for spec in declared(flows.Params).values())
    return event_colors(flows.step_flows(job, sequences, 1 / len(sequences), depth, width))


PAGE = Page("journeys", "Journeys", "retail-journeys", layout, draw, csv, rows)

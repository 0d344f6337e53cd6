"""The sortable table of patterns, as the Rules and Journeys pages share it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.export.tables import pattern_csv, pattern_table
from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.results import PatternResult
from clusterdeck.pages.view import View

_TITLES = {
    "items": "Pattern",
    "antecedent": "If a basket has",
    "consequent": "it also has",
    "count": "Count",
    "support": "Support",
    "confidence": "Confidence",
    "lift": "Lift",
    "conviction": "Conviction",
    "length": "Length",
}
_ROOM = {"items": 1, "antecedent": 2, "consequent": 1}
_SHARES = ("support", "confidence")


def headline(found: PatternResult, noun: str) -> Markup:
    cut_short = Markup("" if found.complete else " <mark>incomplete</mark>")
    return counted(len(found), noun) + cut_short


def show_table(view: View, found: PatternResult) -> None:
    sort, measures = _sort(view, found), found.outcome.measures
    columns = [
        {
            "title": _TITLES[name],
            "name": name,
            "number": name in measures,
            "sorts": name in measures,
            "flex": _ROOM.get(name),
        }
        for name in _columns(found)
    ]
    table = {"columns": columns, "count": len(found), "sort": sort, "of": found.key}
    view.screen.put("table", "rows", table)
    view.write("notices", readouts.notice_list(found.notices))


def table_rows(view: View, found: PatternResult, start: int, stop: int) -> pd.DataFrame:
    return rows_text(found, _order(view.job, found, _sort(view, found))[start:stop])


def table_csv(view: View, found: PatternResult) -> Iterator[str]:
    return pattern_csv(found, _order(view.job, found, _sort(view, found)))


def rows_text(found: PatternResult, rows: Indices) -> pd.DataFrame:
    frame = pattern_table(found, rows)[_columns(found)]
    for name in frame.columns.intersection(list(found.outcome.measures)):
        frame[name] = [_measure_text(name, value) for value in frame[name].tolist()]
    return frame.rename(columns=_TITLES)


def _measure_text(name: str, value: float) -> str:
    if name in _SHARES:
        return f"{value:.2%}" if value >= 0.001 else f"{100 * value:.2g}%"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}".replace("inf", "∞")


def _columns(found: PatternResult) -> list[str]:
    present = [*found.outcome.spell(np.arange(0)), *found.outcome.measures]
    # A rule's two sides need the room more than its length does.
    hidden = ["length"] if "antecedent" in present else []
    return [name for name in _TITLES if name in present and name not in hidden]


def _sort(view: View, found: PatternResult) -> str:
    """A measure's name, with a minus in front for the highest first."""
    measures = found.outcome.measures
    known = [sign + name for name in measures for sign in ("", "-")]
    # The most frequent sequences are single events, which say nothing about order.
    return view.option("sort", ["-length" if found.method == "sequences" else "-count", *known])


@stage
def _order(job: Job, found: PatternResult, sort: str) -> Indices:
    values = found.outcome.measures[sort.removeprefix("-")].astype(float)
    return np.argsort(-values if sort.startswith("-") else values, kind="stable")

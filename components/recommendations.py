"""Additions to a basket with their rules, and the hit rate beside its baseline."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from markupsafe import Markup

from clusterdeck.components.readouts import share_text
from clusterdeck.engine.export.tables import pattern_text
from clusterdeck.engine.patterns.using.hits import (
    POPULAR,
    RULES,
    SEGMENT_POPULAR,
    SEGMENT_RULES,
    HitRate,
)

_TABLE = Markup(
    '<table class="small additions"><thead><tr><th scope="col">Add</th><th scope="col">Because of'
    '</th><th scope="col">Confidence</th><th scope="col">Lift</th><th scope="col">Baskets</th>'
    "</tr></thead><tbody>{}</tbody></table>"
)
_ROW = Markup(
    '<tr><th scope="row">{}</th><td title="{}">{}</td><td>{}</td><td>{}</td><td>{:,}</td></tr>'
)
_BAR = Markup(
    '<li><span>{}</span><span class="track" aria-hidden="true"><b class="{}" style="width:{:.1%}">'
    '</b><i style="left:{:.1%};width:{:.1%}"></i></span><span>{:.1%} <small>{:.1%} to {:.1%}'
    "</small></span></li>"
)
_POPULAR = {POPULAR: "popular in all baskets", SEGMENT_POPULAR: "popular in the segment"}


def additions(
    found: pd.DataFrame,
    has_items: bool,
    item: Callable[[Any], Markup],
    rule: Callable[[Any, str], Markup],
) -> Markup:
    """`item` and `rule` make the cells of a row, the second from its text."""
    rows, has_segment = [], bool({SEGMENT_RULES, SEGMENT_POPULAR} & {*found["source"]})
    every: Any = found.itertuples()
    for row in every:
        if row.source in _POPULAR:
            text = "No rule fires: " * has_items + _POPULAR[row.source]
            why, lift = Markup("<small>{}</small>").format(text), ""
        else:
            text, lift = pattern_text(row.antecedent), f"{row.lift:.1f}"
            note = Markup("<small>in all baskets: </small>") * (has_segment and row.source == RULES)
            why = note + rule(row, text)
        rows.append(_ROW.format(item(row), text, why, share_text(row.confidence), lift, row.count))
    return _TABLE.format(Markup().join(rows)) if rows else Markup("<p>Nothing is left to add.</p>")


def trial(found: HitRate | str | None) -> Markup:
    """Text is why there is none, and None that it is on its way."""
    frame = Markup('<div id="hit-rate" data-verdict="{}"><h3>{}</h3>{}</div>')
    said = Markup('<p class="help">{}</p>')
    if not isinstance(found, HitRate):
        text = found or "Mining again without some baskets, to test on those…"
        return frame.format("none" if found else "", "Hit rate", said.format(text))
    top = max(each.high for each in found.rates.values())
    bars = (
        _BAR.format(
            name.capitalize(),
            "baseline" * (name in _POPULAR),
            *(each.value / top, each.low / top, (each.high - each.low) / top),
            *(each.value, each.low, each.high),
        )
        for name, each in found.rates.items()
    )
    text = (
        f"How often one item, hidden in each of {found.baskets:,} held-out baskets, was among the "
        f"{found.count} additions. A rule fired for {found.coverage:.0%}. "
    )
    body = Markup("<ul>{}</ul>").format(Markup().join(bars))
    body += said.format(text + " ".join(found.notices))
    title = Markup("{} <small>{}</small>").format(found.headline, found.gain.in_points)
    return frame.format(found.verdict, title, body)

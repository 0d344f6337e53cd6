"""A slider's strip, as the numbers and words that the browser's script draws."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from clusterdeck.components.readouts import number_text, share_text
from clusterdeck.engine import registry
from clusterdeck.engine.sensitivity.course import Course, Stretch
from clusterdeck.engine.sweep import AGREEMENT, Reading

TITLES = {
    "clusters": "Clusters",
    "noise_share": "Noise",
    "silhouette": "Silhouette",
    "communities": "Communities",
    "modularity": "Modularity",
    "neighbor_recall": "Neighbours kept",
    "count": "Patterns",
    AGREEMENT: "Agreement",
}
COUNTS = ("clusters", "communities", "count")

_NOUNS = {"clusters": "cluster", "networks": "community", "patterns": "pattern"}


def strip(course: Course, found: Mapping[int, Reading], stretches: Sequence[Stretch]) -> Any:
    """A cell for each position. `bar` and `wash` are shares of the strip's height."""
    shown, limit = course.scores[0], course.limit(found)
    values = {
        at: r.scores[shown] for at, r in found.items() if not r.failure and at >= (limit or 0)
    }
    values = {at: value for at, value in values.items() if not math.isnan(value)}
    heights = {at: math.log1p(v) if shown in COUNTS else max(v, 0) for at, v in values.items()}
    top = max(heights.values(), default=0) or 1
    is_whole = not course.missing(found)
    peak = (
        max(values, key=values.__getitem__)
        if values and is_whole and shown == "silhouette"
        else None
    )

    cells = []
    for at, value in enumerate(course.values):
        cell: dict[str, Any] = {"value": value, "facts": [("Not computed yet", "")]}
        if limit is not None and at <= limit:
            cell |= {"kind": "limit", "facts": [("The pattern limit is reached", "")]}
        elif at in found and found[at].failure:
            cell |= {"kind": "failed", "facts": [("No result", found[at].failure)]}
        elif at in found:
            facts = _facts(course, found[at]) + [("The highest silhouette", "")] * (at == peak)
            cell |= {"kind": "peak" if at == peak else "known", "facts": facts}
            cell["bar"] = round(heights.get(at, 0) / top, 3)
            cell["wash"] = round(found[at].scores.get("noise_share", 0), 3)
        cells.append(cell)
    marked = [
        {"first": s.first, "last": s.last, "middle": s.middle, "text": stretch_text(course, s)}
        for s in stretches
    ]
    return {"title": TITLES[shown], "cells": cells, "stretches": marked}


def stretch_text(course: Course, stretch: Stretch) -> str:
    low, high = (value_text(course.values[at]) for at in (stretch.first, stretch.last))
    if stretch.count is None:
        return f"{low} to {high}"
    noun = _NOUNS[course.family]
    if stretch.count != 1:
        noun = "communities" if noun == "community" else f"{noun}s"
    size = f"about {stretch.count:,}" if course.family == "patterns" else f"{stretch.count:,} main"
    return f"{low} to {high}, {size} {noun}"


def value_text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _facts(course: Course, reading: Reading) -> list[tuple[str, str]]:
    facts = []
    for name, value in reading.scores.items():
        if name == "noise_share" and value:
            facts.append(
                (registry.find(course.trial.method).strays.capitalize(), share_text(value))
            )
        elif name in TITLES and name not in ("noise_share", AGREEMENT):
            facts.append((TITLES[name], number_text(value)))
    return facts

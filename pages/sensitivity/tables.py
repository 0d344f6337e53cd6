"""Under a sweep: its stable stretches or its settings, and why any setting has no result."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.small_table import small_table
from clusterdeck.components.strip import stretch_text, value_text
from clusterdeck.engine.sensitivity.course import Course, Stretch
from clusterdeck.pages.sensitivity.scene import RANGE_PREFIX

Rows = Sequence[Mapping[str, Any]]

_LISTED_GAPS = 20
_AT_LIMIT = "The pattern limit is reached. Raise limit under More settings, or the threshold."
_NO_STRETCH = (
    "No run of neighbouring settings gives the same finding. A narrower range, under More "
    "settings, takes finer steps."
)


def settings(course: Course, rows: Rows, title: Callable[[str], str], here: Any) -> Markup:
    """Without a column that says nothing: no noise anywhere, or as many clusters as asked for."""
    idle = {
        "complete": True,
        "noise_share": not any(row.get("noise_share") for row in rows),
        "clusters": course.name == "k" and all(row.get("clusters") == row["k"] for row in rows),
    }
    scores = [score for score in course.scores if not idle.get(score)]
    lines = [
        [_use(course, at), *(score_text(row, score) for score in scores)]
        for at, row in enumerate(rows)
    ]
    current = [at for at, value in enumerate(course.values) if value == here]
    return small_table([course.name, *map(title, scores)], lines, current=current)


def stretches(course: Course, found: Sequence[Stretch], is_narrowed: bool, here: Any) -> Markup:
    values, found = course.values, sorted(found, key=lambda stretch: -stretch.settings)
    current = [
        at
        for at, s in enumerate(found)
        if here is not None and values[s.first] <= here <= values[s.last]
    ]

    def closer(stretch: Stretch, is_current: bool) -> Markup:
        """The slider comes along, so that the map and the headline are about this stretch."""
        room = max(stretch.settings // 8, 2)
        ends = max(stretch.first - room, 0), min(stretch.last + room, len(values) - 1)
        start, end = (value_text(values[at]) for at in ends)
        moved = {} if is_current else {course.name: value_text(values[stretch.middle])}
        return _ranged("Look closer", start, end, **moved)

    lines = [
        [
            stretch_text(course, s),
            s.settings,
            f"{s.agreement:.2f}",
            _use(course, s.middle),
            closer(s, at in current),
        ]
        for at, s in enumerate(found)
    ]
    heads = [f"Stable stretches of {course.name}", "Settings", "Agreement", "Middle", "Range"]
    none = Markup("<p>{}</p>").format(_NO_STRETCH)
    table = small_table(heads, lines, current=current) if lines else none
    return table + Markup("<p>{}</p>").format(_ranged("Show the whole range", "", "")) * is_narrowed


def score_text(row: Mapping[str, Any], score: str) -> str:
    value = row.get(score)
    if value is None or value != value:
        return "–"
    return readouts.share_text(value) if score == "noise_share" else readouts.number_text(value)


def gap(row: Mapping[str, Any]) -> str:
    return str(row.get("failure") or ("" if row.get("complete", True) else _AT_LIMIT))


def gaps(rows: Rows) -> dict[int, str]:
    return {at: reason for at, row in enumerate(rows) if (reason := gap(row))}


def gap_list(rows: Rows, names: Sequence[str]) -> Markup:
    """Each reason for a gap once, with the settings that have it."""
    where: dict[str, list[str]] = {}
    for at, reason in gaps(rows).items():
        setting = ", ".join(f"{name} {value_text(rows[at][name])}" for name in names)
        where.setdefault(reason, []).append(setting)
    lines = [
        f"No result at {first}{f' and {len(more):,} more' * bool(more)}: {reason}"
        for reason, (first, *more) in where.items()
    ]
    if len(lines) > _LISTED_GAPS:
        lines[_LISTED_GAPS:] = [f"The download has {len(lines) - _LISTED_GAPS:,} more reasons."]
    return Markup('<ul class="gaps">{}</ul>').format(readouts.notice_list(lines)) * bool(lines)


def _use(course: Course, at: int) -> Markup:
    text = value_text(course.values[at])
    return readouts.button(text, course.name, text)


def _ranged(text: str, start: str, end: str, **more: str) -> Markup:
    query = urlencode({f"{RANGE_PREFIX}start": start, f"{RANGE_PREFIX}end": end, **more})
    return Markup('<button class="quiet" data-sets-all="{}">{}</button>').format(query, text)

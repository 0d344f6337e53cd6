"""The settings that change how the events of cases are seen, without reading them again."""

from dataclasses import dataclass
from functools import partial

from clusterdeck.engine.contract.durations import read_duration
from clusterdeck.engine.recipe.setting import number, setting


@dataclass(frozen=True)
class Binning:
    """How numeric series become events."""

    level_by: str = setting(
        "quantile",
        "Levels by",
        "How the values of a series become levels.",
        choices={"quantile": "Quantile", "sax": "SAX", "direction": "Direction"},
    )
    levels: int = setting(
        3, "Levels", "How many levels a series is cut into.", read=number(2, 20, whole=True)
    )
    average: int = setting(
        1,
        "Average over",
        "How many values in a row are averaged first, which evens out noise.",
        read=number(1, 10**9, whole=True),
    )
    runs: str = setting(
        "once",
        "A run counts",
        "Whether reaching a level is an event, or each value at that level is.",
        choices={"once": "Once", "each": "At each value"},
    )
    series_as: str | None = setting(
        None,
        "Series as",
        "Whether the series form one stream or each is a case; a few columns form one stream.",
        choices={"one": "One stream", "cases": "A case each"},
    )


@dataclass(frozen=True)
class Reshaping(Binning):
    seen_as: str = setting(
        "sequences",
        "Cases as",
        "Whether the order of a case's events counts, only how often each occurs, or neither.",
        choices={"sequences": "Sequences: in order", "bags": "Bags: counted", "sets": "Sets"},
    )
    repeats: str = setting(
        "keep",
        "Repeats",
        "Whether a step that directly repeats the one before is a step of its own.",
        choices={"keep": "Keep", "collapse": "Collapse into one"},
    )
    hide: tuple[str, ...] = setting(
        (), "Hide events", "Events to leave out. A * stands for any text.", shape="list"
    )
    merge: tuple[tuple[str, str], ...] = setting(
        (),
        "Group events",
        "Events to count under another name, as event=group. A * stands for any text.",
        shape="per_column",
    )
    visit_gap: str | None = setting(
        None,
        "New visit after",
        "Split cases into visits at each pause longer than this, such as 30min, or 5 units.",
        read=partial(read_duration, steps=False),
    )

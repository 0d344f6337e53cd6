"""The settings that change how the events of cases are seen, without reading them again."""

from dataclasses import dataclass
from functools import partial

from clusterdeck.engine.durations import read_duration
from clusterdeck.engine.recipe.setting import setting


@dataclass(frozen=True)
class Reshaping:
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

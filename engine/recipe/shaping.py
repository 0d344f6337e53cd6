"""The settings that say what a table holds, and which view of it is wanted."""

from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.recipe.setting import column, setting

KINDS = {
    "table": "Table: a row per object",
    "baskets": "Baskets of items",
    "events": "Event log: case, event, time",
    "sequences": "Sequences: one a line",
}


def _role(label: str, help: str) -> Any:
    return setting(None, label, help, read=column)


@dataclass(frozen=True)
class Shaping:
    kind: str | None = setting(
        None, "Read as", "What the file holds; inferred when left out.", choices=KINDS
    )
    basket: str | None = _role("Basket column", "Says which basket a till line belongs to.")
    item: str | None = _role("Item column", "Names the item on a till line.")
    case: str | None = _role("Case column", "Says whose journey an event belongs to.")
    event: str | None = _role("Event column", "Names the event.")
    time: str | None = _role("Time column", "Puts the events of a case in order.")
    per_step: str = setting(
        "all",
        "Events at one time",
        "Keep all events that happen at one time, or only the top one.",
        choices={"all": "Keep all, as one step", "top": "Keep only the top one"},
    )
    top_by: str | None = _role(
        "Top event by", "Number column that picks the top event; else the most frequent."
    )

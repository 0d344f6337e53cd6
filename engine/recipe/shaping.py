"""The settings that say what a table holds, and which view of it is wanted."""

from dataclasses import dataclass
from typing import Any

from clusterdeck.engine.recipe.setting import column, setting

KINDS = {
    "table": "Table: a row per object",
    "baskets": "Baskets of items",
    "events": "Event log: case, event, time",
    "sequences": "Sequences: one a row",
    "series": "Time series",
    "distances": "Distance or similarity matrix",
    "graph": "Graph: a link a row",
    "graphs": "Small graphs: a link a row",
    "image": "Image: a pixel a row",
}
VIEWS = {
    "baskets": "Baskets",
    "journeys": "Journeys",
    "customers": "Customers",
    "cases": "Cases",
    "ticks": "Ticks",
    "returns": "Returns",
}


def _role(label: str, help: str) -> Any:
    return setting(None, label, help, read=column)


@dataclass(frozen=True)
class Shaping:
    kind: str | None = setting(
        None, "Read as", "What the file holds; inferred when left out.", choices=KINDS
    )
    view: str | None = setting(
        None, "View", "What to turn it into, such as till lines into customers.", choices=VIEWS
    )
    case_columns: str = setting(
        "counts",
        "Columns of a case",
        "Whether the cases view counts each event, or ticks the patterns that a case holds.",
        choices={"counts": "Counts of events", "patterns": "Sequential patterns"},
    )
    basket: str | None = _role("Basket column", "Says which basket or order a till line is in.")
    item: str | None = _role("Item column", "Names the item on a till line, or lists the items.")
    case: str | None = _role("Case column", "Says whose journey an event belongs to.")
    event: str | None = _role("Event column", "Names the event, or lists a row's events in order.")
    time: str | None = _role("Time column", "Puts events, orders or measurements in order.")
    per_step: str = setting(
        "all",
        "Events at one time",
        "Keep all events that happen at one time, or only the top one.",
        choices={"all": "Keep all, as one step", "top": "Keep only the top one"},
    )
    top_by: str | None = _role(
        "Top event by", "Number column that picks the top event; else the most frequent."
    )
    customer: str | None = _role("Customer column", "Says who bought a till line.")
    quantity: str | None = _role("Quantity column", "How many were bought; negative if returned.")
    price: str | None = _role("Price column", "The price of one, to multiply by the quantity.")
    amount: str | None = _role("Amount column", "What the whole line cost.")
    cancellations: str = setting(
        "net",
        "Cancellations",
        "Whether a cancelled or returned till line counts as a purchase.",
        choices={"net": "No purchases; taken off spend", "keep": "Like any other line"},
    )
    item_separator: str | None = setting(
        None, "Between items", "What separates the items inside a cell; inferred when left out."
    )
    items_from: str | None = setting(
        None,
        "Items of a row",
        "Whether a row's items are the columns that it ticks, or each column with its value.",
        choices={"ticks": "The ticked columns", "values": "Each column=value"},
    )
    steps: tuple[str, ...] | None = setting(
        None,
        "Step columns",
        "The columns that hold a row's events or measurements, in order.",
        shape="list",
        read=column,
    )
    series: str | None = _role("Series column", "Says which series a measurement belongs to.")
    value: str | None = _role("Value column", "Holds the measurements of all series.")
    row_per: str | None = setting(
        None,
        "A row for each",
        "Whether to compare the series with each other, or the times.",
        choices={"series": "Series", "time": "Time"},
    )
    source_node: str | None = _role("From column", "Names one end of a link.")
    target_node: str | None = _role("To column", "Names the other end of a link.")
    link_weight: str | None = _role("Weight column", "The strength or the length of a link.")
    graph_id: str | None = _role("Graph column", "Says which of many graphs a link is in.")
    source_label: str | None = _role("From label", "The label of a link's one node; else its name.")
    target_label: str | None = _role("To label", "The label of a link's other node.")
    link_label: str | None = _role("Link label", "The label of the link itself.")
    directed: str = setting(
        "false",
        "Links run",
        "Whether the links of many small graphs have a direction.",
        choices={"false": "Both ways", "true": "One way"},
    )
    larger_is: str | None = setting(
        None,
        "A larger value means",
        "Whether a matrix or a link's weight holds similarities or distances.",
        choices={"closer": "More alike", "farther": "Farther apart"},
    )

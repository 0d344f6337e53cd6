"""What a user can change about how a table is taken: its settings, and its other views."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.features.filters import conditions_on
from clusterdeck.engine.kinds.cell_lists import SEPARATORS, list_columns
from clusterdeck.engine.kinds.form import Form, fields_of
from clusterdeck.engine.kinds.panel import runs_in_time, series_columns
from clusterdeck.engine.kinds.resolve import resolved
from clusterdeck.engine.kinds.role_names import says
from clusterdeck.engine.kinds.roles import repeats
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.table import Guess, Table
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.preparing import Preparing
from clusterdeck.engine.recipe.setting import column, declared
from clusterdeck.engine.recipe.shaping import KINDS, Shaping

_NUMBER_ROLES = ("top_by", "quantity", "price", "amount", "value", "link_weight")
# Roles that may go to whichever column is left, with the other names that would vouch for it.
_BY_ELIMINATION = {
    "case": ("basket",),
    "event": ("item", "path"),
    "basket": ("case",),
    "item": ("event", "list"),
    "customer": ("case",),
    "source_node": (),
    "target_node": (),
}
_MOST_LISTS = 3


@dataclass(frozen=True, slots=True)
class Offer:
    title: str
    about: str
    takes: Takes
    # The settings that lead there. None stands for a setting's default.
    changes: Mapping[str, object]
    current: bool


def cleared() -> dict[str, object]:
    """The changes that forget a kind and a view, and all that was said about their columns."""
    return dict.fromkeys([*declared(Shaping), *declared(Preparing)])


def choices(table: Table, recipe: Recipe) -> tuple[Guess, ...]:
    """The shaping settings that apply, each as given or inferred. Works on any recipe."""
    given = recipe
    form, recipe = _resolved(table, given)
    kinds = [kind for kind in KINDS if kind != "image" or table.image]
    guesses = [Guess("kind", recipe.kind, tuple(kinds))]
    for position, name in enumerate(form.settings):
        spec, value = declared(Shaping)[name], getattr(recipe, name)
        needed = position < form.needed
        if spec.shape != "one" or not (needed or _matters(name, recipe)):
            continue
        options: tuple[str, ...] = SEPARATORS if name == "item_separator" else ()
        if spec.read is column:
            fields = [f for f in table.fields if name not in _NUMBER_ROLES or f.type == "numeric"]
            options = tuple(field.name for field in fields)
        doubt = ""
        if needed and value is None:
            doubt = f"Cannot tell which column holds the {name}."
        elif name in _BY_ELIMINATION and value and not getattr(given, name):
            named = any(says(role, value) for role in (name, *_BY_ELIMINATION[name]))
            doubt = "" if named else f"{value} is a guess: no column is named like the {name}."
        guesses.append(Guess(name, None if value is None else str(value), options, doubt))
    return tuple(guesses)


def views(table: Table, recipe: Recipe) -> tuple[Offer, ...]:
    """The ways to see this table that need no more than a click, the present one included."""
    _, now = _resolved(table, recipe)
    _, own = resolved(table, Recipe())
    offers = {offer.title: offer for offer in _offers(table, own, now)}
    if not any(offer.current for offer in offers.values()):
        offers |= {offer.title: offer for offer in _offers(table, now, now)}
    return tuple(offers.values())


def _offers(table: Table, held: Recipe, now: Recipe) -> Iterator[Offer]:
    """`held` says what the table holds, and `now` how it is seen at present."""
    for title, about, takes, settings in _candidates(table, held):
        # A role that the user has corrected holds in the other views of the same lines.
        alike = (
            settings["kind"] == now.kind and "items_from" not in settings and now.kind == held.kind
        )
        kept = {name: getattr(now, name) for name in declared(Shaping) if alike and name != "view"}
        form, wanted = resolved(table, Recipe.of(**kept | settings))
        if all(getattr(wanted, name) for name in form.settings[: form.needed]):
            changes = cleared() | {name: getattr(wanted, name) for name in declared(Shaping)}
            with suppress(InputError):
                changes["where"] = conditions_on(table, now)
            same = ("kind", "view", "row_per", "item", "items_from")
            current = all(getattr(wanted, name) == getattr(now, name) for name in same)
            yield Offer(title, about, takes, changes, current or wanted.kind == now.kind == "table")


def _resolved(table: Table, recipe: Recipe) -> tuple[Form, Recipe]:
    with suppress(InputError):
        return resolved(table, recipe)
    return resolved(table, Recipe(kind=recipe.kind, view=recipe.view))


def _matters(name: str, recipe: Recipe) -> bool:
    if name == "top_by":
        return recipe.per_step == "top"
    if name == "items_from":
        return recipe.kind == "baskets"
    if name == "item_separator":
        return recipe.item_separator is not None
    if recipe.kind == "events" and name in (
        "basket",
        "quantity",
        "price",
        "amount",
        "cancellations",
    ):
        return any((recipe.basket, recipe.quantity, recipe.price, recipe.amount))
    return True


_Candidate = tuple[str, str, Takes, dict[str, object]]


def _candidates(table: Table, held: Recipe) -> Iterator[_Candidate]:
    kind = held.kind
    if kind == "baskets":
        yield "Baskets", "What is bought together.", "baskets", {"kind": kind}
    if kind == "graphs":
        yield "Graphs", "The shapes that many of them share.", "sequences", {"kind": kind}
    if kind in ("events", "sequences") or (held.customer and held.time and held.item):
        ordered = "sequences" if kind == "sequences" else "events"
        yield "Journeys", "What follows what.", "sequences", {"kind": ordered}
    if kind in ("events", "sequences"):
        about = "A row per case, with its length and a count of each event."
        yield "Cases", about, "features", {"kind": kind, "view": "cases"}
    if table.lists is None and _has_customers(table, held):
        about = "A row per customer, with recency, frequency and spend."
        yield "Customers", about, "features", {"kind": "baskets", "view": "customers"}
    if kind == "baskets":
        about = "A row per basket, with a tick for each item."
        yield "Ticks", about, "features", {"kind": kind, "view": "ticks"}
    if table.lists is None:
        yield from _table_candidates(table, str(kind))


def _table_candidates(table: Table, kind: str) -> Iterator[_Candidate]:
    whole = {
        "distances": ("Matrix", "The distances between its rows."),
        "graph": ("Nodes", "A row per node of the graph."),
        "image": ("Pixels", "A row per pixel, with its colour."),
    }
    if kind in whole:
        yield *whole[kind], "features", {"kind": kind}
    if kind == "series" or (kind == "table" and _has_series(table)):
        each = {"kind": "series", "row_per": "series"}
        yield "Series", "A row per series, compared by shape.", "features", {**each}
        about = "A row per series, compared by how it moves."
        yield "Returns", about, "features", {**each, "view": "returns"}
    if kind == "series":
        yield "Times", "A row per time.", "features", {"kind": kind, "row_per": "time"}
    if kind == "table" and runs_in_time(table, resolved(table, Recipe(kind="series"))[1]):
        about = "Each number as levels over time, and what follows what."
        yield "Episodes", about, "sequences", {"kind": "series"}
    if kind != "image":
        yield "Table", "The rows as they stand in the file.", "features", {"kind": "table"}
    if kind == "table":
        binned: dict[str, object] = {"kind": "baskets", "items_from": "values"}
        yield "Baskets", "Each row as items, with numbers cut into ranges.", "baskets", binned
        for name in list_columns(fields_of(table))[:_MOST_LISTS]:
            about = f"The list in each cell of {name}."
            yield f"Baskets of {name}", about, "baskets", {"kind": "baskets", "item": name}


def _has_customers(table: Table, held: Recipe) -> bool:
    _, found = resolved(table, replace(held, view="customers"))
    if not (found.customer and found.time and (found.amount or found.price or found.basket)):
        return held.view == "customers"
    named = says("customer", found.customer) or held.customer
    return bool(named) and repeats(fields_of(table)[found.customer])


def _has_series(table: Table) -> bool:
    _, found = resolved(table, Recipe(kind="series"))
    if found.steps:
        return says("moment", found.steps[0])
    wide = found.time and not repeats(fields_of(table)[found.time])
    return bool(wide and len(series_columns(table, found)) >= max(3, len(table.fields) / 2))

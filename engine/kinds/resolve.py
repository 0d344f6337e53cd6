"""Which form a table is taken in, under a recipe that may say anything from nothing to all."""

from dataclasses import replace

from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.features.names import with_exact_names
from clusterdeck.engine.kinds import graph, lists, matrix, rows
from clusterdeck.engine.kinds.cases import as_cases
from clusterdeck.engine.kinds.cell_lists import list_columns, separator_of
from clusterdeck.engine.kinds.customers import CUSTOMERS
from clusterdeck.engine.kinds.events import EVENTS, STREAM
from clusterdeck.engine.kinds.form import Fields, Form, fields_of, filled
from clusterdeck.engine.kinds.graph_set import GRAPH_SET, is_graph_set
from clusterdeck.engine.kinds.pairs import PAIR_ROLES, is_edge_list
from clusterdeck.engine.kinds.panel import looks_like_series
from clusterdeck.engine.kinds.role_names import named_like, says
from clusterdeck.engine.kinds.roles import long_kind, repeats, with_roles
from clusterdeck.engine.kinds.series import SERIES
from clusterdeck.engine.kinds.square import is_matrix, square_in
from clusterdeck.engine.kinds.steps import (
    ITEM_COLUMNS,
    STEPS,
    item_columns,
    likely_steps,
    timed_steps,
)
from clusterdeck.engine.kinds.stream import has_no_cases, looks_like_stream
from clusterdeck.engine.kinds.ticks import as_ticks
from clusterdeck.engine.kinds.till import TILL
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.setting import declared
from clusterdeck.engine.recipe.shaping import Shaping

# The kinds that each view can be made from. Given any other, it tries the first.
VIEW_KINDS = {
    "baskets": ("baskets", "events", "sequences"),
    "journeys": ("sequences", "events"),
    "customers": ("baskets",),
    "cases": ("sequences", "events"),
    "ticks": ("baskets", "events", "sequences"),
    "returns": ("series",),
}
# Setting any of these says what the table holds.
_TELLING = {
    "graphs": ("graph_id", "source_label", "target_label", "link_label"),
    "graph": ("source_node", "target_node", "link_weight"),
    "series": ("series", "value", "row_per"),
    "sequences": ("steps",),
    "events": ("case", "event"),
    "baskets": ("basket", "item"),
    "distances": ("larger_is",),
}


def resolved(table: Table, recipe: Recipe) -> tuple[Form, Recipe]:
    """The recipe has that form's settings filled in where possible, and the others cleared."""
    if table.lists is None:
        recipe = with_exact_names(recipe, [field.name for field in table.fields], Shaping)
    kind = recipe.kind or _kind(table, recipe)
    if recipe.view and kind not in VIEW_KINDS[recipe.view]:
        kind = VIEW_KINDS[recipe.view][0]
    form, recipe = _base_form(table, recipe.having(kind=kind))
    if recipe.view == "cases":
        form = as_cases(form)
    elif recipe.view == "ticks":
        form = as_ticks(form)
    elif recipe.view in ("baskets", "journeys"):  # Their kinds give them as they are.
        recipe = replace(recipe, view=None)
    recipe = form.infer(table, recipe)
    kept = ("kind", "view", *form.settings)
    others = {name: spec.default for name, spec in declared(Shaping).items() if name not in kept}
    return form, recipe.having(**others)


def _kind(table: Table, recipe: Recipe) -> str:
    if table.lists is not None:
        return "sequences" if isinstance(table.lists, Sequences) else "baskets"
    if table.image:
        return "image"
    fields = fields_of(table, recipe.ignore)
    told = [kind for kind, names in _TELLING.items() if any(getattr(recipe, n) for n in names)]
    if told and (told != ["distances"] or not is_edge_list(fields)):
        return told[0]
    # Whoever chooses features takes the rows as they are.
    if not recipe.view and (
        recipe.columns is not None or recipe.log or recipe.include or recipe.text
    ):
        return "events" if recipe.time else "table"
    kind = "table" if table.bare else _kind_by_looks(table, fields, recipe)
    if recipe.time and kind not in ("series", "baskets"):
        return "events"
    return kind


def _kind_by_looks(table: Table, fields: Fields, recipe: Recipe) -> str:
    if (square := square_in(table, recipe)) and is_matrix(table, square):
        return "graph" if matrix.is_adjacency(square.values) else "distances"
    if is_graph_set(fields):
        return "graphs"
    if kind := long_kind(fields):
        return kind
    if is_edge_list(fields):
        return "graph"
    if timed_steps(fields):
        return "sequences"
    if looks_like_series(fields, table.rows):
        return "series"
    if looks_like_stream(fields):
        return "events"
    if name := _only_list(fields):
        return "sequences" if says("path", name) else "baskets"
    return "baskets" if rows.is_one_hot(fields) or _only_items(fields) else "table"


def _only_items(fields: Fields) -> bool:
    """A column for each item, beside no more than the basket's name and its number of items."""
    items = set(item_columns(fields))
    others = (field for name, field in fields.items() if name not in items)
    return bool(items) and all(rows.only_names_rows(f) or says("list", f.name) for f in others)


def _only_list(fields: Fields) -> str | None:
    """The column of lists, in a table that has nothing else to cluster."""
    if len(fields) > 4 or len(found := list_columns(fields)) != 1:
        return None
    others = [field for name, field in fields.items() if name != found[0]]
    return found[0] if all(map(rows.only_names_rows, others)) else None


def _base_form(table: Table, recipe: Recipe) -> tuple[Form, Recipe]:
    if table.lists is not None:
        if isinstance(table.lists, Sequences) and recipe.kind != "baskets":
            return lists.SEQUENCE_LINES, replace(recipe, kind="sequences")
        return lists.BASKET_LINES, recipe
    if recipe.view == "customers":
        return CUSTOMERS, recipe
    if recipe.kind in ("sequences", "events"):
        form = _sequence_form(table, recipe)
        if form is EVENTS:
            recipe = filled(replace(recipe, kind="events"), case=recipe.customer, event=recipe.item)
            is_stream = recipe.view in (None, "journeys") and has_no_cases(table, recipe)
            return STREAM if is_stream else EVENTS, recipe
        return form, replace(recipe, kind="sequences")
    if recipe.kind == "baskets":
        return _basket_form(table, recipe), recipe
    if recipe.kind in ("distances", "graph"):
        return _pair_form(table, recipe), recipe
    forms = {"series": SERIES, "graphs": GRAPH_SET, "image": rows.IMAGE}
    return forms.get(str(recipe.kind), rows.TABLE), recipe


def _basket_form(table: Table, recipe: Recipe) -> Form:
    fields = fields_of(table)
    if recipe.items_from and not (recipe.basket or recipe.item):
        return rows.ROW_BASKETS
    if not (recipe.basket or recipe.item or recipe.columns) and (
        recipe.steps or item_columns(fields_of(table, recipe.ignore))
    ):
        return ITEM_COLUMNS
    till = with_roles(table, recipe, ("basket", "item"))
    grouped = till.basket is not None and repeats(fields[till.basket])
    if not (recipe.basket or recipe.item) and rows.is_tick_pair(fields_of(table, recipe.ignore)):
        return rows.ROW_BASKETS
    if recipe.basket or (grouped and till.item and not recipe.item_separator):
        listing = till.item and not grouped and separator_of(fields[till.item])
        return lists.BASKET_CELLS if listing and not recipe.item_separator else TILL
    if recipe.item:
        listing = recipe.item_separator or separator_of(fields[recipe.item], asked=True)
        return lists.BASKET_CELLS if listing else TILL
    if recipe.columns is not None and not recipe.view:
        return rows.ROW_BASKETS
    if recipe.item_separator or list_columns(fields_of(table, recipe.ignore)):
        return lists.BASKET_CELLS
    return rows.ROW_BASKETS


def _sequence_form(table: Table, recipe: Recipe) -> Form:
    fields = fields_of(table, recipe.ignore)
    if recipe.steps:
        return STEPS
    if recipe.case or recipe.time or recipe.kind == "events" or long_kind(fields):
        return EVENTS
    if recipe.event:
        listing = recipe.item_separator or separator_of(fields_of(table)[recipe.event], asked=True)
        return lists.SEQUENCE_CELLS if listing else EVENTS
    if timed_steps(fields):
        return STEPS
    if recipe.item_separator or list_columns(fields, "path"):
        return lists.SEQUENCE_CELLS
    log = with_roles(table, recipe, ("case", "event", "time"))
    logged = log.case and log.event and log.time and repeats(fields[log.case])
    return STEPS if not logged and likely_steps(fields) else EVENTS


def _pair_form(table: Table, recipe: Recipe) -> Form:
    """A matrix or a graph can come as a square, or with a row for each pair."""
    fields = fields_of(table, recipe.ignore)
    named = bool(recipe.source_node or recipe.target_node)
    square = None if named else square_in(table, recipe)
    if not (square and square.matched):
        named = named or all(named_like(role, fields) for role in PAIR_ROLES[:2])
    if recipe.kind == "distances":
        paired = named or (not square and len(fields) == len(PAIR_ROLES))
        return matrix.PAIRED_MATRIX if paired else matrix.MATRIX
    if named or square is None:
        return graph.GRAPH
    # Two or three links with their weights are square by chance.
    mirrored = square.name_column is None and square.is_symmetric()
    by_chance = len(fields) <= len(PAIR_ROLES) and not (square.matched or mirrored)
    return graph.GRAPH if by_chance else graph.ADJACENCY

"""Negative patterns: items that meet far less often than chance, and rules with an absent item."""

from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.contract import measures
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.measures import Contingency, RuleMeasures, rules_tried
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Coded, Patterns
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.mining.spelling import ListedSpeller
from clusterdeck.engine.patterns.sets.ranking import item_counts
from clusterdeck.engine.patterns.sets.scope import LONGEST, miner_of, scope_of
from clusterdeck.engine.patterns.variants.bounds import cut_short
from clusterdeck.engine.patterns.variants.derived import DerivedSpeller, Lacking, singles
from clusterdeck.engine.patterns.variants.meetings import Meetings, meetings
from clusterdeck.engine.patterns.variants.shunning import Shunned, shunned
from clusterdeck.engine.running.jobs import Job

_RULES = "form", ("right", "left")
_OPENING_ITEMS = 300
_FLOOR_SETS = 3000
_NONE = (
    "No items keep that far apart. Raise max_lift or lower minsup; two items that would meet by "
    "chance less than min_expected times say nothing by not meeting."
)


def _longest(max_length: int | None) -> int:
    """Of the present items."""
    return min(max_length or LONGEST, LONGEST) - 1


def _miner(context: Context[Baskets]) -> Miner:
    longest = 1 if context["form"] == "pairs" else _longest(context["max_length"])
    scope = scope_of(context.job, context.data, lengths=(1, longest))
    return miner_of(context.job, context.data, scope)


def _usual_minsup(context: Context[Baskets]) -> float:
    counts = -np.sort(-item_counts(context.job, context.data)).astype(np.int32)
    if not counts.any():
        return 1.0
    usual = support.support_for(counts, 1, _OPENING_ITEMS, len(context.data))
    pairs = context["form"] == "pairs"
    return usual if pairs else max(usual, support.opening_support(context.job, _miner(context)))


def _minsup_range(context: Context[Baskets]) -> Range:
    usual = _usual_minsup(context)
    return support.support_range(context.job, _miner(context), usual, 1, _FLOOR_SETS)


@dataclass(frozen=True, slots=True)
class Params:
    form: str = param(
        "pairs",
        label="Find",
        help="Pairs of items, or rules with one absent item on either side.",
        choices={"pairs": "Pairs that seldom meet", "right": "A ⇒ no B", "left": "A, no B ⇒ C"},
    )
    minsup: float = param(
        _usual_minsup,
        label="Min support",
        help="The share of baskets that each item, and a whole rule, must occur in.",
        legal=(None, 1),
        positive=True,
        slider=_minsup_range,
        log=True,
    )
    max_lift: float = param(
        0.5,
        label="Max lift",
        help="How often the items may meet, as a share of what chance would give. 0 is never.",
        legal=(0, 1),
        slider=(0, 1),
    )
    minconf: float | None = param(
        0.0,
        label="Min confidence",
        help="Of the baskets with a rule's left side, the share that must have its right side.",
        legal=(0, 1),
        slider=(0, 1),
        only_if=_RULES,
        folded=True,
    )
    min_expected: float = param(
        5.0,
        label="Fewest by chance",
        help="How many times chance must have the items meet, for their not meeting to count.",
        legal=(0, None),
        folded=True,
    )
    max_length: int | None = param(
        3,
        label="Most items",
        help="Leave out rules with more items than this, the absent one included.",
        legal=(2, None),
        only_if=_RULES,
        folded=True,
    )
    limit: int = support.limit_param()


def answer(job: Job, baskets: Baskets, params: Params) -> Patterns:
    rows, form = len(baskets), params.form
    least = support.least_count(params.minsup, rows)
    longest = 1 if form == "pairs" else _longest(params.max_length)
    table = meetings(job, baskets, longest, least)
    lost = table.complete_from - 1 if table.complete_from > least else 0
    bounds = least, params.min_expected, params.max_lift
    kept = np.empty((6, 0), np.int64)
    for part in shunned(job, baskets, table, *bounds, in_context=form == "left"):
        counts = _counts(table, part, form, rows)
        if form == "pairs":
            passes = table.sets.items[part.place] < table.items[part.item]
        else:
            sure = counts.both >= (params.minconf or 0) * support.INCLUSIVE * counts.left
            passes = sure & (counts.both >= least)
        kept = np.hstack([kept, np.array(part)[:, passes]])
        if kept.shape[1] > params.limit:
            reach = _reach(table, Shunned(*kept), form, rows)
            order = np.argsort(-reach, kind="stable")
            lost = max(lost, int(reach[order[params.limit]]))
            kept = kept[:, np.sort(order[: params.limit])]
    found = Shunned(*kept)
    order = np.lexsort((table.sets.lengths[found.set], -_counts(table, found, form, rows).both))
    found = Shunned(*kept.take(order, axis=1))
    patterns = (
        _pairs(baskets, table, found)
        if form == "pairs"
        else _rules(baskets, table, found, form, longest)
    )
    return cut_short(replace(patterns, notices=() if len(order) else (_NONE,)), lost / max(rows, 1))


def _counts(table: Meetings, found: Shunned, form: str, rows: int) -> Contingency:
    present, absent = table.set_counts[found.set], table.item_counts[found.item]
    if form == "pairs":
        return Contingency(found.together, present, absent, rows)
    if form == "right":
        return Contingency(present - found.together, present, rows - absent, rows)
    by_code = np.zeros(table.items.max(initial=0) + 1, np.int64)
    by_code[table.items] = table.item_counts
    right = by_code[table.sets.items[found.place]]
    return Contingency(present - found.together, found.rows - found.with_item, right, rows)


def _reach(table: Meetings, found: Shunned, form: str, rows: int) -> Indices:
    """The highest count that minsup can ask for without losing the pattern."""
    counts = _counts(table, found, form, rows)
    own = counts.left if form == "pairs" else counts.both
    return np.minimum(own, table.item_counts[found.item])


def _expected(table: Meetings, found: Shunned) -> Array:
    return table.set_counts[found.set] * found.with_item / found.rows


def _chances(table: Meetings, found: Shunned, rows: int) -> Array:
    """Of meeting so seldom among the baskets with the context. The context alone earns nothing."""
    met = found.together
    present, absent = table.set_counts[found.set] - met, found.with_item - met
    cells = present, met, found.rows - present - absent - met, absent
    return measures.fisher_of_cells(cells, rows)


def _pairs(baskets: Baskets, table: Meetings, found: Shunned) -> Patterns:
    counts, items = _counts(table, found, "pairs", len(baskets)), len(baskets.names)
    both, first, second = counts.both, counts.left, counts.right
    chances = _chances(table, found, len(baskets))
    pairs = np.column_stack([table.sets.items[found.place], table.items[found.item]]).ravel()
    columns = {
        "count": both,
        "support": measures.support(counts),
        "expected": _expected(table, found),
        "lift": measures.lift(counts),
        "part_support": np.minimum(first, second) / counts.rows,
        "p_value": chances,
        "p_adjusted": np.minimum(chances * (items * (items - 1) / 2), 1),
        "length": np.full(len(both), 2),
    }
    sets = Coded(np.arange(len(both) + 1) * 2, pairs)
    return Patterns(columns, ListedSpeller(baskets.names, {"items": sets}))


def _rules(baskets: Baskets, table: Meetings, found: Shunned, form: str, longest: int) -> Patterns:
    used, which = np.unique(table.items[found.item], return_inverse=True)
    size, taken = len(baskets.names), set(baskets.names)
    lacking = [baskets.names[code] for code in used]
    absent = [f"no {name}" + " (absent)" * (f"no {name}" in taken) for name in lacking]
    left, right = table.sets.take(found.set), singles(size + which)
    lengths = left.lengths + 1
    if form == "left":
        # The predicted item leaves the set, and the absent one, whose code is higher, ends it.
        stays = np.ones(len(left.items), bool)
        stays[left.starts[:-1] + found.place - table.sets.starts[found.set]] = False
        ends = left.starts[1:] - np.arange(1, len(left) + 1)
        left = Coded(left.starts, np.insert(left.items[stays], ends, right.items))
        right = singles(table.sets.items[found.place].astype(np.int64))
    # On the left, any of the items may be the absent one.
    choices = np.maximum(np.arange(longest + 2) - 1, 1) if form == "left" else 1
    tried = rules_tried(size, longest + 1) * choices
    extra = {"together": found.together, "expected": _expected(table, found)}
    if form == "left":
        chances = _chances(table, found, len(baskets))
        extra |= {"p_value": chances, "p_adjusted": np.minimum(chances * tried[lengths], 1)}
    return Patterns(
        RuleMeasures(_counts(table, found, form, len(baskets)), lengths, tried, extra),
        DerivedSpeller(
            (*baskets.names, *absent),
            {"antecedent": left, "consequent": right},
            {size + at: Lacking(name) for at, name in enumerate(lacking)},
        ),
    )


METHOD = Method(
    "negatives",
    "Negative patterns",
    "Which items keep each other away.",
    "baskets",
    Params,
    answer,
    indexed=("max_lift",),
)

"""Where an item meets a set of others far less often than chance would have it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.patterns.mining.support import INCLUSIVE
from clusterdeck.engine.patterns.sets.scope import kin
from clusterdeck.engine.patterns.variants.meetings import Meetings
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.parallel import blocks

_CELLS_AT_ONCE = 2**19


class Shunned(NamedTuple):
    """Among `rows` baskets with a context, a set of `Meetings` and one of its items keep apart."""

    set: Indices
    item: Indices
    # Where there is a context, the place in `sets.items` of the one item that is not of it.
    place: Indices
    together: Indices
    # The baskets with the context and the item, and all with the context.
    with_item: Indices
    rows: Indices


def shunned(
    job: Job,
    baskets: Baskets,
    table: Meetings,
    least: int,
    min_expected: float,
    max_lift: float,
    in_context: bool,
) -> Iterator[Shunned]:
    """Part by part. `in_context` judges each item of a set among the baskets with its others."""
    height, width = (
        int(np.count_nonzero(c >= least)) for c in (table.set_counts, table.item_counts)
    )
    places = np.arange(table.sets.starts[height]) if in_context else table.sets.starts[:height]
    set_of, totals = owners(table.sets.starts), table.item_counts.astype(np.int32)
    for first, stop in blocks(len(places), _CELLS_AT_ONCE // max(width, 1) + 1) or [(0, 0)]:
        job.report("Comparing with chance", first / max(len(places), 1))
        place = places[first:stop]
        sets, context = set_of[place], table.rest[place] if in_context else np.full(len(place), -1)
        rows = np.where(context < 0, len(baskets), table.set_counts[context])
        is_rare = np.empty((len(place), width), bool)
        shares, bounds = table.set_counts[sets] / rows, (float(min_expected), float(max_lift))
        _judge(table.together, totals, sets, context, shares, *bounds, is_rare)
        at, item = np.divmod(np.flatnonzero(is_rare), max(width, 1))
        telling = ~_by_definition(job, baskets, table, sets[at], table.items[item])
        at, item = at[telling], item[telling]
        met = table.together[sets[at], item].astype(np.int64)
        within = np.where(
            context[at] < 0, table.item_counts[item], table.together[context[at], item]
        )
        yield Shunned(sets[at], item, place[at], met, within, rows[at])


@kernel()
def _judge(
    together: Codes,
    totals: Codes,
    sets: Indices,
    context: Indices,
    shares: Vector,
    min_expected: float,
    max_lift: float,
    is_rare: Mask,
) -> None:
    for row in range(len(sets)):
        met, within = together[sets[row]], totals if context[row] < 0 else together[context[row]]
        for item in range(is_rare.shape[1]):
            expected = within[item] * shares[row]
            is_rare[row, item] = (
                (met[item] * INCLUSIVE <= max_lift * expected)
                & (met[item] < expected * INCLUSIVE)
                & (expected >= min_expected * INCLUSIVE)
            )


def _by_definition(
    job: Job, baskets: Baskets, table: Meetings, sets: Indices, items: Array
) -> Mask:
    """Whether a set holds another level of the item's column, or its group or a member of it."""
    if not len(sets) or not (baskets.columns or baskets.groups):
        return np.zeros(len(sets), bool)
    columns, related = _ties(job, baskets)
    members = table.sets.take(sets)
    other = np.repeat(items, members.lengths).astype(np.int64)
    tied = columns[members.items] == columns[other]
    tied |= np.isin(other * len(columns) + members.items, related)
    return np.logical_or.reduceat(tied, members.starts[:-1])


@stage
def _ties(job: Job, baskets: Baskets) -> tuple[Indices, Indices]:
    """A number for each item that only those of its column share, and the pairs of kin as one."""
    size = len(baskets.names)
    column_of = {item: size + at for at, own in enumerate(baskets.columns.values()) for item in own}
    numbers = np.array([column_of.get(name, at) for at, name in enumerate(baskets.names)], np.int64)
    pairs = np.array(kin(job, baskets), np.int64).reshape(-1, 2)
    return numbers, np.append(pairs @ [size, 1], pairs @ [1, size])

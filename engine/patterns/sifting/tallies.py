"""Sifted patterns summed up by their items."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.patterns.sifting.listing import Listing
from clusterdeck.engine.running.compiling import kernel


@dataclass(frozen=True, slots=True, eq=False)
class Pairs:
    """Of the rules with a right item (a row) and a left item (a column)."""

    rules: Indices
    # How many of them beat chance, the sum of their lifts, and their highest support.
    sure: Indices
    lift: Matrix
    support: Matrix


def item_uses(listing: Listing, kept: Mask) -> list[Indices]:
    """For each side, how many of the kept patterns have each item there."""
    uses = [np.zeros(len(listing.names), np.int64) for _ in listing.parts]
    for coded, counts in zip(listing.sides().values(), uses, strict=False):
        _count_uses(coded.starts, coded.items, kept, counts)
    return uses


def most(counts: Array, wanted: int) -> Indices:
    """The items with the highest counts above 0."""
    return np.argsort(-counts, kind="stable")[: min(wanted, int(np.count_nonzero(counts)))]


def pairs(listing: Listing, kept: Mask, left: Indices, right: Indices) -> Pairs:
    """An itemset has all its items on both sides."""
    sides = list(listing.sides().values())
    places = np.full((2, len(listing.names)), -1, np.int64)
    places[0, left], places[1, right] = np.arange(len(left)), np.arange(len(right))
    sure = listing.sure()
    lift, support = (
        listing.column(name).astype(float) if name in listing.measures else np.ones(len(listing))
        for name in ("lift", "support")
    )
    totals = np.zeros((len(right), len(left), 4))
    lists = sides[0].starts, sides[0].items, sides[-1].starts, sides[-1].items
    _add_pairs(*lists, places, kept, kept if sure is None else sure, lift, support, totals)
    rules, sure_rules = totals[..., 0].astype(np.int64), totals[..., 1].astype(np.int64)
    return Pairs(rules, sure_rules, totals[..., 2], totals[..., 3])


@kernel()
def _count_uses(starts: Indices, items: Codes, kept: Mask, counts: Indices) -> None:
    for row in range(len(kept)):
        if kept[row]:
            for at in range(starts[row], starts[row + 1]):
                counts[items[at]] += 1


@kernel()
def _add_pairs(
    left_starts: Indices,
    left: Codes,
    right_starts: Indices,
    right: Codes,
    places: Indices,
    kept: Mask,
    sure: Mask,
    lift: Vector,
    support: Vector,
    totals: Array,
) -> None:
    for rule in range(len(kept)):
        if not kept[rule]:
            continue
        for outer in range(right_starts[rule], right_starts[rule + 1]):
            row = places[1, right[outer]]
            if row < 0:
                continue
            for inner in range(left_starts[rule], left_starts[rule + 1]):
                column = places[0, left[inner]]
                if column >= 0 and left[inner] != right[outer]:
                    totals[row, column, 0] += 1
                    totals[row, column, 1] += sure[rule]
                    totals[row, column, 2] += lift[rule]
                    totals[row, column, 3] = max(totals[row, column, 3], support[rule])

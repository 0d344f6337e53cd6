"""One rule or itemset: its sentence, its two-by-two table and the baskets behind it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices, Mask
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.mining.spelling import named
from clusterdeck.engine.patterns.sets.holders import holding
from clusterdeck.engine.patterns.sifting import wording
from clusterdeck.engine.patterns.sifting.listing import SIGNIFICANCE, Listing, Spelling
from clusterdeck.engine.patterns.sifting.recount import as_spelled, compared
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Rule:
    listing: Listing
    row: int
    mined: Baskets

    def __repr__(self) -> str:
        return f"<{self.sentence}>"

    @cached_property
    def sides(self) -> Spelling:
        """The left and the right items, or an itemset's."""
        return self.listing.spellings(np.array([self.row]))[0]

    @cached_property
    def measures(self) -> dict[str, Any]:
        values = self.listing.measured(np.array([self.row]))
        plain = {name: column.tolist()[0] for name, column in values.items()}
        worded = {n: words[plain[n]] for n in plain if (words := self.listing.words(n))}
        return plain | worded

    @property
    def readings(self) -> pd.DataFrame:
        """Each measure as text, and how to read it."""
        listing = self.listing
        rows = [
            (listing.title(name), wording.measure_text(listing, name, value), listing.reading(name))
            for name, value in self.measures.items()
        ]
        return pd.DataFrame(rows, list(self.measures), ["measure", "value", "reading"])

    @property
    def sentence(self) -> str:
        cells = self.table.to_numpy().ravel().tolist()
        if len(self.sides) == 1:
            said = wording.set_sentence(self.sides[0], cells[0], len(self.mined))
        else:
            said = wording.rule_sentence(self.sides[0], self.sides[1], cells)
        if "difference" in self.measures:
            said += " " + wording.contrast_sentence(self.sides[1], cells)
        if "expected" in self.measures:
            met = self.measures.get("together", cells[0])
            said += " " + wording.shunning_sentence(met, self.measures["expected"], len(self.sides))
        if "p_adjusted" in self.measures:
            said += " " + wording.chance_sentence(self.measures["p_adjusted"] <= SIGNIFICANCE)
        return said

    @property
    def table(self) -> pd.DataFrame:
        """Baskets with and without the left side, by those with and without the right.

        An itemset's last item stands for its right side.
        """
        left, right = self._holders
        cells = np.bincount(
            (2 * ~left + ~right)[compared(self.listing, self.mined)], minlength=4
        ).reshape(2, 2)
        items = [item for side in self.sides for item in side]
        cut = len(self.sides[0]) - (len(self.sides) == 1)
        texts = (wording.together(side) or "anything" for side in (items[:cut], items[cut:]))
        index, columns = ([f"with {text}", "without"] for text in texts)
        return pd.DataFrame(cells, index, columns)

    def basket_rows(self, exceptions: bool = False) -> Indices:
        left, right = self._holders
        return np.flatnonzero(left & (~right if exceptions else right))

    def baskets(self, exceptions: bool = False) -> pd.DataFrame:
        """The baskets that hold the whole rule, or with `exceptions` only its left side."""
        return self.listed(self.basket_rows(exceptions))

    def listed(self, rows: Indices) -> pd.DataFrame:
        """Each basket's id, or else its number from 1, its time if it has one, and its items."""
        baskets, traits = self.mined, self.mined.traits
        columns: dict[str, Any] = {}
        if not traits.id:
            columns["basket"] = (rows if traits.rows is None else traits.rows[rows]) + 1
        for name in filter(None, (traits.id, traits.time)):
            columns[name] = np.array([*traits[name].levels, ""], object)[traits[name].codes[rows]]
        items = named(baskets.names, {"items": Coded(baskets.starts, baskets.items).take(rows)})
        frame = pd.DataFrame(columns)
        frame["all items" if "items" in frame else "items"] = pd.Series(
            items["items"], dtype=object
        )
        return frame

    @property
    def _holders(self) -> tuple[Mask, Mask]:
        return _holders(self.listing.job, self.listing, self.row, self.mined)


@stage
def _holders(job: Job, listing: Listing, row: int, baskets: Baskets) -> tuple[Mask, Mask]:
    sides: list[Array] = [c.items for c in listing.patterns.spell.codes(np.array([row])).values()]
    left, right = sides if len(sides) == 2 else (sides[0][:-1], sides[0][-1:])
    among, baskets = compared(listing, baskets), as_spelled(listing, baskets)
    return holding(baskets, left) & among, holding(baskets, right) & among

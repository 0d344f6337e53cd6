"""What each view of the Rules page draws from, and what it hands back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup

from clusterdeck.components.figure import Figure
from clusterdeck.components.rule_plots import marks
from clusterdeck.components.rule_plots.marks import Item, Rule
from clusterdeck.engine.arrays import Array, Indices
from clusterdeck.engine.patterns.sifting.listing import Listing
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.pages.rules.mining import Mining
from clusterdeck.pages.shared import pattern_picks, pattern_table
from clusterdeck.pages.shared.pattern_picks import PATTERN, pick
from clusterdeck.pages.view import View


@dataclass(frozen=True)
class Drawn:
    picture: Figure | Markup
    # Above it: how to read it, and its own lists and buttons.
    key: str = ""
    tools: Markup = field(default_factory=Markup)


@dataclass(frozen=True)
class RulesView:
    # Goes into the URL as `plot`.
    name: str
    title: str
    draw: Callable[["Scene"], Drawn]
    suits: Callable[["Scene"], bool] = lambda _: True
    # With nothing to list, the page says why instead of drawing it.
    needs_patterns: bool = True
    # Slow parts, which follow the picture.
    afterwards: Callable[["Scene"], None] = lambda _: None


@dataclass(frozen=True, eq=False)
class Scene:
    view: View
    mining: Mining
    # What the table lists, and the same before a lasso narrowed it.
    shortlist: Shortlist
    unlassoed: Shortlist

    @classmethod
    def of(cls, mining: Mining) -> "Scene":
        listed = pattern_table.listed(mining.view, mining.run())
        return cls(mining.view, mining, listed, listed)

    @property
    def listing(self) -> Listing:
        return self.unlassoed.listing

    @cached_property
    def has_sides(self) -> bool:
        return len(self.listing.parts) == 2

    @property
    def noun(self) -> str:
        return "rule" if self.has_sides else "itemset"

    @cached_property
    def picked(self) -> int | None:
        return pattern_table.picked(self.view, self.shortlist)

    def slots(self, rows: Indices | slice) -> Array:
        """The colours of these patterns, as positions in `marks.COLORS`."""
        listing, sure = self.listing, self.listing.sure()
        lift = listing.column("lift")[rows] if "lift" in listing.measures else None
        count = len(listing.column("count")[rows])
        return marks.color_slots(count, lift, None if sure is None else sure[rows])

    def filtering(self, name: str, place: str = "with_items") -> str:
        """The pick that lists only the patterns with this item, or lifts that filter."""
        is_on = name in getattr(self.shortlist.sieve, place)
        return pick("remove" if is_on else "add", place, name)

    def items(self, codes: Iterable[int]) -> list[Item]:
        sieve, picked = self.shortlist.sieve, pattern_picks.picked(self.view) or ()
        marked = {*sieve.with_items, *sieve.with_left, *sieve.with_right}.union(*picked)
        names = (self.listing.names[code] for code in codes)
        return [Item(name, self.filtering(name), name in marked) for name in names]

    def leading(self, most: int, most_items: int) -> tuple[Indices, list[Item], list[Rule]]:
        """The picked pattern and the table's first, as far as their items have room."""
        picked = [] if self.picked is None else [self.picked]
        rows = np.array(list(dict.fromkeys([*picked, *self.shortlist.rows(most).tolist()])))
        sides = [
            [each.tolist() for each in np.split(coded.items, coded.starts[1:-1])]
            for coded in self.listing.patterns.spell.codes(rows).values()
        ]
        patterns: list[tuple[list[int], list[int]]] = []
        uses: dict[int, int] = {}
        for left, *right in zip(*sides, strict=True):
            pattern = left, right[0] if right else []
            if len(patterns) > len(picked) and len({*uses, *left, *pattern[1]}) > most_items:
                break
            patterns.append(pattern)
            uses |= {code: uses.get(code, 0) + 1 for side in pattern for code in side}
        rows, place = rows[: len(patterns)], {code: at for at, code in enumerate(uses)}
        texts = pattern_table.rows_text(self.shortlist, rows)
        looks = self.slots(rows), self.listing.column("count")[rows], self.listing.spellings(rows)
        rules = [
            Rule(
                # The most used items first, so that lines which share them run together.
                [place[code] for code in sorted(left, key=lambda code: -uses[code])],
                [place[code] for code in right],
                marks.COLORS[slot],
                float(count),
                [f"{title}: {text}" for title, text in texts.iloc[at].items()],
                pick("set", PATTERN, spelling),
                rows[at] == self.picked,
            )
            for at, ((left, right), slot, count, spelling) in enumerate(
                zip(patterns, *looks, strict=True)
            )
        ]
        return rows, self.items(uses), rules

"""What sets a group apart in each column, on one scale for numbers, categories and words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.explanation.attributes import Attribute
from clusterdeck.engine.explanation.bins import MISSING
from clusterdeck.engine.explanation.gaps import WAYS, Way

_YES, _NO = ("yes", "true"), ("no", "false", "none")
_DATED = {"high": "late", "low": "early", "mid": "mid"}


class Finding(NamedTuple):
    # The attribute's position.
    at: int
    way: Way
    # The largest gap between the group's share and the other rows' share in any one range or
    # choice of levels: 0 where they are alike, and 1 where this column alone tells them apart.
    strength: float
    # The bins from `first` to `last` are the range, or the level that it has or lacks.
    first: int
    last: int

    def phrase(self, attribute: Attribute) -> str:
        name = attribute.column
        if self.way == "same":
            return f"{attribute.title} like the rest"
        if self.way in _DATED and attribute.is_flag:
            return f"{'no ' * (self.way == 'low')}{name}"
        if self.way in _DATED and attribute.pair:
            return f"{name} {attribute.levels[self.way == 'high']}"
        if self.way in _DATED:
            return f"{_DATED[self.way] if attribute.kind == 'date' else self.way} {name}"
        if attribute.kind == "word":
            return f"{'no ' * (self.way == 'lacks')}“{attribute.levels[1]}”"
        if self.first == MISSING:
            return f"{name} {'missing' if self.way == 'has' else 'known'}"
        level = attribute.level(self.first)
        if self.way == "has" and level.lower() in (*_YES, *_NO):
            return f"{'no ' * (level.lower() in _NO)}{name}"
        if level.lower() in _NO:
            return f"with {name}"
        if self.way == "has" and name.lower() in level.lower().replace(" ", ""):
            return level
        return f"{name} {'not ' * (self.way == 'lacks')}{level}"

    def holds(self, codes: Array) -> Array:
        return np.asarray(((codes >= self.first) & (codes <= self.last)) != (self.way == "lacks"))


def findings(gaps: Array) -> Iterator[Finding]:
    """From the records of `ranked_gaps`."""
    return (Finding(at, WAYS[way], *rest) for at, way, *rest in gaps.tolist())

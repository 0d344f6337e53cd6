"""What is handed over: one data set's results, as their user last saw them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.patterns.journeys.labels import Cohort
from clusterdeck.engine.patterns.sifting.listing import Spelling
from clusterdeck.engine.results import ClusterResult, MapResult, PatternResult, Result
from clusterdeck.engine.results.shortlist import Look, Shortlist


@dataclass(frozen=True, eq=False)
class Listed:
    shortlist: Shortlist
    starred: tuple[Spelling, ...] = ()
    # Of journeys: the parameters of `Drawing` that were set.
    drawing: Mapping[str, object] = field(default_factory=dict)
    # Of journeys: the two groups of cases that stand side by side, and the column that parts them.
    compared: tuple[Cohort, ...] = ()
    split: Look | None = None
    # Its groups come from another clustering than the bundle's segments.
    is_outdated: bool = False


@dataclass(frozen=True, eq=False)
class Bundle:
    data: Dataset
    segments: Segments | None = None
    # Maps, networks and further clusterings. The first map is the one that rows are placed on.
    others: tuple[Result[Any], ...] = ()
    patterns: tuple[Listed, ...] = ()
    # The clusters' colours, as a URL spells them.
    colors: str = ""

    @classmethod
    def of(cls, data: Dataset, segments: Segments | None, found: Iterable[Any]) -> "Bundle":
        """`found` are results, segments and shortlists."""
        patterns, others = [], []
        for each in found:
            if isinstance(each, PatternResult | Shortlist):
                patterns.append(Listed(each if isinstance(each, Shortlist) else Shortlist(each)))
            else:
                others.append(getattr(each, "result", each))
        apart = (each for each in others if not segments or each is not segments.result)
        return cls(data, segments, tuple(apart), tuple(patterns))

    @property
    def results(self) -> list[Result[Any]]:
        first: list[ClusterResult] = [self.segments.result] if self.segments else []
        return [*first, *self.others, *(each.shortlist.result for each in self.patterns)]

    @property
    def map(self) -> MapResult | None:
        """The one that was clustered, or else the first that was drawn."""
        maps = self.segments and self.segments.result.on, *self.others
        return next((each for each in maps if isinstance(each, MapResult)), None)

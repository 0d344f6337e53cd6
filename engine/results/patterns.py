"""A miner's result."""

from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.inputs import Baskets
from clusterdeck.engine.contract.outcomes import Patterns
from clusterdeck.engine.results import second_look
from clusterdeck.engine.results.result import Result
from clusterdeck.engine.results.rule import Rule
from clusterdeck.engine.results.scores import Score
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.results.uses import Uses


class PatternResult(Result[Patterns], Uses):
    sweep_scores = ("count", "complete")

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def count(self) -> int:
        return len(self)

    @property
    def complete(self) -> bool:
        """False when `limit` cut the search short."""
        return self.outcome.complete

    @property
    def complete_from(self) -> float | None:
        """Where `limit` cut in, the support from which nothing is missing, if there is one."""
        return self.outcome.complete_from

    def to_frame(self, rows: Indices | None = None) -> pd.DataFrame:
        """A row per pattern, the most frequent first; or just those numbered in `rows`."""
        if rows is None:
            rows = np.arange(len(self))
        items = {
            name: pd.Series(spelled, dtype=object)
            for name, spelled in self.outcome.spell(rows).items()
        }
        return pd.DataFrame({**items, **self.outcome.measured(rows)})

    def sift(self, **options: Any) -> Shortlist:
        """Search, filter and sort, such as `search="milk", min_lift=2, sort="-lift"`."""
        return Shortlist(self).sift(**options)

    def rule(self, which: Any = 0, right: Any = None) -> Rule:
        """One pattern's sentence, table and baskets: by its row, or by its left and right items."""
        return Shortlist(self).rule(which, right)

    def check(self, other: Any = None, **how: Any) -> Shortlist:
        """Count in `other` data; or in a `held_out` share, drawn with `seed` or the `later` one."""
        return Shortlist(self).check(other, **how)

    def compare(self, by: str, level: object = None) -> Shortlist:
        """The patterns of one level of the column `by`, beside everyone else's."""
        return Shortlist(self).compare(by, level)

    def between(self, by: str, left: object = None, right: object = None) -> Shortlist:
        """Each pattern's support in the cases at one level of `by`, and at another or the rest."""
        return Shortlist(self).between(by, left, right)

    def weighted(self) -> Shortlist:
        """Those that are both long and frequent first."""
        return Shortlist(self).weighted()

    def mined_on(self, baskets: Baskets, **changes: object) -> "PatternResult":
        """With the same parameters, but for `changes`, on some of the baskets."""
        method = self._declared
        # Left out, a parameter that was set to none would get its default back.
        unset = {name: "none" for name, spec in method.params.items() if spec.optional}
        given = unset | {name: value for name, value in self.params.items() if value is not None}
        data = second_look.narrowed(self.data, baskets)
        return type(self)(self.job, data, method, given | changes)

    def _scores(self) -> dict[str, Score]:
        counts = {"count": Score(self.__len__), "complete": Score(lambda: self.complete)}
        return counts | super()._scores()

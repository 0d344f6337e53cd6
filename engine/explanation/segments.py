"""A clustering as segments: groups that have names and notes, and may be merged."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.explanation.examples import Examples, examples
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.explanation.profiles import Profiles
from clusterdeck.engine.explanation.proposals import proposed_names
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results import ClusterResult
from clusterdeck.engine.running.lazy import cached_property

NOT_A_CLUSTERING = Problem('Segments are made from a clustering, such as data.run("kmeans", k=5).')


class Segments(Profiles):
    """`labels` has each row's group after the merges."""

    def __init__(self, result: ClusterResult, naming: Naming | None = None) -> None:
        if not isinstance(result, ClusterResult):
            raise NOT_A_CLUSTERING.error()
        self.result = result
        self.naming = (naming or Naming()).bound_to(result.outcome.labels)
        super().__init__(result.job, result.data, self.naming.merged(result.outcome.labels))

    @cached_property
    def names(self) -> dict[int, str]:
        """By group number: the user's name, or else a proposed one."""
        strays = registry.find(self.result.method).strays
        return proposed_names(self, strays, self.naming.group_names)

    @cached_property
    def notes(self) -> dict[int, str]:
        return self.naming.group_notes

    @property
    def notices(self) -> list[str]:
        """What was approximated, filled in or left out on the way to the groups."""
        return [*self.result.outcome.notices, *self.data.notices_on("features")]

    def examples(self, number: int) -> Examples:
        """`rivals` are groups, as all numbers here are."""
        self.rows(number)
        outcome, members = self.result.outcome, self.naming.members(number)

        def compute() -> Examples:
            found = examples(self.result.input.values, outcome.labels, members, outcome.centers)
            rivals = self.naming.merged(found.rivals.astype(np.int32)).astype(np.int64)
            return Examples(found.typical, found.borderline, rivals)

        return self._kept(f"examples {self.result.key}", number, compute)

    def _summary(self, number: int) -> dict[str, Any]:
        members = ", ".join(map(str, self.naming.members(number)))
        return super()._summary(number) | {"made_of": members}

    def _tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        rows = {name: partial(self._example_rows, name) for name in ("typical", "borderline")}
        return super()._tables() | rows

    def _example_rows(self, which: str) -> pd.DataFrame:
        found = [self.examples(number) for number in self._each("Choosing rows")]
        rows = self.to_frame().iloc[np.concatenate([getattr(each, which) for each in found])]
        rivals = np.concatenate([each.rivals for each in found])
        return rows if which == "typical" else beside(rows, {"next_cluster": rivals})

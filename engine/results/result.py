"""What every result has."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

import pandas as pd

from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Clustering, Embedding, Patterns
from clusterdeck.engine.contract.params import Value
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.networks.network import Network
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.results.scores import Score, Scores
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property

UNKNOWN_TABLE = Problem("This result has no table called {name!r}. It has {known}.")

Outcome = TypeVar("Outcome", Clustering, Embedding, Network, Patterns)
Tables = dict[str, Callable[[], pd.DataFrame]]


class Result(Generic[Outcome]):
    sweep_scores: ClassVar[tuple[str, ...]]

    def __init__(
        self, job: Job, data: Dataset, method: Method[Any, Any, Any], given: Mapping[str, object]
    ) -> None:
        self.job, self.data, self.method = job, data, method.name
        self._declared = method
        self.input: Any = data.take(method.takes)
        self._data_notices = data.notices_on(method.takes)
        self.settings = method.resolve(method.context(job, self.input, given))
        self.outcome: Outcome = method.solve(job, self.input, self.settings)

    @cached_property
    def key(self) -> str:
        return content_key(self.data, self._declared, self.settings)

    @property
    def params(self) -> dict[str, Value]:
        return {name: getattr(self.settings, name) for name in self._declared.params}

    @property
    def notices(self) -> list[str]:
        """What was approximated, filled in or left out, the method's own notices first."""
        return list(dict.fromkeys([*self.outcome.notices, *self._data_notices]))

    @cached_property
    def scores(self) -> Scores:
        return Scores(self.job, self.key, self._scores())

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return list(self._tables())

    def table(self, name: str) -> pd.DataFrame:
        """Something else that the result has to say, such as a mixture's `memberships`."""
        tables = self._tables()
        if name not in tables:
            raise UNKNOWN_TABLE.error(name=name, known=", ".join(tables) or "none")
        table = tables[name]()
        if table.index.name != "row" or name not in self._declared.tables:
            return table.copy()
        rows = self.data.own_frame.iloc[table.index]
        return beside(rows, {str(column): cells.array for column, cells in table.items()})

    @property
    def count(self) -> int:
        """How many clusters, communities, patterns or mapped rows there are."""
        raise NotImplementedError

    def to_frame(self) -> pd.DataFrame:
        raise NotImplementedError

    def _scores(self) -> dict[str, Score]:
        return {
            name: Score(self._bound(own.compute), own.label, own.reading, own.noise)
            for name, own in self._declared.scores.items()
        }

    def _tables(self) -> Tables:
        return {name: self._bound(build) for name, build in self._declared.tables.items()}

    def _bound(self, compute: Callable[[Job, Any, Any], Any]) -> Callable[[], Any]:
        return partial(compute, self.job, self.input, self.settings)

    def __repr__(self) -> str:
        given = {name: value for name, value in self.params.items() if value is not None}
        settings = ", ".join(f"{name}={value!r:.60}" for name, value in given.items())
        return f"<{self.method}({settings}): count {self.count:,}>"

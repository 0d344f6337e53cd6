"""A method: its parameters, and the function that answers one setting of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.params import Context, Param, declared
from clusterdeck.engine.running.jobs import Job, stage

Data = TypeVar("Data")
Params = TypeVar("Params")
Outcome = TypeVar("Outcome")

Takes = Literal["features", "baskets", "sequences"]


@dataclass(frozen=True, slots=True)
class Sampled:
    """A score that was estimated from so many rows."""

    value: float
    rows: int


@dataclass(frozen=True, slots=True)
class OwnScore(Generic[Data, Params]):
    """A score that only this method has. It is computed on first use; None is "not defined"."""

    label: str
    # Which way is better, such as "lower is better".
    reading: str
    compute: Callable[[Job, Data, Params], float | Sampled | None]
    # How noise rows count, if the method has any.
    noise: str = ""


@dataclass(frozen=True, slots=True)
class Method(Generic[Data, Params, Outcome]):
    """`answer` runs on every slider move, so it keeps its slow parts in `@stage` functions."""

    name: str
    title: str
    summary: str
    takes: Takes
    params_type: type[Params]
    answer: Callable[[Job, Data, Params], Outcome]
    # A slider that no index answers: its neighbouring positions are computed ahead of the hand.
    prefetch: str | None = None
    # Sliders that an index answers, so quickly that their strips fill unasked.
    indexed: tuple[str, ...] = ()
    # For a map, where new rows of features lie on it.
    place: Callable[[Job, Data, Params, Matrix], Matrix] | None = None
    # For a miner, up to so many of its patterns as columns of ticks; or else those of these names.
    columns: Callable[[Data, int, list[str]], pd.DataFrame] | None = None
    # For a miner that looks only at a part of each case, the cases as far as it looks.
    searched: Callable[[Job, Data, Params], Data] | None = None
    # It takes a table's columns as series, and answers for each series instead of each row.
    compares_series: bool = False
    # What a clustering calls the rows that it leaves out.
    strays: str = "noise"
    # Parameters whose default follows a slider. The dashboard holds them, to keep their index.
    held: tuple[str, ...] = ()
    # What else it can hand over, by name, such as a mixture's memberships. A table whose index is
    # named "row" is about the rows at those positions, and is joined to their own cells.
    tables: Mapping[str, Callable[[Job, Data, Params], pd.DataFrame]] = field(default_factory=dict)
    scores: Mapping[str, OwnScore[Data, Params]] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return self.name

    @property
    def params(self) -> dict[str, Param]:
        params_type: type = self.params_type
        return declared(params_type)

    def context(self, job: Job, data: Data, given: Mapping[str, object]) -> Context[Data]:
        return Context(job, data, self.params, given)

    def resolve(self, context: Context[Data]) -> Params:
        if misfit := context.misfit():
            raise misfit[1]
        return self.params_type(**{name: context[name] for name in self.params})

    def solve(self, job: Job, data: Data, params: Params) -> Outcome:
        outcome: Outcome = _solve(job, self, data, params)
        return outcome

    def run(self, job: Job, data: Data, **given: object) -> Outcome:
        """Validate `given`, fill in the defaults, and answer."""
        return self.solve(job, data, self.resolve(self.context(job, data, given)))


@stage
def _solve(job: Job, method: Method[Any, Any, Any], data: object, params: object) -> Any:
    return method.answer(job, data, params)

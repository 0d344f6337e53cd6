"""A method: its parameters, and the function that answers one setting of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from clusterdeck.engine.jobs import Job, stage
from clusterdeck.engine.params import Context, Param, declared

Data = TypeVar("Data")
Params = TypeVar("Params")
Outcome = TypeVar("Outcome")

Takes = Literal["features", "baskets", "sequences"]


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

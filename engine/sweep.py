"""One method at many settings, as a table."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from clusterdeck.engine import registry
from clusterdeck.engine.contract.params import Context, Param, Value
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.results import Result, run
from clusterdeck.engine.results.likeness import footprint
from clusterdeck.engine.running.batches import Batch, each
from clusterdeck.engine.running.cache import Cache, content_key
from clusterdeck.engine.running.jobs import Job, stage

MAX_SETTINGS = 10_000
AGREEMENT = "agreement"

NOTHING_TO_SWEEP = Problem("Give several values for at least one parameter: {known}.")
NO_VALUES = Problem("The range of {name} is empty. Give at least one value.")
TOO_MANY_SETTINGS = Problem(
    f"A sweep takes at most {MAX_SETTINGS:,} settings. Use a larger step or a shorter range."
)
UNKNOWN_SCORE = Problem("{method} has no score called {name!r}. Use {known}.")

Axes = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Trial:
    """A method on some data, with the parameters that were given. The rest take their defaults."""

    data: Dataset
    method: str
    given: Mapping[str, object]

    @property
    def key(self) -> str:
        return content_key(self.data, self.method, sorted(self._parsed().items()))

    def at(self, **changes: object) -> "Trial":
        return replace(self, given={**self.given, **changes})

    def without(self, *names: str) -> "Trial":
        """Without these parameters, and without those that stand instead of them."""
        declared = registry.find(self.method).params
        rivals = [(name, spec.instead_of) for name, spec in declared.items() if spec.instead_of]
        gone = {*names, *(name for pair in rivals if set(pair) & set(names) for name in pair)}
        return replace(self, given={n: v for n, v in self.given.items() if n not in gone})

    def varying(self, *names: str) -> "Trial":
        """`without` these, and without what a change of them outdates in the dashboard."""
        declared = registry.find(self.method).params
        choices = {name for name in names if declared[name].choices}
        bound = (n for n, spec in declared.items() if spec.only_if and spec.only_if[0] in choices)
        outdated = {*lengths_in(declared), *bound} if choices else set()
        kept = self.without(*names).given
        return replace(self, given={n: v for n, v in kept.items() if n not in outdated})

    @property
    def source(self) -> Dataset:
        """The data as the method sees it."""
        return self.data.seen_by(registry.find(self.method))

    def context(self, job: Job) -> Context[Any]:
        method = registry.find(self.method)
        return method.context(job, self.source.take(method.takes), self.given)

    def run(self, job: Job) -> Result[Any]:
        return run(job, self.data, self.method, self.given)

    def _parsed(self) -> dict[str, object]:
        """So that 0.3 and "0.30" are one setting. An unknown name is refused when it is run."""
        declared = registry.find(self.method).params
        given = {name: value for name, value in self.given.items() if value is not None}
        return {n: declared[n].parse(v) if n in declared else v for n, v in given.items()}


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """What is kept of the result at one setting."""

    params: Mapping[str, Value] = field(default_factory=dict)
    scores: Mapping[str, Any] = field(default_factory=dict)
    # See `results.likeness`. None unless the agreement was asked for.
    footprint: Any = None
    # Why there is no result.
    failure: str = ""


@stage
def read(job: Job, trial: Trial, scores: tuple[str, ...] | None) -> Reading:
    """With None, the usual scores of the method's family."""
    result = trial.run(job)
    wanted = result.sweep_scores if scores is None else scores
    values: dict[str, Any] = {}
    for name in wanted:
        if name != AGREEMENT and name not in result.scores:
            known = ", ".join([*result.scores, AGREEMENT])
            raise UNKNOWN_SCORE.error(method=trial.method, name=name, known=known)
        value = result.scores.get(name)
        values[name] = math.nan if value is None else value
    return Reading(result.params, values, footprint(result) if AGREEMENT in wanted else None)


def attempt(job: Job, trial: Trial, scores: tuple[str, ...] | None) -> Reading:
    """`read`, where a setting that is refused gives its reason instead."""
    try:
        return read(job, trial, scores)
    except InputError as error:
        return _gap(error)


def read_each(
    job: Job, trials: Sequence[Trial], scores: tuple[str, ...] | None, gaps: bool
) -> Iterator[Reading]:
    """`read` for each, or with `gaps` `attempt`, by the job's executor."""
    text = "Setting {number:,} of {total:,}"
    return each(job, Batch(text, read, trials, (scores,), refused=_gap if gaps else None))


def _gap(error: InputError) -> Reading:
    return Reading(failure=str(error))


class Passing:
    """A cache for a pass over many settings, which keeps their answers out of the shared one.

    What one setting computes is held for the next. If that one reads it too, it is an index
    rather than an answer, and is shared.
    """

    def __init__(self, shared: Cache) -> None:
        self._shared = shared
        self._own: dict[str, Any] = {}
        self._before: dict[str, Any] = {}

    def get(self, key: str) -> Any:
        if (reused := self._before.pop(key, None)) is not None:
            self._shared.set(key, reused)
        return self._own[key] if key in self._own else self._shared.get(key)

    def set(self, key: str, value: Any) -> None:
        if isinstance(value, Reading):
            self._shared.set(key, value)
            self._before, self._own = self._own, {}
        else:
            self._own[key] = value


def lengths_in(params: Mapping[str, Param]) -> tuple[str, ...]:
    """Those like a radius or a cut's height, whose unit a distance, a map or a scaling sets."""
    return tuple(name for name, spec in params.items() if spec.length or spec.instead_of)


def is_list(spec: Param) -> bool:
    """Constraints and centres are lists by nature. A duration is read too, but has a range."""
    return spec.read is not None and spec.legal == (None, None)


def axes_of(method: str, given: Mapping[str, object]) -> dict[str, list[Any]]:
    """The parameters that were given several values, with those values."""
    held = [name for name, spec in registry.find(method).params.items() if is_list(spec)]
    axes = {
        name: list(itertools.islice(values, MAX_SETTINGS + 1))
        for name, values in given.items()
        if isinstance(values, Iterable) and not isinstance(values, str) and name not in held
    }
    for name, values in axes.items():
        if not values:
            raise NO_VALUES.error(name=name)
    if math.prod(map(len, axes.values())) > MAX_SETTINGS:
        raise TOO_MANY_SETTINGS.error()
    return axes


def readings(
    job: Job, trial: Trial, axes: Axes, scores: tuple[str, ...] | None, gaps: bool = False
) -> Iterator[Reading]:
    """One for each combination, the last axis changing fastest. With `gaps`, one may fail."""
    settings = [dict(zip(axes, at, strict=True)) for at in itertools.product(*axes.values())]
    trials = [trial.at(**setting) for setting in settings]
    for setting, found in zip(settings, read_each(job, trials, scores, gaps), strict=True):
        yield replace(found, params=setting) if found.failure else found


def rows_of(axes: Axes, found: Iterable[Reading]) -> Iterator[dict[str, Any]]:
    """The table's rows. A setting's agreement is with the one before it along each axis."""
    lengths = [len(values) for values in axes.values()]
    strides = [math.prod(lengths[axis + 1 :]) for axis in range(len(lengths))]
    recent: dict[int, Any] = {}
    for at, reading in enumerate(found):
        row = {**{name: reading.params[name] for name in axes}, **reading.scores}
        if (own := reading.footprint) is not None:
            along = {}
            for name, length, stride in zip(axes, lengths, strides, strict=True):
                before = recent.get(at - stride) if at // stride % length else None
                along[f"{AGREEMENT}_{name}"] = math.nan if before is None else own.agreement(before)
            known = [value for value in along.values() if not math.isnan(value)]
            row[AGREEMENT] = sum(known) / len(known) if known else math.nan
            row |= along if len(axes) > 1 else {}
            recent[at] = own
        recent.pop(at - strides[0], None)
        yield row | ({"failure": reading.failure} if reading.failure else {})


def sweep(
    job: Job, data: Dataset, name: str, given: Mapping[str, object], scores: Sequence[str] | None
) -> pd.DataFrame:
    """A row for each combination of the parameters that were given several values."""
    if not (axes := axes_of(name, given)):
        raise NOTHING_TO_SWEEP.error(known=", ".join(registry.find(name).params))
    wanted = None if scores is None else tuple(scores)
    return pd.DataFrame(rows_of(axes, readings(job, Trial(data, name, given), axes, wanted)))

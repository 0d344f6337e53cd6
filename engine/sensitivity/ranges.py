"""The values to try for any parameter, where the user names none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clusterdeck.engine import registry
from clusterdeck.engine.contract.params import Context, Param, Range
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.sweep import Trial

EMPTY_RANGE = Problem("The range of {name} runs from {low:g} down to {high:g}. Start it lower.")

_WHOLE_STEPS = 7
_FACTOR = 4
_WIDE = 30


def sweep_values(
    job: Job,
    trial: Trial,
    name: str,
    most: int,
    low: float | None = None,
    high: float | None = None,
) -> list[Any]:
    """Every choice that the data allows, or up to `most` round numbers across the usual range."""
    spec, context = registry.find(trial.method).params[name], trial.context(job)
    if spec.choices:
        return list(context.offered(name))
    if spec.read:
        # A duration, which is tried in whole steps.
        first = int(spec.legal[0] or 0) if low is None else int(low)
        last = first + _WHOLE_STEPS if high is None else max(int(high), first)
        return [str(value) for value in spaced(range(first, last + 1), most)]
    stops = context.stops(name)
    if not stops or low is not None or high is not None:
        usual = (stops[0], stops[-1]) if stops else _around(spec, context[name])
        # A limit that is not legal for this parameter is refused in its own words.
        ends: Any = [
            u if end is None else spec.parse(end) for u, end in zip(usual, (low, high), strict=True)
        ]
        if ends[0] > ends[1]:
            raise EMPTY_RANGE.error(name=name, low=ends[0], high=ends[1])
        wide = replace(spec, slider=tuple(ends), log=spec.log and ends[0] > 0, only_if=None)
        stops = Context(job, context.data, {name: wide}, {}).stops(name)
    elif spec.type is int and len(stops) > most and stops[-1] > _WIDE * stops[0] > 0:
        # From 1 to 2 is as long a step as from 50 to 100.
        return sorted({round(value) for value in np.geomspace(stops[0], stops[-1], most)})
    return spaced(stops, most)


def spaced(values: Sequence[Any], count: int) -> list[Any]:
    """At most `count` of `values`, evenly apart and with both ends."""
    places = np.linspace(0, len(values) - 1, count).round().astype(int)
    return [values[at] for at in np.unique(places)]


def _around(spec: Param, default: float | None) -> Range:
    """A range for a number that has no slider."""
    least = spec.legal[0] if spec.legal[0] is not None else int(spec.positive)
    most = np.inf if spec.legal[1] is None else spec.legal[1]
    if not default or (spec.type is int and default <= least + _WHOLE_STEPS):
        is_share = spec.type is not int and most <= 1
        return (most / 10 if is_share and spec.positive else least), min(least + _WHOLE_STEPS, most)
    return max(default / _FACTOR, spec.legal[0] or 0), min(default * _FACTOR, most)

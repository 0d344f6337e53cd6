"""Timing constraints as in GSP (Srikant and Agrawal, 1996), as bounds on a case's elements.

A step of a pattern is matched by a run of elements, which without a window is a single one.
"""

from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Array, Indices, Vector
from clusterdeck.engine.contract.durations import Duration, read_duration
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.params import NOT_OFFERED, Context, param
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# Columns of `bounds`, by element. If a step ends there, the next may begin at AFTER. If a step
# begins there, it ends before WIDE and the next step before REACH; if a pattern does, before SPAN.
AFTER, REACH, WIDE, SPAN = range(4)

_EITHER = "in steps (3) or in time (2h, or 5 units)."
_LOOKS = {
    "min_gap": ("Smallest gap", f"The least from one step of a pattern to the next, {_EITHER}"),
    "max_gap": ("Largest gap", f"The most from one step of a pattern to the next, {_EITHER}"),
    "window": ("Join within", f"Events this near each other may form one step, {_EITHER}"),
    "max_span": ("Longest span", f"The most from a pattern's first event to its last, {_EITHER}"),
}


@dataclass(frozen=True, slots=True)
class Timing:
    """Each length is a duration as `read_duration` spells it, and includes its own value."""

    min_gap: str | None = None
    max_gap: str | None = None
    window: str | None = None
    max_span: str | None = None
    # A largest gap of one step, which may stand beside one in time.
    contiguous: bool = False

    @classmethod
    def of(cls, params: object) -> "Timing":
        """From those of the fields that a method's `Params` or its `Context` has."""
        if isinstance(params, Context):
            given = {f.name: params[f.name] for f in fields(cls) if params.is_given(f.name)}
        else:
            given = {f.name: getattr(params, f.name, None) for f in fields(cls)}
        contiguous = given.pop("contiguous", None) == "true"
        return cls(**given, contiguous=contiguous)

    @property
    def limits_gaps(self) -> bool:
        """Then a case may hold a, b, c and yet not a, c."""
        return self.contiguous or self.max_gap is not None

    @property
    def needs_runs(self) -> bool:
        """Then what may follow a match depends on where it began, too."""
        return self.window is not None or self.max_span is not None

    @property
    def in_time(self) -> bool:
        lengths = self.min_gap, self.max_gap, self.window, self.max_span
        return any(Duration.parse(length).unit != "steps" for length in lengths if length)

    def meaning(self) -> str:
        def words(length: str | None) -> str:
            return Duration.parse(length).in_words if length else ""

        gaps = [f"at least {words(self.min_gap)}"] * bool(self.min_gap)
        gaps += [f"at most {words(self.max_gap)}"] * (self.max_gap not in (None, "1"))
        said = []
        if self.contiguous or self.max_gap == "1":
            said.append("The steps of a pattern follow each other directly.")
        elif not gaps:
            said.append("Other steps may lie between the steps of a pattern.")
        if gaps:
            said.append(f"Each step of a pattern comes {' and '.join(gaps)} after the one before.")
        if self.window:
            said.append(f"Events up to {words(self.window)} apart may form one step, in any order.")
        if self.max_span:
            said.append(f"A pattern ends at most {words(self.max_span)} after it begins.")
        return " ".join(said)


def timing_param(name: str) -> Any:
    """The field of `Params` for one of the lengths of `Timing`. Its type is `str | None`."""
    label, help = _LOOKS[name]
    read = partial(_read, name)
    # The range only marks it as one value that can be swept, and not a list.
    return param(
        None, label=label, help=help, legal=(1, None), folded=True, read=read, objection=_objection
    )


def contiguous_param() -> Any:
    return param(
        "false",
        label="Between steps",
        help="Whether the steps of a pattern must follow each other directly.",
        choices={"false": "Other events may lie", "true": "Nothing may lie"},
        folded=True,
    )


def _read(name: str, value: object) -> str | None:
    unset = str(value).strip() in ("", *["0"] * (name in ("min_gap", "window")))
    return None if unset else read_duration(name, value)


def _objection(context: Context[Sequences], length: str) -> str | None:
    return Duration.parse(length).objection(context.data.times is not None, context.data.dated)


@stage
def bounds(job: Job, sequences: Sequences, timing: Timing) -> Array:
    """Each column rises with the element, and never points past the end of its case."""
    ends = np.repeat(sequences.case_starts[1:], np.diff(sequences.case_starts))
    following = np.arange(1, len(ends) + 1)
    found = np.empty((len(ends), 4), np.uint32)
    for column, name, unbounded in (
        (AFTER, "min_gap", following),
        (REACH, "max_gap", ends),
        (WIDE, "window", following),
        (SPAN, "max_span", ends),
    ):
        length = getattr(timing, name)
        found[:, column] = unbounded if length is None else _limits(sequences, ends, name, length)
    found[:, WIDE] = np.minimum(found[:, WIDE], found[:, SPAN])
    if timing.contiguous:
        found[:, REACH] = np.minimum(found[:, REACH], following + 1)
    return found


def _limits(sequences: Sequences, ends: Indices, name: str, text: str) -> Indices:
    length = Duration.parse(text, name)
    if reason := length.objection(sequences.times is not None, sequences.dated):
        raise NOT_OFFERED.error(name=name, value=text, reason=reason)
    clock = np.arange(len(ends), dtype=float) if length.unit == "steps" else sequences.times
    assert clock is not None
    # So that a gap of exactly the length passes, however floats round.
    slack = 2 * float(np.spacing(max(np.abs(clock).max(initial=0), length.amount)))
    limits = np.empty(len(ends), np.int64)
    _first_beyond(clock, ends, length.amount + (-slack if name == "min_gap" else slack), limits)
    return limits


@kernel()
def _first_beyond(clock: Vector, ends: Indices, amount: float, limits: Indices) -> None:
    later = 0
    for element in range(len(ends)):
        later = max(later, element + 1)
        while later < ends[element] and clock[later] - clock[element] <= amount:
            later += 1
        limits[element] = later

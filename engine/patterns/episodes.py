"""Frequent episodes: events that often fall within one window of a long stream."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.contract.durations import Duration
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.method import Method, OwnScore
from clusterdeck.engine.contract.outcomes import Patterns, Speller
from clusterdeck.engine.contract.params import Context, Range, param, significant
from clusterdeck.engine.patterns.mining import effort, support
from clusterdeck.engine.patterns.mining.search import Miner
from clusterdeck.engine.patterns.mining.spelling import ItemsetSpeller
from clusterdeck.engine.patterns.sequential.coded import SequenceSpeller
from clusterdeck.engine.patterns.sifting.listing import items_of
from clusterdeck.engine.patterns.windowed.growth import episode_miner
from clusterdeck.engine.patterns.windowed.matches import match_frame, occurrences
from clusterdeck.engine.patterns.windowed.windows import Windows, clock_of, windows
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage

UNITS = {
    "steps": Duration(1, "steps"),
    "seconds": Duration(1, "seconds"),
    "minutes": Duration(60, "seconds"),
    "hours": Duration(3600, "seconds"),
    "days": Duration(86_400, "seconds"),
    "units": Duration(1, "units"),
}
# The default window holds about so many elements, and the slider's widest so many times more.
_USUAL_ELEMENTS = 5
_WIDEST = 10
# The table of matches is about so many of the episodes with several events.
_MATCHED = 20


def width_of(window: int | str, unit: str) -> Duration:
    if isinstance(window, str):
        return Duration.parse(window)
    return Duration(float(window * UNITS[unit].amount), UNITS[unit].unit)


def _read_window(value: object) -> Any:
    width = Duration.parse(value, "window")
    return int(width.amount) if width.unit == "steps" else str(width)


def _window_objection(context: Context[Sequences], window: int | str) -> str | None:
    return width_of(window, "steps").objection(context.data.times is not None, context.data.dated)


def _unit_objection(context: Context[Sequences], unit: str) -> str | None:
    return UNITS[unit].objection(context.data.times is not None, context.data.dated)


@stage
def _usual_width(job: Job, sequences: Sequences, unit: str) -> int:
    clock, apart = clock_of(sequences, UNITS[unit].unit), _USUAL_ELEMENTS
    case = np.searchsorted(sequences.case_starts, np.arange(len(clock)), "right")
    while apart and not (within := case[apart:] == case[:-apart]).any():
        apart -= 1
    usual = np.median((clock[apart:] - clock[:-apart])[within]) if apart else 0
    least = _USUAL_ELEMENTS if unit == "steps" else 1
    return max(round(significant(min(usual / UNITS[unit].amount, 1e15), 2)), least)


def _default_window(context: Context[Sequences]) -> int:
    return _usual_width(context.job, context.data, context["window_in"])


def _window_range(context: Context[Sequences]) -> Range:
    usual = _default_window(context)
    return max(usual // _WIDEST, 2 if context["window_in"] == "steps" else 1), usual * _WIDEST


def _miner(context: Context[Sequences]) -> Miner:
    found = windows(context.job, context.data, width_of(context["window"], context["window_in"]))
    return episode_miner(context.job, found, context["episode"] == "serial").miner


@dataclass(frozen=True, slots=True)
class Params:
    minsup: float = effort.minsup_param(_miner, "windows")
    window: int | str = param(
        _default_window,
        label="Window",
        help="An episode must fit within this: a number, or a time such as 2h.",
        legal=(1, None),
        slider=_window_range,
        log=True,
        read=_read_window,
        objection=_window_objection,
    )
    window_in: str = param(
        "steps",
        label="Window in",
        help="What a plain number for the window counts.",
        choices={name: name.capitalize() for name in UNITS} | {"units": "Units of time"},
        objection=_unit_objection,
    )
    episode: str = param(
        "serial",
        label="Episode",
        help="Whether the order of the events counts.",
        choices={"serial": "Serial: in this order", "parallel": "Parallel: in any order"},
    )
    max_length: int | None = support.max_length_param(None)
    limit: int = support.limit_param()

    @property
    def width(self) -> Duration:
        return width_of(self.window, self.window_in)


def answer(job: Job, sequences: Sequences, params: Params) -> Patterns:
    found = windows(job, sequences, params.width)
    miner, items, possible, _ = episode_miner(job, found, params.episode == "serial")
    mined = effort.mine(job, miner, possible, params.minsup, params.max_length, params.limit)
    parent, last = mined.index.parent[: mined.size], items[mined.index.last[: mined.size]]
    spell: Speller = ItemsetSpeller(
        sequences.names, parent, last, np.arange(mined.size, dtype="i4")
    )
    if params.episode == "serial":
        spell = SequenceSpeller(sequences.names, parent, 2 * last + 1, np.arange(mined.size), None)
    return mined.patterns(spell, _meaning(sequences, found, params))


def matches(job: Job, sequences: Sequences, params: Params, events: tuple[str, ...]) -> Indices:
    """The minimal occurrences of the episode of these events, as the element of each event."""
    codes = tuple(sequences.names.index(e) if e in sequences.names else -1 for e in events)
    return occurrences(
        job, windows(job, sequences, params.width), params.episode == "serial", codes
    )


def _meaning(sequences: Sequences, found: Windows, params: Params) -> str:
    order = "in this order" if params.episode == "serial" else "in any order"
    return (
        f"Support is the share of {counted(found.count, 'window')} of {params.width.in_words} that "
        f"hold the events {order}. One starts every {found.stride.in_words.removeprefix('1 ')}"
        + ", as there would be too many at every tick of the clock" * found.is_thinned
        + ", and none spans two cases" * (len(sequences) > 1)
        + "."
    )


def _window_count(job: Job, sequences: Sequences, params: Params) -> int:
    return windows(job, sequences, params.width).count


def _match_table(job: Job, sequences: Sequences, params: Params) -> pd.DataFrame:
    found, frames = METHOD.solve(job, sequences, params), []
    rows = np.flatnonzero(found.measures["length"] > 1)[:_MATCHED]
    for row, steps in zip(rows.tolist(), found.spell(rows)["items"], strict=True):
        held = matches(job, sequences, params, tuple(items_of(steps)))
        frames.append(match_frame(sequences, held).assign(pattern=row))
    none = match_frame(sequences, np.empty((0, 1), np.int64)).assign(pattern=0)
    return pd.concat(frames or [none], ignore_index=True)[["pattern", "case", "begins", "ends"]]


METHOD: Method[Sequences, Params, Patterns] = Method(
    "episodes",
    "Episodes",
    "Events that often fall within one window of a stream.",
    "sequences",
    Params,
    answer,
    prefetch="window",
    tables={"matches": _match_table},
    scores={"windows": OwnScore("Windows", "what supports are shares of", _window_count)},
)

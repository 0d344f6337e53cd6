"""Events that a pattern must contain, start with or end with."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.features.reshaping import events_named, near_names
from clusterdeck.engine.patterns.mining.index import Index
from clusterdeck.engine.patterns.sequential.parts import with_elements
from clusterdeck.engine.patterns.sequential.timing import WIDE, Timing, bounds
from clusterdeck.engine.reading.groups import owners
from clusterdeck.engine.recipe.setting import is_several
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.compiling import kernel
from clusterdeck.engine.running.jobs import Job, stage

# What a pattern has so far, as bits. Each event that it must contain has one of the higher ones.
_OPENS, _CLOSES, _LATER_STEP = 1, 2, 4
_MOST_CONTAINED = 60


@dataclass(frozen=True, slots=True)
class Anchors:
    """Item codes. The first step must hold `opening` and the last `closing`; -1 is none."""

    contained: tuple[int, ...] = ()
    opening: int = -1
    closing: int = -1

    @classmethod
    def named(
        cls, names: tuple[str, ...], contains: str | None, starts: str | None, ends: str | None
    ) -> "Anchors":
        """From the values of parameters that have met no objection."""
        inner, first, last = (
            sorted({events_named(names, name)[0] for name in _listed(names, text)})
            for text in (contains, starts, ends)
        )
        return cls(tuple(inner), max(first, default=-1), max(last, default=-1))

    def __bool__(self) -> bool:
        return self != Anchors()


def event_param(label: str, help: str, several: bool = False) -> Any:
    objection = partial(objection_to_events, _MOST_CONTAINED if several else 1)
    return param(None, label=label, help=help, folded=True, read=read_events, objection=objection)


def line_of(entries: Iterable[str]) -> str:
    """As on the command line: with commas between, and in quotes where need be."""
    line, listed = io.StringIO(), list(entries)
    # Unquoted, a leading space would be skipped, and a parameter of "none" is unset.
    frail = any(entry != entry.lstrip() or entry.lower() == "none" for entry in listed)
    csv.writer(line, quoting=csv.QUOTE_ALL if frail else csv.QUOTE_MINIMAL).writerow(listed)
    return line.getvalue().removesuffix("\r\n")


def one_event(name: str) -> str:
    """As the value of a parameter, where "none" would stand for no event."""
    return line_of([name]) if name.lower() == "none" else name


def entries_of(line: str) -> list[str]:
    rows = csv.reader(io.StringIO(line[: csv.field_size_limit()], None), skipinitialspace=True)
    return [entry for row in rows for entry in row if entry.strip()]


def read_events(value: Any) -> str | None:
    text = line_of(sorted(map(str, value))) if is_several(value) else str(value)
    return text if text.strip() else None


def _listed(names: tuple[str, ...], text: str | None) -> list[str]:
    """A name with a comma in it needs no quotes when it stands alone."""
    return [] if text is None else [text] if events_named(names, text) else entries_of(text)


def objection_to_events(most: int, context: Context[Sequences], text: str) -> str | None:
    names = context.data.names
    wanted = _listed(names, text)
    for name in wanted[: most + 1] or [text]:
        if not (fitting := events_named(names, name)):
            return f"there is no event called {name!r}. Try {near_names(names, name)}."
        if len(fitting) > 1:
            return f"{name!r} fits {len(fitting):,} events. Name one, or join them with merge."
    return f"it names {len(wanted):,} events. Name at most {most}." if len(wanted) > most else None


@stage
def trimmed(job: Job, sequences: Sequences, timing: Timing, anchors: Anchors) -> Sequences:
    """Without the elements that no match of an anchored pattern can use. No case is dropped."""
    case, element = owners(sequences.case_starts), owners(sequences.element_starts)
    wide, every = bounds(job, sequences, timing)[:, WIDE], np.arange(len(case))
    kept = np.ones(len(case), bool)
    for item in {*anchors.contained, anchors.opening, anchors.closing} - {-1}:
        holding = element[sequences.items == item]
        earliest, stop = np.full(len(sequences), len(case)), np.zeros(len(sequences), np.int64)
        np.minimum.at(earliest, case[holding], holding)
        np.maximum.at(stop, case[holding], wide[holding].astype(np.int64))
        kept &= stop[case] > 0
        if item == anchors.opening:
            kept &= wide > earliest[case]
        if item == anchors.closing:
            kept &= every < stop[case]
    return with_elements(sequences, kept, content_key(sequences, timing, anchors))


def anchored(index: Index, anchors: Anchors, kinds: int) -> Mask:
    """Which patterns of the index have the anchors."""
    if not anchors:
        return np.ones(len(index), bool)
    # The spare last item takes the bits of -1.
    gives = np.zeros(kinds + 1, np.int64)
    gives[list(anchors.contained)] = 2 * _LATER_STEP << np.arange(len(anchors.contained))
    gives[anchors.opening] |= _OPENS
    gives[anchors.closing] |= _CLOSES
    has = np.zeros(len(index) + 1, np.int64)
    _gather(index.parent, index.last, gives, has)
    wanted = np.bitwise_or.reduce(gives[:-1])
    fitting: Mask = has[:-1] & wanted == wanted
    return fitting


@kernel()
def _gather(parent: Codes, last: Codes, gives: Indices, has: Indices) -> None:
    for row in range(len(parent)):
        before, given = has[parent[row]], gives[last[row] >> 1]
        if parent[row] >= 0 and last[row] & 1:
            before = before & ~_CLOSES | _LATER_STEP
        has[row] = before | (given & ~_OPENS if before & _LATER_STEP else given)

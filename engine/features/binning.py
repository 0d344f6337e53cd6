"""Numeric series as events: each value gets a level, and reaching a level is an event."""

from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.arrays import Array, Indices, Mask, Matrix, Vector
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.traits import Traits
from clusterdeck.engine.contract.underlying import GAP, Binned, Curves
from clusterdeck.engine.reading.groups import sequences_of
from clusterdeck.engine.reading.levels import TEXT, Levels
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.recipe.reshaping import Binning

# More columns than this are more likely many things of one kind than the measures of one thing.
MOST_TOGETHER = 8
_DIRECTIONS = "falling", "flat", "rising"
_WORDS = {
    2: ("low", "high"),
    3: ("low", "middle", "high"),
    4: ("lowest", "low", "high", "highest"),
    5: ("lowest", "low", "middle", "high", "highest"),
}
_RULES = {
    "quantile": "cut into {} levels that hold equally many of its values",
    "sax": "standardised and cut into {} levels that a normal curve would fill equally (SAX)",
    "direction": "read as falling, flat or rising since the value before",
}
# An interval is a gap from this many times the longest usual one, such as a market's weekend.
_GAP_FACTOR = 1.5
_USUAL_SHARE, _LONGEST_USUAL = 0.9, 3


def binned(key: str, curves: Curves, how: Binning) -> Sequences:
    count = len(curves.names)
    together = how.series_as == "one" or (
        how.series_as is None and curves.layout == "wide" and count <= MOST_TOGETHER
    )
    series, point = np.nonzero(~np.isnan(curves.values))
    begins = np.diff(series, prepend=-1) != 0
    resumes = _after_gaps(curves, series, point, begins)
    leads = _block_starts(begins | resumes, how.average)
    block = np.cumsum(leads) - 1
    values = curves.values[series, point]
    means = _means(values, block, leads)
    fresh, owner = (begins | resumes)[leads], series[leads]
    level, floors = _levels(means, owner, fresh, pd.Series(values).groupby(series), count, how)
    words = _DIRECTIONS if how.level_by == "direction" else _words(how.levels)
    names = [words] * count
    if together:
        names = _own_names(curves, how, words, means, owner, level, floors)

    happens = (level >= 0) & (fresh | (np.diff(level, prepend=-1) != 0) | (how.runs == "each"))
    offsets = np.cumsum([0, *map(len, names)]) if together else np.zeros(count + 1, np.int64)
    texts = [name for each in names[: count if together else 1] for name in each]
    after = np.flatnonzero(resumes)
    events = np.append((offsets[owner] + level)[happens], np.full(len(after), len(texts)))
    whose = np.append(owner[happens], series[after])
    # Twice the number of a time, so that a gap has a place between two.
    places = np.append(2 * point[leads][happens], 2 * point[after - 1] + 1)
    slots = 2 * len(curves.times)
    pairs, element = np.unique(places + whose * slots * (not together), return_inverse=True)
    times = np.interp(pairs % slots / 2, np.arange(len(curves.times)), curves.times)
    spelled = pa.array([*texts, GAP], TEXT)
    items = Levels(events.astype(np.int32), spelled).sorted()
    found = sequences_of(key, pairs // slots, 1 if together else count, element, items, times)

    levels, resumed = (
        np.full(curves.values.shape, -1, np.int32),
        np.zeros(curves.values.shape, bool),
    )
    levels[series, point], resumed[series, point] = level[block], resumes
    cases = None if together else np.arange(count)
    return replace(
        found,
        dated=curves.dated,
        notices=_notices(how, count, together, len(after)),
        traits=Traits() if together else curves.traits,
        binned=Binned(curves, _steps(curves.times), levels, resumed, tuple(names), floors, cases),
    )


def _words(count: int) -> tuple[str, ...]:
    return _WORDS.get(count) or tuple(f"level {n:0{len(str(count))}}" for n in range(1, count + 1))


def _is_gap(intervals: Vector, owner: Indices) -> Mask:
    own = pd.Series(intervals).groupby(owner)
    usual = np.minimum(own.quantile(_USUAL_SHARE, "lower"), _LONGEST_USUAL * own.median())
    return np.asarray(intervals > _GAP_FACTOR * pd.Series(usual).reindex(owner).to_numpy())


def _after_gaps(curves: Curves, series: Indices, point: Indices, begins: Mask) -> Mask:
    later = np.flatnonzero(~begins)
    owner, resumes = series[later], np.zeros(len(series), bool)
    resumes[later] = _is_gap(curves.times[point[later]] - curves.times[point[later - 1]], owner)
    if curves.layout != "long":
        # A column that is filled in only every few rows has a slower pace, and not a gap each time.
        skips = point[later] - point[later - 1] > 1
        is_dense = 2 * np.bincount(owner, skips) <= np.bincount(owner)
        resumes[later] |= skips & is_dense[owner]
    return resumes


def _steps(times: Vector) -> Indices:
    intervals = np.diff(times)
    strides = np.ones(len(intervals), np.int64)
    if (gaps := _is_gap(intervals, np.zeros(len(intervals), np.int64))).any():
        strides[gaps] = np.round(intervals[gaps] / np.median(intervals)).clip(2, 2**31)
    return np.append(0, np.cumsum(strides))


def _block_starts(fresh: Mask, size: int) -> Mask:
    """Blocks are counted from the start of each stretch, so that none spans a gap."""
    places = np.arange(len(fresh))
    starts: Mask = (places - np.maximum.accumulate(places * fresh)) % min(size, len(fresh) + 1) == 0
    return starts


def _means(values: Vector, block: Indices, leads: Mask) -> Vector:
    """Measured from each block's first value, so that equal values keep exactly their mean."""
    firsts = values[leads]
    means: Vector = firsts + np.bincount(block, values - firsts[block]) / np.bincount(block)
    return means


def _levels(
    means: Vector, owner: Indices, fresh: Mask, raw: Any, count: int, how: Binning
) -> tuple[Indices, Matrix]:
    """The level of each mean, and for each series the values at which its levels begin."""
    floors = np.full((count, how.levels), np.nan)
    level: Array
    if how.level_by == "direction":
        level = np.where(fresh, -1, np.sign(np.diff(means, prepend=0)) + 1)
    elif how.level_by == "sax":
        cuts = np.array([NormalDist().inv_cdf(n / how.levels) for n in range(1, how.levels)])
        centre, spread = (
            part.reindex(range(count)).to_numpy() for part in (raw.mean(), raw.std(0))
        )
        scores = np.where(spread[owner] > 0, means - centre[owner], 0)
        level = np.searchsorted(cuts, scores / np.where(spread > 0, spread, 1)[owner], "right")
        floors[:, 1:] = centre[:, None] + spread[:, None] * cuts
        floors[:, 0] = np.fmin(raw.min().reindex(range(count)), floors[:, 1])
    else:
        # Equal values share their middle rank, and so their level.
        ranks = pd.Series(means).groupby(owner).rank().to_numpy() - 0.5
        level = (ranks * how.levels // np.bincount(owner)[owner]).astype(np.int64)
        np.fmin.at(floors, (owner, level), means)
    return level.astype(np.int64), floors


def _own_names(
    curves: Curves,
    how: Binning,
    words: tuple[str, ...],
    means: Vector,
    owner: Indices,
    level: Indices,
    floors: Matrix,
) -> list[tuple[str, ...]]:
    """A series of so few values as a switch has keeps those as its levels, which is set here."""
    names, starts = [], np.searchsorted(owner, np.arange(len(curves.names) + 1))
    for at, name in enumerate(curves.names):
        own, its_words = slice(starts[at], starts[at + 1]), words
        distinct = pd.unique(means[own])
        if how.level_by != "direction" and len(distinct) <= how.levels:
            distinct.sort()
            level[own], floors[at] = np.searchsorted(distinct, means[own]), np.nan
            its_words = tuple(f"{value:.15g}" for value in distinct)
        names.append(tuple(f"{name}={word}" for word in its_words))
    return names


def _notices(how: Binning, count: int, together: bool, gaps: int) -> tuple[str, ...]:
    averaged = f"averaged over {how.average:,} values at a time, then " * (how.average > 1)
    event = "Each value is an event." if how.runs == "each" else "Reaching a level is an event."
    notices = [f"Each series is {averaged}{_RULES[how.level_by].format(how.levels)}. {event}"]
    if count > 1:
        notices.append(
            f"The {count:,} series form one stream. Set series_as to cases to mine each apart."
            if together
            else "Each series is a case. Set series_as to one for patterns across the series."
        )
    if gaps:
        notices.append(
            f"No level or direction runs on through a gap in time or a missing value: "
            f"{counted(gaps, 'gap')}."
        )
    return tuple(notices)

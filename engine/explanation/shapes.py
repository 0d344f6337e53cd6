"""The numbers behind the pictures of groups: what to show, histograms, and ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.explanation.bins import MISSING
from clusterdeck.engine.explanation.groups import Groups
from clusterdeck.engine.explanation.spelling import brief_text

# An attribute's position, and the level whose share is meant, or None for a number or date.
Measure = tuple[int, int | None]

_BARS = 40
# A column is drawn by its logarithm if its upper tail is this much longer than its lower one.
_SKEWED = 5


@dataclass(frozen=True, slots=True, eq=False)
class Histograms:
    edges: Vector
    # A row per group, with the share of its rows in each bar.
    shares: Matrix
    logarithmic: bool


def telling(groups: Groups, numbers: Sequence[int], most: int) -> list[Measure]:
    """Each group's strongest finding, then each group's next, and last a few outcomes."""
    each = groups.attributes.each
    turns = zip(*map(groups.findings, numbers), strict=True)
    found = [finding for turn in turns for finding in turn if finding.way != "same"]
    found += [one for one in groups.findings(numbers[0]) if each[one.at].kind != "word"]

    def distinct(clustered: bool) -> Iterator[Measure]:
        seen, splits = set[Measure](), set[object]()
        for finding in (one for one in found if each[one.at].clustered == clustered):
            at, level = finding.at, groups.level_of(finding)
            # Of two levels, one says it all.
            level = 1 if len(each[at].levels) == 2 and level != MISSING else level
            if (at, level) in seen:
                continue
            seen.add((at, level))
            # A level that splits the groups exactly as another does only repeats it.
            split = level is not None and tuple(groups.counts(n)[at, level] for n in numbers)
            if not split or split not in splits:
                splits.add(split)
                yield at, level

    outcomes = list(islice(distinct(False), most))
    chosen = list(islice(distinct(True), most - min(len(outcomes), most // 5)))
    chosen += outcomes[: most - len(chosen)]
    columns = [at for at, _ in chosen]
    return sorted(chosen, key=lambda measure: columns.index(measure[0]))


def histograms(groups: Groups, numbers: Sequence[int | None], at: int) -> Histograms:
    """Over the range that holds nine tenths of each group. Rows beyond it are in no bar."""
    values, every = groups.attributes.values[at], groups.spread(None, at)
    spreads = [groups.spread(number, at) for number in numbers]
    low, high = (
        np.nanmin([each.low for each in spreads]),
        np.nanmax([each.high for each in spreads]),
    )
    skewed = every.high - every.median > _SKEWED * (every.median - every.low)
    logarithmic = bool(skewed and low > 0 and high > 20 * low)
    distinct = groups.attributes.each[at].edges
    if (
        len(distinct) < _BARS
        and not logarithmic
        and (distinct % 1 == 0).all()
        and (np.nanmax(values) - np.nanmin(values) < 2 * _BARS)
    ):
        edges = np.arange(np.floor(np.nanmin(values)) - 0.5, np.nanmax(values) + 1)
    else:
        ends = np.log10([low, high]) if logarithmic else np.array([low, high])
        margin = (ends[1] - ends[0]) / 8 or max(abs(ends[0]), 1) / 8
        edges = np.linspace(ends[0] - margin, ends[1] + margin, _BARS + 1)
        edges = 10**edges if logarithmic else _on_whole_numbers(edges, distinct)
    parts = [values[groups.rows(number)] for number in numbers]
    shares = [np.histogram(part[~np.isnan(part)], edges)[0] / len(part) for part in parts]
    return Histograms(edges, np.array(shares), logarithmic)


def _on_whole_numbers(edges: Vector, values: Vector) -> Vector:
    """Or some bars would hold one whole number more than their neighbours."""
    if (values % 1).any() or edges[-1] - edges[0] > 100 * _BARS:
        return edges
    width = np.ceil(edges[1] - edges[0])
    return np.arange(np.floor(edges[0]) - 0.5, edges[-1] + width, width)


def ranks(groups: Groups, at: int) -> Vector:
    """Each bin's place among all rows, from 0 to 1. NaN for a missing number."""
    shares = groups.shares(None, at)
    if groups.attributes.ordered[at]:
        shares = np.append(shares[:MISSING], np.nan) / (shares[:MISSING].sum() or 1)
    places: Vector = shares.cumsum() - shares / 2
    return places


def middle_bin(groups: Groups, number: int, at: int) -> int:
    """The bin of the group's median, or its commonest level."""
    counts = groups.counts(number)[at]
    if not groups.attributes.ordered[at] or not counts[:MISSING].any():
        return int(counts.argmax())
    return int(np.searchsorted(counts[:MISSING].cumsum(), counts[:MISSING].sum() / 2))


def rank_marks(groups: Groups, at: int) -> list[tuple[float, str]]:
    """Some places on the scale of `ranks`, with the values or levels that lie there."""
    attribute, places = groups.attributes.each[at], ranks(groups, at)
    if not attribute.ordered:
        common = np.flatnonzero(groups.shares(None, at) >= 0.04).tolist()
        return [(float(places[code]), attribute.level(code) or "without") for code in common]
    every = groups.spread(None, at)
    values = every.low, every.lower_quartile, every.median, every.upper_quartile, every.high
    bins = np.searchsorted(attribute.edges, values, side="right")
    return list(
        {
            float(places[b]): brief_text(attribute, v) for b, v in zip(bins, values, strict=True)
        }.items()
    )

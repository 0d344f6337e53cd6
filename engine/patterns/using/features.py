"""Patterns as columns: which baskets or cases hold each of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array, Indices, Mask, Vector
from clusterdeck.engine.contract.inputs import Baskets, Sequences
from clusterdeck.engine.contract.outcomes import Coded, Patterns
from clusterdeck.engine.contract.params import param
from clusterdeck.engine.patterns.sequential import coded, matching
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.patterns.sets import holders
from clusterdeck.engine.reading.table import unique_names
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks

Lists = Baskets | Sequences
# Names of items, or steps of such names.
Pattern = tuple[Any, ...]

USUAL_WIDTH = 200
_CELLS_PER_BLOCK = 2**24
# The search for patterns that differ in their holders looks at so many for each that is wanted.
_LOOKED_AT = 50


@dataclass(frozen=True, slots=True)
class Width:
    max_features: int = param(
        USUAL_WIDTH,
        label="Most features",
        help="How many patterns get a column.",
        legal=(1, 10_000),
    )


def feature_names(patterns: Sequence[Pattern], ordered: bool) -> list[str]:
    texts = (" → ".join(map(" + ".join, p)) if ordered else " & ".join(p) for p in patterns)
    return list(unique_names(list(texts)))


def held(job: Job, lists: Lists, patterns: Sequence[Pattern], timing: Timing) -> Iterator[Mask]:
    """A row for each pattern and a column for each basket or case, a few rows at a time."""
    parts = blocks(len(patterns), 1 + _CELLS_PER_BLOCK // max(len(lists), 2**12))
    if isinstance(lists, Sequences):
        for part in parts:
            some = coded.Moves.of(lists.names, patterns[slice(*part)])
            yield matching.holders(job, lists, some, timing)
        return
    from scipy.sparse import csc_array

    # The spare last row is for the items that these baskets never have.
    spare, code_of = len(lists.names), {name: code for code, name in enumerate(lists.names)}
    ticks = np.ones(len(lists.items), bool), lists.items, lists.starts
    by_item = csc_array(ticks, (spare + 1, len(lists))).tocsr()
    for start, stop in parts:
        job.report("Matching patterns", start / len(patterns))
        sets = Coded.of([[code_of.get(name, spare) for name in p] for p in patterns[start:stop]])
        used, at = np.unique(sets.items, return_inverse=True)
        bits = np.packbits(by_item[used].toarray(), axis=1)[at]
        common = np.bitwise_and.reduceat(bits, sets.starts[:-1])
        yield np.unpackbits(common, axis=1, count=len(lists)).view(bool)


def dense(job: Job, lists: Lists, patterns: Sequence[Pattern], timing: Timing) -> Array:
    """Ones and zeros, with a row for each basket or case."""
    parts = [np.empty((0, len(lists)), bool), *held(job, lists, patterns, timing)]
    return np.concatenate(parts).view(np.int8).T


def feature_table(
    job: Job, parts: Mapping[str, Lists], patterns: Sequence[Pattern], timing: Timing
) -> pd.DataFrame:
    """First comes each basket's or case's id, and its part if there are several."""
    first = next(iter(parts.values()))
    ordered = isinstance(first, Sequences)
    about = [(first.traits.id or ("case" if ordered else "basket"), [*map(_ids, parts.values())])]
    if len(parts) > 1:
        about.append(("part", [np.full(len(lists), name) for name, lists in parts.items()]))
    names = unique_names([*(title for title, _ in about), *feature_names(patterns, ordered)])
    cells = np.concatenate([dense(job, lists, patterns, timing) for lists in parts.values()])
    table = pd.DataFrame(cells, columns=names[len(about) :], copy=False)
    for at, (_, values) in enumerate(about):
        table.insert(at, names[at], np.concatenate(values))
    return table


def _ids(lists: Lists) -> Array:
    """Without an id, the number from 1."""
    traits = lists.traits
    if traits.id:
        return np.array([*traits[traits.id].levels, ""], object)[traits[traits.id].codes]
    return (np.arange(len(lists)) if traits.rows is None else traits.rows) + 1


def most_telling(
    job: Job, lists: Lists, found: Patterns, timing: Timing, classes: Indices, width: int
) -> list[Pattern]:
    """By chi-square against the classes. Of those with the same holders, only the shortest."""
    scores = _chi_squares(job, lists, found, timing, classes)
    order = np.lexsort((found.measures["length"], -scores))[: np.count_nonzero(scores)]
    candidates = found.spell(order[: _LOOKED_AT * width])["items"]
    rows = (row for part in held(job, lists, candidates, timing) for row in np.packbits(part, 1))
    chosen: dict[bytes, Pattern] = {}
    for pattern, row in zip(candidates, rows, strict=True):
        chosen.setdefault(row.tobytes(), pattern)
        if len(chosen) == width:
            break
    return list(chosen.values())


def _chi_squares(
    job: Job, lists: Lists, found: Patterns, timing: Timing, classes: Indices
) -> Vector:
    every, shares = np.arange(len(found)), found.measures["count"] / len(lists)
    is_ordered = isinstance(lists, Sequences)
    patterns: Any = coded.coded_patterns(found) if is_ordered else found.spell.codes(every)["items"]
    gaps = np.zeros(len(found))
    for each in np.unique(classes):
        part = lists.subset(np.flatnonzero(classes == each))
        if isinstance(part, Sequences):
            counts = matching.count_holders(job, part, patterns, timing)
        else:
            counts = holders.count_holders(job, part, patterns)
        gaps += (counts - shares * len(part)) ** 2 / len(part)
    return gaps / np.where((shares > 0) & (shares < 1), shares * (1 - shares), np.inf)

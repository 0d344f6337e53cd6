"""Results as tables to write, with the items of patterns as text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.results import PatternResult, Result
from clusterdeck.engine.results.rule import Rule
from clusterdeck.engine.results.shortlist import Shortlist

_ROWS_PER_CHUNK = 50_000


@dataclass(frozen=True, eq=False)
class PatternTable:
    """Spelled out in chunks, so that millions of patterns need little memory."""

    result: PatternResult | Shortlist
    order: Indices

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return (pattern_table(self.result, self.order[part]) for part in _parts(len(self.order)))


Table = pd.DataFrame | PatternTable


@dataclass(frozen=True, eq=False)
class Text:
    """A download that has a format of its own."""

    chunks: Iterable[str]
    suffix: str = "txt"


def pattern_table(result: PatternResult | Shortlist, rows: Indices) -> pd.DataFrame:
    """The patterns numbered in `rows`, with their items as text."""
    frame = result.to_frame(rows)
    found = result.result if isinstance(result, Shortlist) else result
    for name in found.outcome.spell(rows[:0]):
        frame[name] = [pattern_text(pattern) for pattern in frame[name]]
    return frame


def basket_table(rule: Rule, exceptions: bool = False) -> pd.DataFrame:
    """The baskets behind a rule, with their items as text."""
    frame = rule.baskets(exceptions)
    frame[frame.columns[-1]] = [pattern_text(items) for items in frame.iloc[:, -1]]
    return frame


def pattern_text(pattern: tuple[Any, ...]) -> str:
    """`a, b` for a set, and `a → b + c` for a sequence whose second step has two events."""
    if pattern and isinstance(pattern[0], tuple):
        return " → ".join(" + ".join(map(str, element)) for element in pattern)
    return ", ".join(map(str, pattern))


def table_of(result: Result[Any] | Shortlist) -> Table:
    if isinstance(result, PatternResult):
        return PatternTable(result, np.arange(len(result)))
    return (
        PatternTable(result, result.rows()) if isinstance(result, Shortlist) else result.to_frame()
    )


def chunks_of(table: Table) -> Iterator[pd.DataFrame]:
    """At least one, so that an empty table keeps its columns."""
    if isinstance(table, PatternTable):
        return iter(table)
    return (table.iloc[part] for part in _parts(len(table)))


def _parts(rows: int) -> Iterator[slice]:
    return (slice(at, at + _ROWS_PER_CHUNK) for at in range(0, rows or 1, _ROWS_PER_CHUNK))

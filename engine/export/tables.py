"""Results as text tables, and as CSV that a spreadsheet will not run."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.results import PatternResult, Result
from clusterdeck.engine.results.rule import Rule
from clusterdeck.engine.results.shortlist import Shortlist

_ROWS_PER_CHUNK = 50_000
# What a spreadsheet takes for a formula. A signed number or a lone sign is harmless.
_FORMULA = r"\s*[=+\-@]"
_HARMLESS = r"\s*[+\-][\d.,\s]*([eE][+\-]?\d+)?%?"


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


def result_csv(result: Result[Any]) -> Iterator[str]:
    """The result's table in chunks, so that millions of patterns need little memory."""
    if isinstance(result, PatternResult):
        return pattern_csv(result, np.arange(len(result)))
    return frame_csv(result.to_frame())


def pattern_csv(result: PatternResult | Shortlist, order: Indices) -> Iterator[str]:
    for start in range(0, len(order) or 1, _ROWS_PER_CHUNK):
        yield _csv(pattern_table(result, order[start : start + _ROWS_PER_CHUNK]), header=not start)


def frame_csv(frame: pd.DataFrame) -> Iterator[str]:
    for start in range(0, len(frame) or 1, _ROWS_PER_CHUNK):
        yield _csv(frame.iloc[start : start + _ROWS_PER_CHUNK], header=not start)


def _csv(frame: pd.DataFrame, header: bool) -> str:
    text = frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz", "timedelta"])
    frame = frame.copy(deep=False)
    for name in text.columns:
        frame[name] = _defused(text[name])
    names = list(_defused(pd.Series(frame.columns)))
    # With CRLF as the line end, a cell that holds either character is quoted.
    return frame.to_csv(index=False, header=names if header else False, lineterminator="\r\n")


def _defused(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """An apostrophe in front makes a spreadsheet show a would-be formula as text."""
    text = cells.astype("str")
    risky = text.str.match(_FORMULA) & ~text.str.fullmatch(_HARMLESS)
    return text.mask(risky, "'" + text)

"""Groups of rows as parameters: `must_link`, `cannot_link` and `start_rows`, to and from text.

Rows are positions from 0. Groups read `1,2,3;7,8`, and pairs of groups `1,2/5,6;3/4`.
"""

import functools
import re
import reprlib
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.problems import Problem

Groups = tuple[Indices, ...]
Pairs = tuple[tuple[Indices, Indices], ...]

BAD_GROUPS = Problem(
    "{name} takes groups of row positions, counted from 0, such as [[1, 2, 3], [7, 8]] or "
    '"1,2,3;7,8". It cannot use {value}.'
)
BAD_PAIRS = Problem(
    "cannot_link takes pairs of row positions, counted from 0, or of lists of them, such as "
    '[([1, 2], [5, 6]), (3, 4)] or "1,2/5,6;3/4". It cannot use {value}.'
)
NO_SUCH_ROW = Problem(
    "{name} names row {row:,}, but the rows are counted from 0 to {last:,}. Take it out."
)

_ROW = re.compile(r"\s*[0-9]{1,18}\s*").fullmatch
_NAMED_ROWS = 4


def read_must_link(value: object) -> str | None:
    """A flat list of rows is one group."""
    return _read_groups("must_link", value, flat_is_one=True)


def read_start_rows(value: object) -> str | None:
    """In a flat list of rows, each starts a cluster of its own."""
    return _read_groups("start_rows", value, flat_is_one=False)


def read_cannot_link(value: object) -> str | None:
    try:
        if isinstance(value, str):
            return _respelled_pairs(value)
        pairs = _listed(value)
        return write_pairs([pairs] if _is_flat(pairs) else pairs)
    except ValueError as error:
        raise BAD_PAIRS.error(value=error) from None


def write_groups(groups: Iterable[Any]) -> str | None:
    """Each group is a row or a collection of rows. None stands for no groups."""
    return ";".join(map(_spelled, groups)) or None


def write_pairs(pairs: Iterable[Any]) -> str | None:
    return ";".join("/".join(map(_spelled, _two(_listed(pair)))) for pair in pairs) or None


@functools.lru_cache(maxsize=8)
def groups_of(text: str | None) -> Groups:
    """The groups in a text that a reader or writer gave."""
    return tuple(map(_parsed, _entries(text)))


@functools.lru_cache(maxsize=8)
def pairs_of(text: str | None) -> Pairs:
    sides = (_two(entry.split("/")) for entry in _entries(text))
    return tuple((_parsed(one), _parsed(other)) for one, other in sides)


def require_within(name: str, groups: Iterable[Indices], rows: int) -> None:
    highest = max((int(group[-1]) for group in groups), default=0)
    if highest >= rows:
        raise NO_SUCH_ROW.error(name=name, row=highest, last=rows - 1)


def brief(group: Indices) -> str:
    """A group for a message."""
    more = f",… ({len(group):,} rows)" if len(group) > _NAMED_ROWS else ""
    return ",".join(map(str, group[:_NAMED_ROWS].tolist())) + more


def _read_groups(name: str, value: object, flat_is_one: bool) -> str | None:
    try:
        if isinstance(value, str):
            return _respelled_groups(value)
        groups = _listed(value)
        return write_groups([groups] if flat_is_one and _is_flat(groups) else groups)
    except ValueError as error:
        raise BAD_GROUPS.error(name=name, value=error) from None


# A selection of many rows is read again on every slider step.
@functools.lru_cache(maxsize=8)
def _respelled_groups(text: str) -> str | None:
    return write_groups(groups_of(text))


@functools.lru_cache(maxsize=8)
def _respelled_pairs(text: str) -> str | None:
    return write_pairs(pairs_of(text))


def _entries(text: str | None) -> list[str]:
    return [entry for entry in (text or "").split(";") if entry.strip()]


def _parsed(text: str) -> Indices:
    cells = text.split(",")
    if not all(map(_ROW, cells)):
        raise ValueError(reprlib.repr(text))
    return np.array(sorted({int(cell.strip()) for cell in cells}), np.int64)


def _spelled(group: object) -> str:
    rows: list[Any] = [group] if isinstance(group, Integral) else _listed(group)
    if not _is_flat(rows) or not 0 <= min(rows) <= max(rows) < 10**18:
        raise ValueError(reprlib.repr(group))
    return ",".join(map(str, sorted(set(rows))))


def _listed(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise ValueError(reprlib.repr(value))
    # Going through a DataFrame would give the names of its columns.
    return _listed(value.to_numpy()) if hasattr(value, "to_numpy") else list(value)


def _is_flat(rows: list[Any]) -> bool:
    kinds = set(map(type, rows))
    return bool(rows) and all(issubclass(kind, Integral) for kind in kinds) and bool not in kinds


def _two(sides: list[Any]) -> list[Any]:
    if len(sides) != 2:
        raise ValueError(reprlib.repr(sides))
    return sides

"""An item hierarchy from a file, a frame or a mapping, as the JSON text that a recipe keeps."""

import functools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.sources import read
from clusterdeck.engine.recipe.setting import is_several

NOT_A_HIERARCHY = Problem(
    "hierarchy must be a file, a DataFrame or a mapping with items and their groups, not "
    "{value!r:.60}. In the browser, choose the file on the Data page."
)
BAD_SHAPE = Problem(
    "A hierarchy needs a column of items and 1 to {levels} of groups, in up to {most:,} rows, but "
    "this has {columns:,} by {rows:,}. Give a row for each item."
)
UNREADABLE_HIERARCHY = Problem("The hierarchy was not read. {reason}")

MOST_LEVELS = 20
_MOST_ROWS = 500_000


@dataclass(frozen=True, slots=True)
class Lineage:
    """Columns of names, in any order. An empty cell is "", and a mapping has no titles."""

    titles: tuple[str, ...]
    columns: tuple[tuple[str, ...], ...]

    def __post_init__(self) -> None:
        width, rows = len(self.columns), max(map(len, self.columns), default=0)
        if not (1 < width <= MOST_LEVELS + 1 and 0 < rows <= _MOST_ROWS):
            raise BAD_SHAPE.error(levels=MOST_LEVELS, most=_MOST_ROWS, columns=width, rows=rows)

    @classmethod
    def of(cls, fields: Iterable[Field]) -> "Lineage":
        """The distinct rows of these columns."""
        levels = {field.name: field.states() for field in fields}
        codes = pd.DataFrame({name: each.codes for name, each in levels.items()}).drop_duplicates()
        columns = (
            np.array([*map(str.strip, each.names.to_pylist()), ""], object)[codes[name].to_numpy()]
            for name, each in levels.items()
        )
        return cls(tuple(levels), tuple(map(tuple, columns)))


def hierarchy_text(source: object) -> str:
    """Text is never taken for a path, since it may come from a link or from somebody's recipe."""
    if isinstance(source, str):
        read_lineage(source)
        return source
    if isinstance(source, Mapping | pd.Series):
        found = Lineage(("", ""), tuple(zip(*_pairs(source, 0), strict=True)))
    elif isinstance(source, os.PathLike | pd.DataFrame) or hasattr(source, "read"):
        try:
            table = read(source, "table")
        except InputError as error:
            raise UNREADABLE_HIERARCHY.error(reason=error) from error
        found = Lineage.of(field for field in table.fields if field.missing < table.rows)
    else:
        raise NOT_A_HIERARCHY.error(value=source)
    return json.dumps([found.titles, found.columns], ensure_ascii=False, separators=(",", ":"))


@functools.lru_cache(maxsize=4)
def read_lineage(text: str) -> Lineage:
    from pydantic import TypeAdapter, ValidationError  # Deferred to keep start-up fast.

    try:
        titles, columns = TypeAdapter(
            tuple[tuple[str, ...], tuple[tuple[str, ...], ...]]
        ).validate_json(text)
    except ValidationError:
        raise NOT_A_HIERARCHY.error(value=text) from None
    if len(titles) != len(columns) or len(set(map(len, columns))) > 1:
        raise NOT_A_HIERARCHY.error(value=text)
    return Lineage(titles, columns)


def _pairs(mapping: Any, depth: int) -> Iterator[tuple[str, str]]:
    """Each key with each of its values, or with the keys of a mapping below it."""
    if depth > MOST_LEVELS:
        raise NOT_A_HIERARCHY.error(value=f"a mapping nested over {MOST_LEVELS} deep")
    for key, held in mapping.items():
        for each in sorted(held, key=str) if is_several(held) else [held]:
            yield _name(key), _name(each)
        if isinstance(held, Mapping):
            yield from _pairs(held, depth + 1)


def _name(value: Any) -> str:
    if is_several(value):
        raise NOT_A_HIERARCHY.error(value=value)
    return "" if pd.isna(value) else str(value).strip()

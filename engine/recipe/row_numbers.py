"""Some rows by their numbers, written as runs: 0-99,250."""

import re
import reprlib
from collections.abc import Iterator
from typing import Any

from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.setting import is_several

BAD_ROWS = Problem(
    "{name} takes row numbers from 0, as in 0-99,250, or True or False for each row, not {value}."
)

_RUN = re.compile(r"\s*([0-9]{1,18})(?:\s*-\s*([0-9]{1,18}))?\s*").fullmatch


def read_rows(name: str, value: Any) -> str:
    """In one spelling, from text, numbers or a mask."""
    value = value.tolist() if hasattr(value, "tolist") else value
    cells = list(value) if is_several(value) else [value]
    if all(isinstance(cell, bool) for cell in cells) and is_several(value):
        cells = [row for row, chosen in enumerate(cells) if chosen]
    runs: list[list[int]] = []
    try:
        for first, last in sorted(row_runs(",".join(map(str, cells)))):
            if runs and first <= runs[-1][1] + 1:
                runs[-1][1] = max(runs[-1][1], last)
            else:
                runs.append([first, last])
    except ValueError as error:
        raise BAD_ROWS.error(name=name, value=reprlib.repr(value)) from error
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def row_runs(text: str) -> Iterator[tuple[int, int]]:
    """The first and the last row of each."""
    for run in map(_RUN, text.split(",")):
        if run is None or int(run[1]) > int(run[2] or run[1]):
            raise ValueError(text)
        yield int(run[1]), int(run[2] or run[1])

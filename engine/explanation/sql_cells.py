"""Tests on one column in SQL, made to hold for its cells as the user's file has them.

A table may hold a column as text or as numbers, and its gaps as NULL or as markers. So a test is
tried in SQLite on the written cells, and those that it gets wrong are named one by one.
"""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from math import inf, nextafter

import numpy as np
import pyarrow.compute as pc

from clusterdeck.engine.arrays import Mask
from clusterdeck.engine.explanation.attributes import LETTERS
from clusterdeck.engine.explanation.spelling import date_text
from clusterdeck.engine.features.cells import is_missing
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.reading.levels import Levels
from clusterdeck.engine.reading.retyping import written
from clusterdeck.engine.running.lazy import cached_property

# A sign and a value, or IN or NOT IN and some values.
Bound = tuple[str, float | list[float]]

_BOOLEANS = {"true": "1", "false": "0"}
_MOST_REPLACED = 12
_MINUS_SIGNS = "(−"


def name_sql(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'


def text_sql(text: str) -> str:
    """Line breaks go by number, so that no editor or terminal changes them."""
    parts = re.split(r"([\x00-\x1f\x7f-\x9f])", text.replace("'", "''"))
    return " || ".join(f"char({ord(p)})" if at % 2 else f"'{p}'" for at, p in enumerate(parts))


@dataclass(frozen=True, eq=False)
class Cells:
    field: Field
    decimal_comma: bool

    @property
    def name(self) -> str:
        """With its table, since SQLite takes a lone unknown name for a piece of text."""
        return f"t.{name_sql(self.field.heading or self.field.name)}"

    def listing(self, wanted: Mask, negated: bool, missing: bool) -> str:
        """By the cells that pass, or with `negated` by those that do not."""
        cells, passes = self._verdicts(wanted)
        listed = [cell for cell, passed in zip(cells, passes, strict=True) if passed != negated]
        values = list(map(text_sql, listed))
        if {cell.lower() for cell in cells if cell} <= _BOOLEANS.keys():
            values += sorted({_BOOLEANS[cell.lower()] for cell in listed if cell})
        if "None" in cells and not self.field.missing:  # pandas stores this word as NULL.
            missing = passes[cells.index("None")]
        test = self._among(values, negated) if values else f"{self.name} IS NOT NULL" * negated
        return _either(test, f"{self.name} IS NULL" * missing)

    def mentioning(self, word: str, wanted: bool) -> str:
        pattern = text_sql(f"*[^{LETTERS}]{word}[^{LETTERS}]*")
        padded = f"' ' || lower(coalesce({self.name}, '')) || ' '"
        return f"{padded} {'' if wanted else 'NOT '}GLOB {pattern}"

    def comparing(self, bounds: Sequence[Bound], missing: bool, wanted: Mask) -> str:
        """Without any bounds, the test is only for being missing."""

        def test(value: str) -> str:
            both = " AND ".join(f"{value} {sign} {self._bound(sign, to)}" for sign, to in bounds)
            return (
                _either(both, f"{value} IS NULL" * missing)
                if both or missing
                else f"{value} IS NOT NULL"
            )

        tests = list(map(test, self._dates() if self.field.type == "date" else self._numbers()))
        if self.field.text is None and self.field.spelled is None:
            return tests[0]
        cells, passes = self._verdicts(wanted)
        best, wrong = self._best(tests, cells, passes)
        out, back = ([text_sql(cells[at]) for at in wrong if passes[at] == so] for so in (0, 1))
        if out:
            best = f"{best} AND {self._among(out, True)}"
        nulls = f"{self.name} IS NULL" * bool(missing and out)
        return _either(best, self._among(back, False) if back else "", nulls)

    @cached_property
    def _written(self) -> Levels:
        """A database may hold an empty cell as text, so that is one of the cells."""
        text = written(self.field) if self.field.spelled is None else self.field.spelled
        return Levels.of(pc.fill_null(text, ""))

    def _verdicts(self, wanted: Mask) -> tuple[list[str], list[bool]]:
        passes = np.zeros(len(self._written.names), bool)
        passes[self._written.codes] = wanted
        return self._written.names.to_pylist(), passes.tolist()

    def _among(self, values: list[str], negated: bool) -> str:
        if len(values) == 1:
            return f"{self.name} {'<>' if negated else '='} {values[0]}"
        return f"{self.name} {'NOT ' * negated}IN ({', '.join(sorted(values))})"

    def _best(
        self, tests: list[str], cells: list[str], passes: list[bool]
    ) -> tuple[str, list[int]]:
        """The test that is wrong about the fewest cells, and their places."""
        found = []
        with closing(sqlite3.connect(":memory:")) as trial:
            trial.execute(f"CREATE TABLE t ({self.name.removeprefix('t.')} TEXT)")
            trial.executemany("INSERT INTO t VALUES (?)", zip(cells))
            for test in tests:
                met = np.zeros(len(cells), bool)
                rows = trial.execute(f"SELECT {self._place} - 1 FROM t WHERE {test}")
                met[[row for (row,) in rows]] = True
                found.append((test, np.flatnonzero(met != passes).tolist()))
                if not found[-1][1]:
                    break
        return min(found, key=lambda pair: len(pair[1]))

    @property
    def _place(self) -> str:
        return "oid" if "rowid" in self.name.lower() else "rowid"

    def _numbers(self) -> list[str]:
        """Ways to read a cell, the plainest first. A cell without a digit is missing."""
        name, numbers = self.name, self.field.numbers
        assert numbers is not None
        known = np.isfinite(numbers)
        signs = set[str]()
        if self.field.spelled is not None or self.field.text is not None:
            cells, is_number = self._verdicts(known)
            signs = set("".join(cell for cell, so in zip(cells, is_number, strict=True) if so))
        texts = [name]
        for mark in ",." if self.decimal_comma else ".,":
            text = name
            for sign in sorted(signs - set(f"0123456789-{mark}"))[:_MOST_REPLACED]:
                text = f"replace({text}, {text_sql(sign)}, '{'-' * (sign in _MINUS_SIGNS)}')"
            text = f"replace({text}, ',', '.')" if mark == "," else text
            texts.append(f"CASE typeof({name}) WHEN 'text' THEN {text} ELSE {name} END")
        values = [f"CAST({text} AS REAL)" for text in texts[self.decimal_comma and not signs :]]
        if known.all():
            return values
        return [f"CASE WHEN {name} GLOB '*[0-9]*' THEN {value} END" for value in values]

    def _dates(self) -> list[str]:
        name = self.name
        ways = [f"datetime({name})", f"datetime({name}, 'unixepoch')"]
        filled = written(self.field).filter(~is_missing(self.field))
        if parts := len(filled) and re.match(r"\s*\d+([-/.])\d+\1\d+", filled[0].as_py()):
            second = f"substr({name}, instr({name}, '{parts[1]}') + 1)"
            third = f"substr({second}, instr({second}, '{parts[1]}') + 1)"
            for order in ((third, second, name), (third, name, second), (name, second, third)):
                joined = f"printf('%04d-%02d-%02d', {', '.join(order)})"
                ways.append(
                    f"datetime(CASE WHEN {name} GLOB '????-??-??*' THEN {name} ELSE {joined} END)"
                )
        return ways

    def _bound(self, sign: str, value: float | list[float]) -> str:
        if isinstance(value, list):
            return f"({', '.join(map(_number_sql, value))})"
        if self.field.type == "date":
            return text_sql(date_text(value))
        if (text := _number_sql(value)).removeprefix("-").isdecimal():
            return text
        with closing(sqlite3.connect(":memory:")) as trial:
            if trial.execute(f"SELECT {text} = ?", [value]).fetchone()[0]:
                return text
        # SQLite reads this number a hair off, so the bound steps aside from cells that equal it.
        aside = -inf if sign in ("<", ">=") else inf
        return repr(nextafter(nextafter(value, aside), aside))


def _number_sql(value: float) -> str:
    return repr(value).removesuffix(".0").replace("inf", "9e999")


def _either(*tests: str) -> str:
    given = [test for test in tests if test]
    return f"({' OR '.join(given)})" if len(given) > 1 else given[0] if given else "1 = 0"

"""Rules as queries on the user's own table, in SQLite's dialect."""

import re
from collections.abc import Iterator, Mapping
from math import isfinite

import numpy as np

from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.attributes import DAY_SECONDS, Attributes, measured
from clusterdeck.engine.explanation.conditions import Condition, Range, Rule, cells_at
from clusterdeck.engine.explanation.sql_cells import Cells, name_sql, text_sql
from clusterdeck.engine.features import filters
from clusterdeck.engine.features.cells import is_missing
from clusterdeck.engine.reading.fields import Field
from clusterdeck.engine.recipe.row_numbers import row_runs
from clusterdeck.engine.running.lazy import cached_property


class Queries:
    def __init__(self, data: Dataset, attributes: Attributes) -> None:
        self._data, self._attributes = data, attributes
        self._comma = any((g.setting, g.value) == ("decimal", "comma") for g in data.guesses)
        self._columns: dict[str, Cells] = {}

    def rows(self, rule: Rule, table: str | None) -> str:
        """The rows that meet a rule."""
        tests = [self._rule(rule, "\n  "), *self._filters]
        tests[0] = f"({tests[0]})" if len(rule.clauses) > 1 and self._filters else tests[0]
        return f"{self._remark}SELECT *\n{self._from(table)}\nWHERE " + "\n  AND ".join(tests) + ";"

    def labelled(self, rules: Mapping[str, Rule], table: str | None) -> str:
        """Every row, with the name of the most precise rule that it meets, or else NULL."""
        ranked = sorted(rules.items(), key=lambda pair: -(pair[1].precision or 0))
        indent = "\n    "
        cases = (f"  WHEN {self._rule(rule, indent)}\n  THEN {text_sql(n)}\n" for n, rule in ranked)
        column = "segment"
        while column in (each.name.lower() for each in self._data.columns):
            column += "_by_rule"
        where = "\nWHERE " + "\n  AND ".join(self._filters) if self._filters else ""
        chosen = f"SELECT *, CASE\n{''.join(cases)}END AS {column}"
        return f"{self._remark}{chosen}\n{self._from(table)}{where};"

    def _from(self, table: str | None) -> str:
        return f"FROM {name_sql(table or table_name(self._data))} AS t"

    @property
    def _remark(self) -> str:
        remark = f"-- For the table with a row per {self._data.unit}, as it is downloaded.\n"
        return remark * is_view(self._data)

    def _rule(self, rule: Rule, indent: str) -> str:
        clauses = [f"{indent}AND ".join(map(self._condition, each)) for each in rule.clauses]
        if len(clauses) > 1:
            return f"{indent}OR ".join(
                f"({each.replace(indent, indent + '  ')})" for each in clauses
            )
        return clauses[0] if clauses else "1 = 0"

    def _condition(self, condition: Condition) -> str:
        attribute = self._attributes.each[condition.at]
        field = self._data.cells(attribute.column)
        cells = self._columns.setdefault(field.name, Cells(field, self._comma))
        wanted = condition.holds(cells_at(self._attributes, condition.at))
        if isinstance(condition, Range):
            ends = (">=", condition.low), ("<", condition.high)
            bounds = [end for end in ends if isfinite(end[1]) and condition.low < condition.high]
            return cells.comparing(bounds, condition.missing, wanted)
        if attribute.kind == "word":
            return cells.mentioning(attribute.levels[1], 1 in condition.allowed)
        return cells.listing(wanted, condition.negated, condition.missing and field.missing > 0)

    @cached_property
    def _filters(self) -> list[str]:
        """What keeps out the rows of the file that the data set leaves out."""
        data = self._data
        if is_view(data) or not data.is_derived:
            return []
        fields = [(data.cells(c.name).whole or (data.cells(c.name),))[0] for c in data.columns]
        tests = list(map(self._filter, filters.verdicts(fields, data.recipe)))
        if data.recipe.impute == "drop":
            used = (f for f, c in zip(fields, data.columns, strict=True) if c.role == "feature")
            complete = (filters.Verdicts("", f, ~is_missing(f), None) for f in used if f.missing)
            tests += map(self._filter, complete)
        return [*tests, *self._chosen(fields)]

    def _filter(self, verdicts: filters.Verdicts) -> str:
        field, met = verdicts.field, verdicts.met
        cells, gaps = Cells(field, self._comma), is_missing(field)
        missing = bool(met[gaps].any())
        if field.levels is None and (met == (gaps == missing)).all():
            return cells.comparing([], missing, met)
        if field.levels is None and verdicts.bound is not None:
            values = measured(field, self._data.recipe.date_order)
            bounds = [verdicts.bound]
            if field.type == "date":
                start = float(round(verdicts.bound * DAY_SECONDS))
                bounds = [start, start + DAY_SECONDS, start + 1]
            for bound in bounds:
                ways = {">=": values >= bound, "<": values < bound}
                ways |= {">": values > bound, "<=": values <= bound} if len(bounds) == 1 else {}
                for sign, passes in ways.items():
                    if np.array_equal(passes, met):
                        return cells.comparing([(sign, float(bound))], False, met)
        if field.numbers is not None and field.type == "numeric" and field.text is None:
            sides = {"IN": field.numbers[met & ~gaps], "NOT IN": field.numbers[~met & ~gaps]}
            lists = [(sign, np.unique(side).tolist()) for sign, side in sides.items()]
            return cells.comparing([min(lists, key=lambda pair: len(pair[1]))], missing, met)
        codes = field.as_written().codes
        return cells.listing(met, len(np.unique(codes[~met])) < len(np.unique(codes[met])), missing)

    def _chosen(self, fields: list[Field]) -> Iterator[str]:
        """Rows that were chosen by number go by an id if they have one, or else by their place."""
        if not (chosen := self._data.recipe.only_rows):
            return
        ids = (f for f, c in zip(fields, self._data.columns, strict=True) if c.role == "id")
        kept = self._data.source_rows >= 0
        distinct = (f for f in ids if not f.missing and len(f.as_written().names) == len(kept))
        if field := next(distinct, None):
            yield Cells(field, self._comma).listing(kept, False, False)
        else:
            places = (row + 1 for first, last in row_runs(chosen) for row in range(first, last + 1))
            yield f"t._rowid_ IN ({', '.join(map(str, places))})"


def is_view(data: Dataset) -> bool:
    """Its rows are made from the file's, as a customer is from till lines."""
    return bool(data.recipe.view) or data.kind in ("series", "graph", "distances")


def table_name(data: Dataset) -> str:
    """The file's name, as a database would have it."""
    stem = re.sub(r"\W+", "_", data.name.partition(".")[0]).strip("_") or "data"
    view = data.recipe.view or ""
    return stem if stem.lower().endswith(view) else f"{stem}_{view}"

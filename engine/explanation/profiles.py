"""Named groups, and all that is known of them as tables."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Codes
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.bins import MISSING
from clusterdeck.engine.explanation.findings import Finding
from clusterdeck.engine.explanation.groups import Groups
from clusterdeck.engine.explanation.sql import Queries
from clusterdeck.engine.features.own_columns import beside
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.recipe.row_numbers import read_rows, row_runs
from clusterdeck.engine.results.result import UNKNOWN_TABLE
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property

NO_REST = Problem("All rows are chosen, so there are none to tell them from. Choose fewer.")
OTHER_ROWS = Problem(
    "The data has {count:,} rows, numbered from 0, which the chosen rows do not fit."
)

_DESCRIBED = 8
_OUTCOME_LEVELS = 12
_PROFILE = (
    *("cluster", "name", "column", "clustered", "finding", "strength", "level", "typical"),
    *("typical_overall", "share", "share_overall", "mean", "mean_overall", "lower_quartile"),
    *("median", "upper_quartile", "median_overall", "missing"),
)


class Profiles(Groups):
    """Some rows, which are group 0, beside all the others."""

    @cached_property
    def names(self) -> dict[int, str]:
        return {0: "Selected", 1: "Everyone else"}

    @cached_property
    def notes(self) -> dict[int, str]:
        return {}

    def sql(self, number: int | None = None, table: str | None = None) -> str:
        """The query for the rows that meet one group's rule, or that labels all rows by rule."""
        queries = self._queries
        if number is not None:
            return self._kept(
                f"sql {table!r}", number, lambda: queries.rows(self.rule(number), table)
            )
        numbers = [n for n in self._each("Finding rules") if n != NOISE] or [NOISE]
        return queries.labelled({self.names[n]: self.rule(n) for n in numbers}, table)

    def coded(self) -> tuple[Codes, tuple[str, ...]]:
        """Each row's place in a list of the groups' names, and that list. Noise has none."""
        numbers = [number for number in self.sizes if number != NOISE]
        places = np.where(self.labels == NOISE, NOISE, np.searchsorted(numbers, self.labels))
        return places.astype(np.int32), tuple(self.names[number] for number in numbers)

    def to_frame(self) -> pd.DataFrame:
        """The user's own rows, with `cluster` and `cluster_name`."""
        names = pd.Categorical(self.labels).rename_categories(self.names)
        added = {"cluster": self.labels, "cluster_name": names.astype("str")}
        return beside(self.data.own_frame, added)

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return list(self._tables())

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            raise UNKNOWN_TABLE.error(name=name, known=", ".join(self.tables))
        return self._tables()[name]()

    def describe(self, table: str | None = None) -> list[dict[str, Any]]:
        """Each group with its rule and its strongest findings, ready for JSON."""
        described = []
        for number in self._each("Describing the groups"):
            found = [each for each in self.findings(number) if each.way != "same"][:_DESCRIBED]
            lines = [self._line(number, each) for each in found]
            more = {"sql": self.sql(number, table), "profile": lines}
            described.append(self._summary(number) | more)
        return described

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.data.name!r}: {len(self.sizes):,} groups>"

    @cached_property
    def _queries(self) -> Queries:
        return Queries(self.data, self.attributes)

    def _tables(self) -> dict[str, Callable[[], pd.DataFrame]]:
        return {"segments": self._segments, "profile": self._profile, "outcomes": self._outcomes}

    def _each(self, doing: str) -> Iterator[int]:
        for done, number in enumerate(self.sizes):
            self.job.report(doing, done / len(self.sizes))
            yield number

    def _summary(self, number: int) -> dict[str, Any]:
        rule, rows = self.rule(number), self.sizes[number]
        return {
            **self._head(number),
            "rows": rows,
            "share": rows / len(self.labels),
            "rule": rule.text,
            "precision": rule.precision,
            "recall": rule.recall,
            "held_out": rule.held_out,
            "rule_rows": rule.matches,
            "note": self.notes.get(number, ""),
        }

    def _head(self, number: int) -> dict[str, Any]:
        return {"cluster": number, "name": self.names[number]}

    def _segments(self) -> pd.DataFrame:
        lines = [self._summary(n) | {"sql": self.sql(n)} for n in self._each("Finding rules")]
        return pd.DataFrame(lines).astype({"precision": float, "recall": float})

    def _profile(self) -> pd.DataFrame:
        lines = [
            self._head(number) | self._line(number, finding)
            for number in self._each("Describing the groups")
            for finding in self.findings(number)
            if finding.way != "same" or self.attributes.each[finding.at].kind != "word"
        ]
        return pd.DataFrame(lines, columns=_PROFILE)

    def _line(self, number: int, finding: Finding) -> dict[str, Any]:
        at, level = finding.at, self.level_of(finding)
        attribute = self.attributes.each[at]
        line = {
            "column": attribute.column,
            "clustered": attribute.clustered,
            "finding": finding.phrase(attribute),
            "strength": finding.strength,
            "level": None if level is None else attribute.level(level),
            "typical": self.typical(number, at, level),
            "typical_overall": self.typical(None, at, level),
            "missing": float(self.shares(number, at)[MISSING]),
        }
        if level is not None:
            shares = (float(self.shares(each, at)[level]) for each in (number, None))
            line |= zip(("share", "share_overall"), shares, strict=True)
        if attribute.kind == "number" and not np.isnan((own := self.spread(number, at)).mean):
            every = self.spread(None, at)
            line |= {"mean": own.mean, "mean_overall": every.mean, "median": own.median}
            line |= {"lower_quartile": own.lower_quartile, "upper_quartile": own.upper_quartile}
            line |= {"median_overall": every.median}
        return line

    def outcome_levels(self) -> list[tuple[int, int | None]]:
        """What was not clustered: each number and date, and the commonest levels of the rest."""
        found: list[tuple[int, int | None]] = []
        for at, attribute in enumerate(self.attributes.each):
            if attribute.clustered or attribute.kind == "word":
                continue
            levels: list[int | None] = [*range(len(attribute.levels))[:_OUTCOME_LEVELS]] or [None]
            found += [(at, level) for level in levels]
            found += [(at, MISSING)] * bool(self.counts(None)[at, MISSING])
        return found

    def _outcomes(self) -> pd.DataFrame:
        def value(number: int | None, at: int, level: int | None) -> float:
            if level is not None:
                return float(self.shares(number, at)[level])
            return self.spread(number, at).mean if each[at].kind == "number" else np.nan

        def line(number: int, at: int, level: int | None) -> tuple[object, ...]:
            named = each[at].column, None if level is None else each[at].level(level)
            means = value(number, at, level), value(None, at, level)
            return number, self.names[number], *named, self.typical(number, at, level), *means

        each, levels = self.attributes.each, self.outcome_levels()
        lines = [line(n, *one) for n in self._each("Describing the groups") for one in levels]
        heads = ["cluster", "name", "column", "level", "typical", "mean", "mean_overall"]
        return pd.DataFrame(lines, columns=heads)


def explain_rows(job: Job, data: Dataset, rows: object) -> Profiles:
    """`rows` are numbers from 0, a text such as 0-99,250, or True or False for each row."""
    labels: Codes = np.ones(data.shown.rows, np.int32)
    is_mask = np.ndim(rows) == 1 and pd.api.types.infer_dtype(rows) == "boolean"  # type: ignore[arg-type]
    runs = list(row_runs(read_rows("rows", rows)))
    if runs[-1][1] >= len(labels) or (is_mask and np.size(rows) != len(labels)):  # type: ignore[arg-type]
        raise OTHER_ROWS.error(count=len(labels))
    for first, last in runs:
        labels[first : last + 1] = 0
    if not labels.any():
        raise NO_REST.error()
    return Profiles(job, data, labels)

"""Groups of a data set's rows, described in its own columns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Indices, Mask, Matrix, Vector
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.attributes import Attributes, attributes_of
from clusterdeck.engine.explanation.bins import MISSING, tally
from clusterdeck.engine.explanation.conditions import Rule, rows_meeting
from clusterdeck.engine.explanation.findings import Finding, findings
from clusterdeck.engine.explanation.gaps import ranked_gaps
from clusterdeck.engine.explanation.rules import held_out_split, rule_for
from clusterdeck.engine.explanation.spelling import brief_text
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import listed
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.lazy import cached_property

NO_SUCH_GROUP = Problem("There is no group {number!r} here. Use one of {known}.")

T = TypeVar("T")
_SHARES = 0.05, 0.25, 0.5, 0.75, 0.95
_SHORT, _LONG = 2_000, 20_000


@dataclass(frozen=True, slots=True)
class Spread:
    """Of the known values of a number or date. All are NaN where none is known."""

    mean: float
    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float

    @classmethod
    def of(cls, values: Vector) -> "Spread":
        """`low` and `high` leave out a twentieth each."""
        known = np.sort(values)[: len(values) - np.count_nonzero(np.isnan(values))]
        if not len(known):
            return cls(*[np.nan] * 6)
        marks = []
        for share in _SHARES:
            at, past = divmod(share * (len(known) - 1), 1)
            below, above = known.item(int(at)), known.item(int(at) + (past > 0))
            marks.append(below if below == above else below * (1 - past) + above * past)
        return cls(float((known / len(known)).sum()), *marks)


class Groups:
    """Wherever a method takes a group's number, None stands for all rows."""

    def __init__(self, job: Job, data: Dataset, labels: Codes) -> None:
        self.job, self.data, self.labels = job, data, labels
        self.key = content_key(data, labels)

    @cached_property
    def attributes(self) -> Attributes:
        return attributes_of(self.job, self.data)

    @cached_property
    def sizes(self) -> dict[int, int]:
        """By group number, with noise last."""
        return {number: len(rows) for number, rows in self._members.items()}

    def rows(self, number: int | None) -> Indices:
        if number is None:
            return np.arange(len(self.labels))
        if number not in self._members:
            raise NO_SUCH_GROUP.error(number=number, known=listed(map(str, self._members)))
        return self._members[number]

    def counts(self, number: int | None) -> Matrix:
        """The group's rows in each bin of each attribute."""
        return self._of_rows("counts", number, partial(tally, self.attributes.codes))

    def shares(self, number: int | None, at: int) -> Vector:
        counts: Vector = self.counts(number)[at]
        return counts / float(counts.sum())

    def spread(self, number: int | None, at: int) -> Spread:
        def of(rows: Indices) -> Spread:
            return Spread.of(self.attributes.values[at].take(rows))

        # A few rows are sorted sooner than the outcome is cached.
        is_short = self._size(number) < _SHORT
        return of(self.rows(number)) if is_short else self._of_rows(f"spread {at}", number, of)

    def median(self, number: int | None, at: int) -> float:
        """That of `spread`. In a long table, only the middle bins' values are sorted for it."""
        if self._size(number) < _LONG or not self.counts(number)[at, :MISSING].any():
            return self.spread(number, at).median
        return self._about(f"median {at}", number, partial(self._binned_median, number, at))

    def _binned_median(self, number: int | None, at: int) -> float:
        counts = self.counts(number)[at, :MISSING].astype(int)
        known = int(counts.sum())
        places, ends = np.array([known - 1, known]) // 2, counts.cumsum()
        first, last = ends.searchsorted(places, "right")
        starts = np.append(0, self.counts(None)[at].cumsum()).astype(int)
        rows = _by_bin(self.job, self.attributes, at)[starts[first] : starts[last + 1]]
        rows = rows if number is None else rows[self.labels.take(rows) == number]
        middle = np.sort(self.attributes.values[at].take(rows))
        return Spread.of(middle[places - (ends[first] - counts[first])]).median

    def typical(self, number: int | None, at: int, level: int | None) -> str:
        """The share of a level, or else the median."""
        if level is not None:
            return _percent(self.shares(number, at)[level])
        return brief_text(self.attributes.each[at], self.median(number, at))

    def evidence(self, number: int | None, finding: Finding) -> str:
        """As `typical`, but the share in its range for a group that has everyone's median."""
        at, level = finding.at, self.level_of(finding)
        if finding.way == "mid" and level is None:
            return _percent(self.shares(number, at)[finding.first : finding.last + 1].sum())
        return self.typical(number, at, level)

    def level_of(self, finding: Finding) -> int | None:
        """The level that a finding is about. None where it is about a range."""
        attribute = self.attributes.each[finding.at]
        if finding.first == MISSING and finding.way != "same":
            return MISSING
        if not attribute.levels:
            return None
        # A flag, or an outcome with two levels, is told by the same level in every group.
        if len(attribute.levels) == 2 and (attribute.is_flag or not attribute.clustered):
            return 1
        if attribute.pair:
            return int(finding.way == "high")
        return finding.first if finding.way != "same" or attribute.kind == "word" else 0

    def lean(self, number: int, at: int, level: int | None) -> float:
        """From -1 to 1: how far the group lies above all rows, in a level's share or in rank."""
        own, every = self.shares(number, at), self.shares(None, at)
        if level is not None:
            return float(own[level] - every[level])
        own, every = own[:MISSING], every[:MISSING]
        ranks = (every.cumsum() - every / 2) / (every.sum() or 1)
        return float(2 * own @ ranks / own.sum() - 1) if own.any() else 0.0

    def findings(self, number: int) -> list[Finding]:
        """What sets the group apart from the other rows in each attribute, the most first."""

        def compute() -> Array:
            return self.gaps(number, self.counts(None) - self.counts(number))

        return list(findings(self._kept("gaps", number, compute)))

    def telling_columns(self, number: int) -> list[str]:
        """An id if there is one, and then the columns in the order of the `findings`."""
        ids = [column.name for column in self.data.columns if column.role == "id"][:1]
        ranked = (self.attributes.each[each.at].column for each in self.findings(number))
        return list(dict.fromkeys([*ids, *ranked]))

    def gaps(self, number: int, others: Matrix) -> Array:
        """Between the group and the rows that `others` counts."""
        attributes = self.attributes
        return ranked_gaps(attributes.ordered, attributes.is_word, self.counts(number), others)

    def rule(self, number: int) -> Rule:
        def compute() -> Rule:
            member = np.zeros(len(self.labels), bool)
            member[self.rows(number)] = True
            return rule_for(self.attributes, member, *self._split)

        return self._kept("rule", number, compute)

    def rule_rows(self, number: int) -> Mask:
        """The rows that meet a group's rule, whether they are in the group or not."""
        return rows_meeting(self.attributes, self.rule(number).clauses)

    @cached_property
    def _members(self) -> dict[int, Indices]:
        def compute() -> dict[int, Indices]:
            sizes = np.bincount(self.labels + 1)
            # A stable sort of the narrowest type is a radix sort.
            order = (self.labels + 1).astype(np.min_scalar_type(len(sizes))).argsort(kind="stable")
            noise, *parts = np.split(order, sizes.cumsum()[:-1])
            return {n: rows for n, rows in (*enumerate(parts), (NOISE, noise)) if len(rows)}

        return self._kept("members", None, compute)

    @cached_property
    def _split(self) -> tuple[Indices, Mask]:
        return self._kept("split", None, lambda: held_out_split(list(self._members.values())))

    def _size(self, number: int | None) -> int:
        return len(self.labels if number is None else self.rows(number))

    def _of_rows(self, what: str, number: int | None, compute: Callable[[Indices], T]) -> T:
        return self._about(what, number, lambda: compute(self.rows(number)))

    def _about(self, what: str, number: int | None, compute: Callable[[], T]) -> T:
        """What holds for all rows outlasts a step of the slider."""
        key = self.data.key if number is None else self.key
        return self.job.cached(f"{key}:{what}:{number}", compute)

    def _kept(self, what: str, number: int | None, compute: Callable[[], T]) -> T:
        return self.job.cached(f"{self.key}:{what}:{number}", compute)


@stage
def _by_bin(job: Job, attributes: Attributes, at: int) -> Codes:
    return attributes.codes[:, at].copy().argsort(kind="stable").astype(np.int32)


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return (
        f"{min(max(share, 0.001), 0.999):.1%}" if 0.49 < abs(share - 0.5) < 0.5 else f"{share:.0%}"
    )

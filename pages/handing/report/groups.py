"""The report's part on the segments: who they are, where they lie, and how to find them again."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from clusterdeck.components import palette
from clusterdeck.components.report import density
from clusterdeck.components.small_table import small_table
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.explanation import shapes
from clusterdeck.engine.explanation.conditions import Rule
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.export.bundle import Bundle
from clusterdeck.engine.export.rows import usual_map
from clusterdeck.engine.trust.verdict import Verdict, verdict
from clusterdeck.pages.handing.discretion import Discretion
from clusterdeck.pages.shared.row_map import cell_texts, points_of

_LISTED, _COMPARED, _MEASURES, _FINDINGS, _OUTCOMES, _CELLS = 30, 10, 18, 5, 3, 7
_ABOVE, _BELOW = "#e8730c", "#2b7bba"


@dataclass(frozen=True, slots=True)
class Line:
    phrase: str
    own: str
    overall: str
    strength: float
    clustered: bool


@dataclass(frozen=True, slots=True)
class Group:
    number: int
    name: str
    color: str
    size: int
    share: float
    # Of its least stable cluster.
    jaccard: float | None
    note: str
    members: tuple[int, ...]
    is_described: bool
    lines: list[Line]
    rule: Rule | None
    sql: str
    examples: Markup


class Groups:
    def __init__(self, bundle: Bundle, found: Segments, discretion: Discretion) -> None:
        self._bundle, self._found, self._discretion = bundle, found, discretion
        self.verdict: Verdict = verdict(found.result.job, found.result)
        slots = palette.slots_from(bundle.colors, found.result.count)
        self._colors = {
            n: palette.GREY if n == NOISE else palette.GROUPS[slots[n]] for n in found.sizes
        }
        numbers = sorted(found.sizes, key=lambda number: (number == NOISE, -found.sizes[number]))
        listed = [n for at, n in enumerate(numbers) if at < _LISTED or n == NOISE]
        self.count = len(numbers) - (NOISE in numbers)
        self.unlisted = len(numbers) - len(listed)
        self.each = [self._group(number) for number in listed]
        self.described = [group for group in self.each if group.is_described]
        self.compared = self.described[:_COMPARED]

    @property
    def sql(self) -> str:
        """The query that labels every row, unless it would say what is kept back."""
        names = self._found.names
        is_whole = all(g.sql and g.name == names[g.number] for g in self.each if g.number != NOISE)
        return self._found.sql() if self.count and is_whole and not self.unlisted else ""

    def map(self) -> tuple[Markup, str, float] | None:
        """The figure, the map's method, and the share of the rows that it shows."""
        mapped, labels = self._bundle.map or usual_map(self._found), self._found.labels
        points = points_of(mapped.outcome.coordinates, mapped.outcome.axes)
        if not points.same_unit:
            return None
        at, least = np.column_stack([points.x, points.y]), self._discretion.least
        dots = density.single(at, labels) if least == 1 else density.pooled(at, labels, least)
        if not len(dots.rows):
            return None
        figure = density.dot_map(dots, self._colors, points.titles)
        return figure, mapped.method, dots.rows.sum() / len(at)

    def comparison(self) -> list[tuple[str, bool, list[tuple[str, str]], str]]:
        """Per measure: its title, whether it was clustered, each group's cell, and the whole's."""
        found, numbers = self._found, [group.number for group in self.compared]
        if not numbers:
            return []

        def cell(number: int, at: int, level: int | None) -> tuple[str, str]:
            if not self._discretion.tells(found, number, at, level):
                return "", "none"
            lean = found.lean(number, at, level)
            shade = palette.translucent(_ABOVE if lean > 0 else _BELOW, round(abs(lean) * 0.6, 2))
            return found.typical(number, at, level), shade

        each = found.attributes.each
        return [
            (
                each[at].title_of(level),
                each[at].clustered,
                [cell(number, at, level) for number in numbers],
                found.typical(None, at, level),
            )
            for at, level in shapes.telling(found, numbers, _MEASURES)
            if self._discretion.tells(found, None, at, level)
        ]

    def _group(self, number: int) -> Group:
        found, discretion = self._found, self._discretion
        found.job.report("Describing the groups")
        size, members = found.sizes[number], found.naming.members(number)
        is_described = size >= discretion.least
        has_rule = is_described and discretion.tells_rule(found, number)
        return Group(
            number,
            discretion.name(found, number),
            self._colors[number],
            size,
            size / len(found.labels),
            None if number == NOISE else float(self.verdict.jaccard[list(members)].min()),
            found.notes.get(number, ""),
            members,
            is_described,
            self._lines(number) if is_described else [],
            found.rule(number) if has_rule else None,
            found.sql(number) if has_rule and discretion.tells_sql else "",
            self._examples(number) if discretion.shows_rows else Markup(),
        )

    def _lines(self, number: int) -> list[Line]:
        found, lines = self._found, []
        for finding in found.findings(number):
            at, level = finding.at, found.level_of(finding)
            if finding.way == "same" or not self._discretion.tells(found, number, at, level):
                continue
            attribute = found.attributes.each[at]
            own, overall = (found.evidence(each, finding) for each in (number, None))
            if own == overall:
                continue  # It differs in its spread, which these two figures would not show.
            if level is not None and attribute.kind != "word":
                own += f" {attribute.level(level)}"
            phrase = finding.phrase(attribute)
            lines.append(Line(phrase, own, overall, finding.strength, attribute.clustered))
        outcomes = [line for line in lines if not line.clustered][:_OUTCOMES]
        return [line for line in lines if line.clustered][:_FINDINGS] + outcomes

    def _examples(self, number: int) -> Markup:
        found = self._found
        columns = found.telling_columns(number)[:_CELLS]
        rows = found.examples(number).typical
        cells = cell_texts(found.data.frame[columns].iloc[rows]).to_numpy(object)
        lines = [[f"{row + 1:,}", *its] for row, its in zip(rows, cells, strict=True)]
        return small_table(["Typical row", *columns], lines) if lines else Markup()

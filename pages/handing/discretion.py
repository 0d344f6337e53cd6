"""What a report or a saved analysis keeps back, so that it gives no single row away."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.bins import MISSING
from clusterdeck.engine.explanation.conditions import Choice
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.engine.reading.wording import quoted
from clusterdeck.engine.running.lazy import cached_property

FEWEST_ROWS = 5

# A cell, as `wording.quoted` puts it into a notice.
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)""")
_LIST_MARKS = re.compile(r"(: |, | \(|\)|\.$|\. | and [\d,]+ more)")
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_RANGE = re.compile(rf"(?P<column>.+)=(?P<low>{_NUMBER}) to (?P<high>{_NUMBER})", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Discretion:
    data: Dataset
    # Nothing is said that rests on fewer rows.
    least: int

    @property
    def shows_rows(self) -> bool:
        return self.least == 1

    def notice(self, text: str) -> str:
        """Without the cells that it quotes, and without ids and rare values in its lists."""
        if self.shows_rows:
            return text
        names = {column.name for column in self.data.columns}
        names |= {each for each in self.data.recipe.where if not self.names_ids(each)}
        quotable = set(map(quoted, names))
        parts = _LIST_MARKS.split(_QUOTED.sub(lambda m: m[0] if m[0] in quotable else "…", text))
        secret = self._rare(set(parts[2::2]) - names)
        return "".join("…" if part in secret else part for part in parts).replace(" (… is …)", "")

    def open_ends(self, items: Iterable[str]) -> dict[str, str]:
        """Other names for ranges that end at a column's extreme, which is one row's value."""
        numeric = {column.name for column in self.data.columns if column.type == "numeric"}
        renamed = {}
        for found in map(_RANGE.fullmatch, () if self.shows_rows else items):
            if found and (column := found["column"]) in numeric:
                values = self.data.cleaned(column)
                if math.isclose(float(found["high"]), values.max()):
                    renamed[found[0]] = f"{column}={found['low']} or more"
                elif math.isclose(float(found["low"]), values.min()):
                    renamed[found[0]] = f"{column}=up to {found['high']}"
        return renamed

    def names_ids(self, condition: str) -> bool:
        return not self.shows_rows and any(name in condition.casefold() for name in self._ids)

    def tells(self, segments: Segments, number: int | None, at: int, level: int | None) -> bool:
        """Whether a level is common enough to be named, or a median has enough values behind it."""
        if level is None:
            return bool(segments.counts(number)[at, :MISSING].sum() >= self.least)
        return level == MISSING or bool(segments.counts(None)[at, level] >= self.least)

    def name(self, segments: Segments, number: int) -> str:
        """A proposed name describes the rows, and the user's own is theirs to give."""
        name = segments.names[number]
        if number < 0 or number in segments.naming.group_names:
            return name
        each = segments.attributes.each
        found = ((f.at, segments.level_of(f)) for f in segments.findings(number) if f.way != "same")
        rare = (
            each[at].level(level)
            for at, level in found
            if level is not None and not self.tells(segments, number, at, level)
        )
        is_telling = segments.sizes[number] < self.least or any(
            # A long phrase keeps only its two ends.
            " ".join(level.split()).lower()[-8:] in name.lower()
            for level in rare
        )
        return f"Cluster {number}" if is_telling else name

    def tells_rule(self, segments: Segments, number: int) -> bool:
        rule = segments.rule(number)
        choices = (each for clause in rule.clauses for each in clause if isinstance(each, Choice))
        is_common = all(
            self.tells(segments, None, c.at, level) for c in choices for level in c.bins
        )
        rests_on = min(segments.sizes[number], rule.matches if rule.clauses else self.least)
        return rests_on >= self.least and is_common

    @property
    def tells_sql(self) -> bool:
        """A query repeats the recipe's filters."""
        return not any(map(self.names_ids, self.data.recipe.where))

    def _rare(self, texts: set[str]) -> set[str]:
        found: set[str] = set()
        for name, cells in self.data.source_frame.items() if texts else ():
            if (is_id := str(name).casefold() in self._ids) or cells.dtype.kind == "O":
                counts = cells[cells.isin(texts)].value_counts()
                found.update(counts.index[(counts > 0) & (is_id | (counts < self.least))])
        return found

    @cached_property
    def _ids(self) -> set[str]:
        recipe = self.data.recipe
        roles = (column.name for column in self.data.columns if column.role == "id")
        return {name.casefold() for name in (*roles, recipe.basket, recipe.case) if name}

"""What a report keeps back, so that it gives no individual row away."""

import re
from dataclasses import dataclass
from functools import cached_property

from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.explanation.bins import MISSING
from clusterdeck.engine.explanation.conditions import Choice
from clusterdeck.engine.explanation.segments import Segments

FEWEST_ROWS = 5

# A cell, as `wording.quoted` puts it into a notice.
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)""")


@dataclass(frozen=True, eq=False)
class Discretion:
    data: Dataset
    # Nothing is said that rests on fewer rows.
    least: int

    @property
    def shows_rows(self) -> bool:
        return self.least == 1

    def notice(self, text: str) -> str:
        """Without the cells that it gives as examples."""
        names = {repr(column.name) for column in self.data.columns}
        names |= {repr(each) for each in self.data.recipe.where if not self.names_ids(each)}
        return (
            text if self.shows_rows else _QUOTED.sub(lambda m: m[0] if m[0] in names else "…", text)
        )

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

    @cached_property
    def _ids(self) -> set[str]:
        recipe = self.data.recipe
        roles = (column.name for column in self.data.columns if column.role == "id")
        return {name.casefold() for name in (*roles, recipe.basket, recipe.case) if name}

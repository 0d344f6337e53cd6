"""The steps of a level-wise search, as the lessons on itemsets and on sequences tell them."""

from collections.abc import Mapping
from dataclasses import dataclass

from clusterdeck.engine.lessons.levels import Pattern, State


@dataclass(frozen=True)
class Moment:
    caption: str
    # The pattern that is picked until the learner picks another.
    example: Pattern
    states: dict[Pattern, State]


class Moments(list[Moment]):
    def add(self, caption: str, example: Pattern, changes: Mapping[Pattern, State]) -> None:
        before = self[-1].states if self else {}
        self.append(Moment(caption, example, {**before, **changes}))

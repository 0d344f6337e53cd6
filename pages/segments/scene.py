"""What the Segments page's pictures are drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass

from markupsafe import Markup

from clusterdeck.components.profiles import Group
from clusterdeck.components.small_table import swatch
from clusterdeck.engine.contract.outcomes import NOISE
from clusterdeck.engine.explanation.profiles import Profiles
from clusterdeck.engine.explanation.segments import Segments
from clusterdeck.pages.view import View

SELECTION = "selection"
MOST_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Scene:
    view: View
    # The segments, or the selection beside everyone else.
    found: Profiles
    colors: Mapping[int, str]
    # The group that the page is about.
    chosen: int

    @property
    def numbers(self) -> list[int]:
        """The groups in the pictures: the largest, the chosen one and noise."""
        every = list(self.found.sizes)
        return [n for at, n in enumerate(every) if at < MOST_GROUPS or n in (self.chosen, NOISE)]

    def group(self, number: int) -> Group:
        name, color, chosen = self.found.names[number], self.colors[number], number == self.chosen
        if not isinstance(self.found, Segments):
            return Group("", "", name, color, chosen)
        return Group(str(number), "" if number == NOISE else str(number), name, color, chosen)

    def label(self, number: int) -> Markup:
        group = self.group(number)
        return swatch(group.color, group.title)

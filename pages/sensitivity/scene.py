"""What the page's views share: the result on screen, and the parameters that can be varied."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from clusterdeck.components import readouts
from clusterdeck.components.setting_grid import Side
from clusterdeck.components.strip import TITLES
from clusterdeck.engine import registry
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.params import Param, param
from clusterdeck.engine.export.tables import Table
from clusterdeck.engine.results import Result
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.engine.sensitivity.comparison import Grouped, grouped
from clusterdeck.engine.sensitivity.course import main_slider
from clusterdeck.engine.sensitivity.ranges import sweep_values
from clusterdeck.engine.sweep import AGREEMENT, Trial, is_list
from clusterdeck.pages.shared import strips
from clusterdeck.pages.view import Facts, Settings, View

RANGE_PREFIX = "sweep_"


@dataclass(frozen=True, slots=True)
class Range:
    start: float | None = param(None, label="Vary from", help="The lowest value.", folded=True)
    end: float | None = param(None, label="Vary to", help="The highest value.", folded=True)
    steps: int | None = param(
        None, legal=(2, 200), label="Settings", help="How many values to try.", folded=True
    )

    @property
    def is_set(self) -> bool:
        return self.start is not None or self.end is not None


@dataclass(frozen=True)
class Scene:
    view: View
    found: Result[Any]
    settings: Settings
    range: Range
    # Each group's position in the palette, where the result has groups.
    slots: Array | None = None

    @property
    def family(self) -> str:
        return registry.FAMILIES[self.found.method]

    def has_groups(self) -> bool:
        return isinstance(self.found, Grouped)

    @property
    def grouped(self) -> Grouped:
        return grouped(self.found)

    @property
    def group_slots(self) -> Array:
        assert self.slots is not None
        return self.slots

    @cached_property
    def trial(self) -> Trial:
        return strips.trial_of(self.found, self.settings)

    @cached_property
    def variable(self) -> dict[str, Param]:
        """Sliders first, the main one before all."""
        main = main_slider(self.view.job, self.trial)
        shown = [(name, spec) for name, spec in self.settings.shown.items() if not is_list(spec)]
        return dict(sorted(shown, key=lambda pair: (pair[0] != main, pair[1].slider is None)))

    @property
    def across(self) -> str:
        return self.view.option("vary", list(self.variable))

    def side(self, trial: Trial, name: str, most: int, is_ranged: bool = True) -> Side:
        """The values that `name` takes in `trial`, which does not give it."""
        span = self.range if is_ranged else Range(None, None, None)
        here = self.found.params[name]
        values = sweep_values(self.view.job, trial, name, span.steps or most, span.start, span.end)
        return Side(name, self.variable[name].label, values, here)

    def chooser(self, option: str, label: str, names: list[str], chosen: str) -> Markup:
        listed = readouts.chooser(option, label, {name: name for name in names}, chosen)
        return Markup("<span>{} {}</span>").format(label, listed)

    def choose_score(self, first: str, without: tuple[str, ...] = ()) -> tuple[str, Markup]:
        """The score that the URL names, or else `first`, and the list that chooses it."""
        declared = self.found.scores.declared
        names = [n for n in (*declared, AGREEMENT) if self.title(n) and n not in without]
        chosen = self.view.option("score", [first, *names] if first in names else names)
        listed = readouts.chooser("score", "Score", {n: self.title(n) for n in names}, chosen)
        return chosen, Markup("<span>Score {}</span>").format(listed)

    def title(self, score: str) -> str:
        declared = self.found.scores.declared
        return TITLES.get(score) or declared[score].label

    def painted(self, **more: object) -> None:
        self.view.painted_result(self.found, **more)


@dataclass(frozen=True)
class Mode:
    """One of the main card's views. `draw` may give work to do in the background."""

    name: str
    title: str
    draw: Callable[[Scene], Callable[[Job], None] | None]
    table: Callable[[Scene], Table]
    hover: Callable[[Scene, tuple[float, float]], Facts] | None = None
    suits: Callable[[Scene], bool] = lambda _: True

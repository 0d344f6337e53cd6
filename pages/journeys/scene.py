"""What the pictures of the Journeys page are drawn from, and how one is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from markupsafe import Markup

from clusterdeck.components.controls import Control
from clusterdeck.components.figure import Figure
from clusterdeck.components.journeys.style import NAMED, Style
from clusterdeck.engine import results
from clusterdeck.engine.contract.inputs import Sequences
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.params import declared
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.patterns.journeys.drawing import Drawing, shape_of, side_by_side_depth
from clusterdeck.engine.patterns.journeys.flows import Shape
from clusterdeck.engine.patterns.journeys.funnel import Steps, cases_holding
from clusterdeck.engine.patterns.journeys.labels import Cohort, everyone, labels
from clusterdeck.engine.patterns.sequential.timing import Timing
from clusterdeck.engine.results import PatternResult
from clusterdeck.engine.results.case_columns import steps_in
from clusterdeck.engine.results.shortlist import Shortlist
from clusterdeck.engine.running.jobs import Job, stage
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.pages.journeys import comparing, methods, spots
from clusterdeck.pages.shared import grouping, pattern_picks, pattern_table
from clusterdeck.pages.shared.pictures import declared_by
from clusterdeck.pages.view import Facts, Settings, View

# The picture with a diagram for each cluster.
CLUSTERS = "clusters"


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything is worked out on first use, so a picture waits only for what it shows."""

    # Its data is reshaped as the URL says.
    view: View
    method: Method[Any, Any, Any]
    # The default minsup is still being sought, and the picture is a passing one without it.
    is_early: bool = False

    @property
    def job(self) -> Job:
        return self.view.job

    @cached_property
    def sequences(self) -> Sequences:
        return cast("Sequences", self.view.data.take("sequences"))

    @property
    def is_ordered(self) -> bool:
        """Seen as a set or a bag, a case is a single step. So is a graph."""
        return self.view.data.recipe.seen_as == "sequences" and self.sequences.graphs is None

    def settings(self, params_type: type, prefix: str = "") -> Settings:
        return self.view.settings(declared(params_type), self.sequences, prefix)

    @cached_property
    def drawing(self) -> Settings:
        params = declared(Drawing)
        if len(self.groups) > 1 or self.view.query.get("plot") == CLUSTERS:
            params = params | {"depth": replace(params["depth"], default=side_by_side_depth)}
        return self.view.settings(params, self.sequences)

    @cached_property
    def mined(self) -> View:
        """The view whose cases know their cluster or the selection, if a parameter names one."""
        named = (self.view.query.get(name) for name in self.method.params)
        return grouping.with_groups(self.view, *named)

    @cached_property
    def mining(self) -> Settings:
        return self.view.settings(self.method.params, self.mined.data.take("sequences"))

    @cached_property
    def found(self) -> PatternResult:
        found = results.run(self.job, self.mined.data, self.method.name, self.mining.given)
        return cast("PatternResult", found)

    @cached_property
    def searched(self) -> Sequences:
        """The cases as the method looks for patterns in them."""
        own = self.own("cases")
        return cast("Sequences", own(self)) if own else self.sequences

    @cached_property
    def shape(self) -> Shape:
        waits = self.is_early or "minsup" not in self.method.params
        return shape_of(self.drawing.context, 0 if waits else self.mining.context["minsup"] or 0)

    @cached_property
    def timing(self) -> Timing:
        return Timing.of(self.mining.context)

    @cached_property
    def style(self) -> Style:
        return style_of(self.job, self.view.data)

    @cached_property
    def comparison(self) -> comparing.Comparison:
        return comparing.chosen(self.view, self.sequences)

    @property
    def groups(self) -> Sequence[Cohort]:
        """The two that are compared, or else one without a name that holds every case."""
        return self.comparison.groups

    def own(self, name: str) -> Any:
        """What the method's file under `methods` has of that name, or else nothing."""
        return declared_by(methods.__name__, self.method.name, name)

    @property
    def has_funnels(self) -> bool:
        """Whether a case holds a pattern by going through its steps."""
        return not self.own("holders")

    @cached_property
    def picked(self) -> int | None:
        """The row of the result that was clicked, if it is still there."""
        return pattern_table.picked(self.view, Shortlist(self.found))

    @cached_property
    def pattern(self) -> Steps | None:
        """The steps of the pattern that was clicked."""
        if not self.has_funnels:
            return None
        return steps_in(pattern_picks.picked(self.view) or ()) or None

    @cached_property
    def spot(self) -> spots.Spot | None:
        """The node, link or transition that was clicked."""
        return spots.chosen(self.view, self.sequences, self.groups, lambda: self.shape)

    @cached_property
    def marked(self) -> Cohort | None:
        """The cases that hold the clicked pattern and pass the clicked spot."""
        if not self.has_funnels and pattern_picks.picked(self.view) and self.picked is not None:
            rows = self.own("holders")(self, self.picked)
            return Cohort("", rows[np.isin(rows, self.spot.cases.rows)] if self.spot else rows)
        if self.pattern is None:
            return self.spot.cases if self.spot else None
        among = everyone(self.sequences) if self.spot is None else self.spot.cases
        return Cohort("", cases_holding(self.job, self.searched, among, self.pattern, self.timing))


@dataclass(frozen=True)
class Drawn:
    figure: Figure
    # One line that says how to read it.
    key: str = ""
    # Small lists and buttons that go beside the picture's name.
    tools: Markup = field(default_factory=Markup)


@dataclass(frozen=True)
class Picture:
    """One view of the main card. Its `name` goes into the URL as `plot`."""

    name: str
    title: str
    draw: Callable[[Scene], Drawn]
    # The parameters of `Drawing` that it follows, which then have controls.
    uses: tuple[str, ...] = ()
    # Parameters of its own, as from `Scene.settings`, and any other controls.
    settings: Callable[[Scene], Sequence[Settings]] = lambda _: ()
    controls: Callable[[Scene], Sequence[Control]] = lambda _: ()
    suits: Callable[[Scene], bool] = lambda _: True
    # If not, it is drawn at once, before the method's defaults have been sought.
    needs_patterns: bool = True
    # Its numbers, to download.
    table: Callable[[Scene], pd.DataFrame] | None = None
    # What is under the pointer, for a figure whose layout has `meta.hover`.
    hover: Callable[[Scene, tuple[float, float]], Facts] | None = None


@stage
def style_of(job: Job, data: Dataset) -> Style:
    sequences, unshaped = (cast("Sequences", d.take("sequences")) for d in (data, data.unshaped))
    common, before = (labels(job, each).first(each, NAMED) for each in (sequences, unshaped))
    return Style.of(common, before, sequences.dated)

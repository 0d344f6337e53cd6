"""What a lesson declares, what it is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

import pandas as pd
from markupsafe import Markup

from clusterdeck.components.figure import Figure, Trace
from clusterdeck.components.learn.sheet import sheet
from clusterdeck.engine import dataset, results
from clusterdeck.engine.arrays import Array, Codes, Matrix
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Takes
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.lessons.shapes import EMPTY
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.lazy import cached_property
from clusterdeck.pages.view import View

P = TypeVar("P")

COLUMNS = ("x", "y")


@dataclass(frozen=True)
class Panel:
    """A smaller figure or a table beside the main picture."""

    title: str
    content: Figure | Markup


@dataclass(frozen=True)
class Step:
    # What just happened, with its numbers. Three lines hold about 330 characters.
    caption: str
    main: Figure | Markup
    beside: Sequence[Panel] = ()
    # A one-line legend above the main picture.
    key: str = ""


@dataclass(frozen=True)
class OwnData:
    """Where the same view opens on the user's data: a page, and its URL parameters."""

    page: str
    query: Mapping[str, object] = field(default_factory=dict)
    takes: Takes = "features"


@dataclass(frozen=True)
class Story:
    """A lesson at one setting. `show` is asked for one step, from 0 to `steps` - 1."""

    steps: int
    show: Callable[[int], Step]
    own: OwnData


@dataclass(frozen=True)
class Sheet:
    """The points that a lesson starts with, and the limits of what it can use."""

    shape: str = "blobs"
    size: int = 150
    noise: float = 0.3
    # The end of the size slider.
    largest: int = 500
    # With fewer different points than this, the learner is asked for more.
    fewest: int = 3


@dataclass(frozen=True)
class Scene(Generic[P]):
    view: View
    params: P
    # On the sheet, and the group that each was made in: -1 for noise and for drawn points.
    points: Matrix
    groups: Codes
    # The latest clicks on the main figure, in the units of its axes, the oldest first.
    clicks: Matrix
    # The name of the generated shape.
    shape: str = EMPTY

    @property
    def job(self) -> Job:
        return self.view.job

    @cached_property
    def data(self) -> Dataset:
        return data_of(self.job, self.points)

    @property
    def features(self) -> Features:
        return cast("Features", self.data.take("features"))

    def run(self, method: str, **given: object) -> Any:
        """The product's own result for the points."""
        return results.run(self.job, self.data, method, given)

    def sheet(
        self,
        groups: Array | None = None,
        over: Sequence[Trace] = (),
        under: Sequence[Trace] = (),
        **layout: Any,
    ) -> Figure:
        return sheet(self.points, groups, self.view.size, over, under, **layout)


@dataclass(frozen=True)
class Lesson(Generic[P]):
    title: str
    # The one thing to try.
    task: str
    # A default that is a function finds the name of the sheet's shape in `context.data`.
    params_type: type[P]
    tell: Callable[[Scene[P]], Story]
    sheet: Sheet | None = None
    # How many clicks on the main figure are kept.
    clicks: int = 0
    # How long Play rests on a step.
    seconds: float = 1.2


def recipe_for(scale: str = "none") -> Recipe:
    return Recipe.of(kind="table", columns=COLUMNS, scale=scale)


def data_of(job: Job, points: Matrix, scale: str = "none") -> Dataset:
    """The points as the product reads them."""
    return job.cached(
        content_key("lesson points", points.tobytes().hex(), scale),
        lambda: dataset.load(pd.DataFrame(points, columns=COLUMNS), recipe_for(scale)),
    )

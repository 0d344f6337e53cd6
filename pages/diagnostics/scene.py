"""What a method's file here declares: `PLOTS` for the side card, and `LAYERS` for the map."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from markupsafe import Markup

from clusterdeck.components import palette
from clusterdeck.components.figure import Figure, Trace
from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.arrays import Array, Vector
from clusterdeck.engine.params import Context
from clusterdeck.engine.results import ClusterResult
from clusterdeck.pages.cluster_map import ClusterMap
from clusterdeck.pages.view import View

# Rows are coloured by position in this list. Noise has the last one.
COLORS = (*palette.GROUPS, palette.GREY)


@dataclass(frozen=True, eq=False)
class Scene:
    view: View
    found: ClusterResult
    context: Context[Any]
    # Each cluster's position in `COLORS`.
    slots: Array
    row_map: ClusterMap
    points: Points
    viewport: Viewport
    # `COLORS`, except that the clusters of an image have their own.
    colors: Sequence[str] = COLORS

    def color(self, label: int) -> str:
        return palette.GREY if label < 0 else self.colors[self.slots[label]]

    @property
    def enlarged(self) -> bool:
        """The side plot has changed places with the map."""
        return self.view.query.get("large", "1" if is_image(self.view) else "0") == "1"


def is_image(view: View) -> bool:
    return view.data.kind == "image"


def row_slots(slots: Array, labels: Array) -> Array:
    return np.append(slots, len(palette.GROUPS)).astype(np.uint8).take(labels)


@dataclass(frozen=True)
class Plot:
    """The first that suits the view is the default. `name` goes into the URL as `plot`."""

    name: str
    title: str
    hint: str
    draw: Callable[[Scene], Figure | Markup]
    suits: Callable[[View], bool] = lambda _: True


@dataclass(frozen=True, eq=False)
class Paint:
    marks: Sequence[Trace] = ()
    # Per row, from 0 for faint to 1 for solid.
    strength: Vector | None = None
    # A position per row in at most 30 colours, to use instead of the clusters'.
    colors: tuple[Array, Sequence[str]] | None = None
    # One line above the map that says how to read it.
    key: str = field(default_factory=Markup)


@dataclass(frozen=True)
class Layer:
    """The first that suits the view is the default. `name` goes into the URL as `layer`."""

    name: str
    title: str
    paint: Callable[[Scene], Paint]
    suits: Callable[[View], bool] = lambda _: True

"""What the plots and layers of a map are drawn from."""

from dataclasses import dataclass
from typing import Any

from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.results import MapResult
from clusterdeck.pages.map.angle import Angle
from clusterdeck.pages.shared.coloring import Coloring
from clusterdeck.pages.view import View


@dataclass(frozen=True, eq=False)
class MapScene:
    view: View
    found: MapResult
    context: Context[Any]
    points: Points
    viewport: Viewport
    # A point with the map's coordinates is drawn at `coordinates @ angle.basis`.
    angle: Angle
    coloring: Coloring

    @property
    def axes(self) -> tuple[int, ...]:
        """The columns of the coordinates that lie across and up, before any turning."""
        return self.angle.axes[:2]

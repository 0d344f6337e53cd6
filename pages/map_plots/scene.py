"""What the plots and layers of a map are drawn from."""

from dataclasses import dataclass
from typing import Any

from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.params import Context
from clusterdeck.engine.results import MapResult
from clusterdeck.pages.view import View


@dataclass(frozen=True, eq=False)
class MapScene:
    view: View
    found: MapResult
    context: Context[Any]
    points: Points
    viewport: Viewport

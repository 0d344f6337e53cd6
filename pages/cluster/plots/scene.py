"""What the plots and layers of a clustering are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from clusterdeck.components import palette
from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.results import ClusterResult
from clusterdeck.pages.shared.cluster_map import ClusterMap
from clusterdeck.pages.shared.color_matching import COLORS
from clusterdeck.pages.shared.pictures import is_enlarged
from clusterdeck.pages.view import View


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
        return is_enlarged(self.view)


def is_image(view: View) -> bool:
    return view.data.kind == "image"

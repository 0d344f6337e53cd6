"""What the plots and layers of a clustering are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.components import palette
from clusterdeck.components.scatter import Points, Viewport
from clusterdeck.engine.arrays import Array
from clusterdeck.engine.contract.params import Context
from clusterdeck.engine.results import ClusterResult
from clusterdeck.pages.cluster_map import ClusterMap
from clusterdeck.pages.pictures import is_enlarged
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
        return is_enlarged(self.view)


def is_image(view: View) -> bool:
    return view.data.kind == "image"


def row_slots(slots: Array, labels: Array) -> Array:
    return np.append(slots, len(palette.GROUPS)).astype(np.uint8).take(labels)

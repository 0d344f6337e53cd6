"""What the lessons on clustering share: k, the random start, and the picture of centres."""

from typing import Any

import numpy as np

from clusterdeck.components.figure import Figure, Trace
from clusterdeck.components.learn import centers
from clusterdeck.engine.arrays import Codes, Vector
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.lessons.kmeans import grouped
from clusterdeck.engine.lessons.shapes import group_count
from clusterdeck.pages.learn.lesson import Scene

LARGEST_K = 8
STARTS = 30


def k_param(help: str = "How many centres.", usual: int = 3) -> Any:
    """It starts at the shape's number of groups, and on a drawing or on noise at `usual`."""

    def natural(context: Context[str]) -> int:
        return count if (count := group_count(context.data)) > 1 else usual

    ks = 2, LARGEST_K
    return param(natural, legal=ks, slider=ks, label="k (clusters)", help=help)


def start_param(default: int = 1) -> Any:
    starts, help = (1, STARTS), "Each number is another random start."
    return param(default, legal=starts, slider=starts, label="Start", help=help)


def partition(
    scene: Scene[Any], labels: Codes, *over: Trace, stretch: Vector | None = None
) -> Figure:
    """The points by cluster, and each cluster's mean with the region that is nearest to it."""
    numbers, dense = np.unique(labels, return_inverse=True)
    means = grouped(scene.points, dense.astype(np.int32), len(numbers)).centers
    marks = [*over, centers.centers_mark(means, numbers.tolist())]
    return scene.sheet(labels, marks, centers.region_fills(means, numbers.tolist(), stretch))

"""Lloyd's algorithm one half-step at a time, on the kernels of the product's k-means."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Codes, Matrix
from clusterdeck.engine.clusters.centers.lloyd import assign, measure_groups
from clusterdeck.engine.clusters.centers.search import all_rows, first_centers
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job, stage


@dataclass(frozen=True, slots=True, eq=False)
class State:
    centers: Matrix
    labels: Codes
    sse: float


@stage
def lloyd(job: Job, features: Features, start: tuple[tuple[float, ...], ...]) -> tuple[State, ...]:
    """The state after each assignment and each move, up to an assignment that changes nothing.

    A centre without points stays where it is.
    """
    cloud, frame = all_rows(job, features, "float64"), frame_of(job, features)
    points, centers = features.values, np.array(start)
    states: list[State] = []

    def note(centers: Matrix, labels: Codes) -> None:
        states.append(State(centers, labels, float(np.square(points - centers[labels]).sum())))

    while True:
        labels = assign(job, cloud, frame.enter(centers)).labels
        note(centers, labels)
        # Rounding can pass a point to and fro between two centres that are equally near.
        if len(states) > 1 and states[-1].sse >= states[-2].sse:
            return tuple(states)
        means = np.empty_like(centers)
        measure_groups(points, labels, means)
        centers = np.where(np.bincount(labels, minlength=len(means))[:, None], means, centers)
        note(centers, labels)

"""The `neighbors` slider, whose every position is answered from one search."""

from typing import Any

import numpy as np

from clusterdeck.engine.contract.params import param
from clusterdeck.engine.distances.ruler import Ruler
from clusterdeck.engine.graphs.landmarks import Landmarks
from clusterdeck.engine.graphs.nodes import Near, neighborhoods
from clusterdeck.engine.running.jobs import Job

_USUAL, _MOST = 12, 100
_SLIDER_TOP = 40


def neighbors_param(help: str) -> Any:
    return param(
        lambda context: int(np.clip(len(context.data) - 1, 2, _USUAL)),
        legal=(2, _MOST),
        slider=lambda context: (2, int(np.clip(len(context.data) - 1, 2, _SLIDER_TOP))),
        label="Neighbours",
        help=help,
    )


def nearest_marks(job: Job, ruler: Ruler, marks: Landmarks, count: int) -> Near:
    return neighborhoods(job, ruler, marks, count, (_SLIDER_TOP,))

"""The parameters by which a method chooses its graph."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.graphs import similarity
from clusterdeck.engine.neighbors.ranges import column_ranges
from clusterdeck.engine.running.jobs import Job, stage

NEIGHBORS = 10
MOST_SLIDER_NEIGHBORS = 50
# On a line, chance gaps part the rows far more easily.
_NEIGHBORS_ON_A_LINE = 30


def graph_param() -> Any:
    def objection(context: Context[Features], graph: str) -> str | None:
        lacking = graph == "given" and context.data.edges is None
        return "the data is not a graph. Load an edge list, or use knn." if lacking else None

    return param(
        lambda context: "knn" if context.data.edges is None else "given",
        choices={
            "knn": "Nearest neighbours",
            "epsilon": "Rows within epsilon",
            "full": "All pairs, Gaussian",
            "given": "The links in the file",
        },
        objection=objection,
        label="Graph",
        help="Which rows are linked.",
    )


def suited(neighbors: int, rows: int) -> int:
    """Fewer on a short table, where so many would link nearly every pair."""
    return min(neighbors, max(2, rows // 3))


def neighbors_param() -> Any:
    def default(context: Context[Features]) -> int:
        usual = (
            NEIGHBORS if _varying_columns(context.job, context.data) > 1 else _NEIGHBORS_ON_A_LINE
        )
        return suited(usual, len(context.data))

    return param(
        default,
        legal=(1, None),
        slider=lambda context: (1, int(np.clip(len(context.data) - 1, 1, MOST_SLIDER_NEIGHBORS))),
        only_if=("graph", ("knn",)),
        label="Neighbours",
        help="Other rows that each row is linked to.",
    )


@stage
def _varying_columns(job: Job, features: Features) -> int:
    return int(np.count_nonzero(np.less(*column_ranges(features.values))))


def epsilon_param() -> Any:
    help = "Rows within this distance are linked."
    return _length_param("epsilon", similarity.usual_epsilon, "Epsilon", help)


def sigma_param() -> Any:
    help = "The distance over which a link fades."
    return _length_param("full", similarity.usual_sigma, "Sigma", help)


def _length_param(graph: str, usual: Callable[..., float], label: str, help: str) -> Any:
    def default(context: Context[Features]) -> float:
        return usual(context.job, ruler(context.job, context.data, context["metric"]))

    return param(
        default,
        positive=True,
        slider=lambda context: (default(context) / 5, default(context) * 10),
        log=True,
        length=True,
        only_if=("graph", (graph,)),
        label=label,
        help=help,
    )

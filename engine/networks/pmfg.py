"""Series linked by their strongest correlations, and portfolios from the centre and the edge."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.contract.chance import seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.params import Context, param
from clusterdeck.engine.networks.markets import portfolios
from clusterdeck.engine.networks.markets.changes import (
    READINGS,
    SPLIT_COLUMNS,
    Changes,
    changes,
    likely_reading,
)
from clusterdeck.engine.networks.markets.correlations import correlations, tamed
from clusterdeck.engine.networks.markets.hybrid import hybrid_ranks, linked
from clusterdeck.engine.networks.network import Network
from clusterdeck.engine.networks.structure import leiden
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading.wording import counted
from clusterdeck.engine.running.jobs import Job, stage

NO_SERIES = Problem(
    "This data has no series to correlate. Use prices or other series, or a correlation matrix."
)
TOO_MANY_SERIES = Problem(
    "There are {count:,} series, and at most {most:,} can be correlated. Choose some with columns "
    "or where."
)
NO_CORRELATIONS = Problem(
    "No two series both change over enough common times to be correlated. Check the time column, "
    "or set values_are."
)

MOST_PLANAR, MOST_SERIES = 1000, 4000
_FEWEST_PERIODS, _MOST_PERIODS, _USUAL_PERIODS = 2, 1000, 100
_YEAR, _SHORTEST_WINDOW = 250, 10


def _times(context: Context[Features]) -> int:
    return len(context.data.series.times) if context.data.series else 0


def _too_many(context: Context[Features], name: str) -> str | None:
    slow = name == "pmfg" and len(context.data) > MOST_PLANAR
    return f"it takes at most {MOST_PLANAR:,} series. Use tmfg." if slow else None


def _reading(context: Context[Features]) -> str:
    series = context.data.series
    return likely_reading(context.job, series) if series else "values"


@dataclass(frozen=True, slots=True)
class Params:
    filter: str = param(
        lambda context: "pmfg" if len(context.data) <= MOST_PLANAR else "tmfg",
        choices={"pmfg": "Planar (PMFG)", "tmfg": "Triangulated (TMFG)", "mst": "Spanning tree"},
        objection=_too_many,
        label="Filter",
        help="Which of the correlations become links.",
    )
    portfolio_size: int = param(
        lambda context: int(np.clip(len(context.data) // 5, 1, 20)),
        legal=(1, None),
        slider=lambda context: (1, int(np.clip(len(context.data) // 2, 2, 50))),
        label="Portfolio size",
        help="How many series each portfolio holds.",
    )
    window: int = param(
        lambda context: int(np.clip(_times(context) // 3, _SHORTEST_WINDOW, _YEAR)),
        legal=(_SHORTEST_WINDOW, None),
        folded=True,
        label="Window",
        help="How many past returns each portfolio is chosen from.",
    )
    hold: int = param(
        lambda context: max(context["window"] // 5, _times(context) // _USUAL_PERIODS),
        legal=(2, None),
        folded=True,
        label="Holding period",
        help="For how many times a portfolio is held before it is chosen anew.",
    )
    values_are: str = param(
        _reading, choices=READINGS, folded=True, label="Values are", help="What is correlated."
    )
    jumps: str = param(
        "treat",
        choices={"treat": "Undo splits, limit the rest", "keep": "Keep as they are"},
        folded=True,
        label="Jumps",
        help="A split looks like a crash, and one would outweigh years of ordinary moves.",
    )
    resolution: float = leiden.resolution_param(folded=True)
    seed: int = seed_param("For the communities, the layout and the random portfolios.")


def answer(job: Job, features: Features, params: Params) -> Network:
    if features.series is None and (features.distances is None or features.edges is not None):
        raise NO_SERIES.error()
    if len(features) > MOST_SERIES:
        raise TOO_MANY_SERIES.error(count=len(features), most=MOST_SERIES)
    graph = _graph(job, features, params.filter, params.values_are, params.jumps)
    found = leiden.communities(job, graph.links, params.resolution, params.seed)
    notices = *graph.notices, *filter(None, [why_no_portfolios(features, params)])
    return replace(
        graph, communities=found, resolution=params.resolution, seed=params.seed, notices=notices
    )


def why_no_portfolios(features: Features, params: Params) -> str:
    """Empty where they can be compared."""
    periods = len(_days(features, params))
    if features.series is None or params.values_are not in ("prices", "returns"):
        reason = "they need prices or returns"
    elif 2 * params.portfolio_size > len(features):
        reason = "the centre and the periphery would overlap. Lower portfolio_size"
    elif periods < _FEWEST_PERIODS:
        reason = "under two holding periods follow the first window. Lower window or hold"
    elif periods > _MOST_PERIODS:
        reason = f"there are over {_MOST_PERIODS:,} holding periods. Raise hold"
    else:
        return ""
    return f"No portfolios are compared, as {reason}."


@stage
def _graph(job: Job, features: Features, name: str, reading: str, jumps: str) -> Network:
    found, notices = _correlations(job, features, reading, jumps)
    links = linked(job, found, name)
    x, y = hybrid_ranks(job, links)
    values = {
        "hybrid": 1 - (x + y) / 2,
        "hybrid_rank": np.argsort(np.argsort(x + y, kind="stable")) + 1,
        "hybrid_x": x,
        "hybrid_y": y,
    }
    return Network(links, links.parts, 1, 0, tuple(notices), values, centralities=("hybrid",))


def _correlations(
    job: Job, features: Features, reading: str, jumps: str
) -> tuple[Matrix, list[str]]:
    if features.series is None:
        assert features.distances is not None
        return _of_distances(features.distances)
    moves = changes(job, features.series, reading, jumps == "treat")
    values, pulled = tamed(moves.values) if moves.tames_jumps else (moves.values, [])
    job.report("Correlating the series")
    found, notices = correlations(values, np.ones(values.shape[1])), [*moves.notices, *pulled]
    unknown = int(np.triu(np.isnan(found), 1).sum())
    if unknown == len(found) * (len(found) - 1) // 2:
        raise NO_CORRELATIONS.error()
    if np.isnan(features.series.values).any():
        notices.append("Each pair is correlated over the times that both series have.")
    if unknown:
        notices.append(
            f"Linked last, with weight 0, for want of common moves: {counted(unknown, 'pair')}."
        )
    return found, notices


def _of_distances(distances: Matrix) -> tuple[Matrix, list[str]]:
    """A correlation r is read as the distance √(2(1 − r)), which is at most 2."""
    longest = float(distances.max())
    unit = 1.0 if 0.01 < longest <= 2 + 1e-9 else longest / 2 or 1.0
    scaled = f", with d in units of {unit:.3g}" * (unit != 1)
    notice = f"A distance d counts as the correlation 1 − d² / 2{scaled}."
    return (1 - (distances / unit) ** 2 / 2).round(12).clip(-1, 1), [notice]


def _days(features: Features, params: Params) -> range:
    times = len(features.series.times) if features.series else 0
    first = params.window - (params.values_are != "prices")
    return range(first, times - params.hold, params.hold)


def _changes(job: Job, features: Features, params: Params) -> Changes:
    assert features.series
    return changes(job, features.series, params.values_are, params.jumps == "treat")


def _splits(job: Job, features: Features, params: Params) -> pd.DataFrame:
    if features.series is None:
        return pd.DataFrame(columns=SPLIT_COLUMNS)
    return _changes(job, features, params).splits


def _windows(job: Job, features: Features, params: Params) -> pd.DataFrame:
    if why_no_portfolios(features, params):
        return pd.DataFrame(columns=portfolios.COLUMNS)
    assert features.series
    size, days = params.portfolio_size, _days(features, params)
    plan = portfolios.Plan(params.filter, size, params.window, params.hold, params.seed, days)
    return portfolios.windows(job, features.series, _changes(job, features, params), plan)


METHOD: Method[Features, Params, Network] = Method(
    name="pmfg",
    title="Correlated series",
    summary="Links series, such as prices, by their strongest correlations.",
    takes="features",
    params_type=Params,
    answer=answer,
    compares_series=True,
    tables={
        "portfolios": lambda *run: portfolios.summary(_windows(*run)),
        "windows": _windows,
        "splits": _splits,
    },
)

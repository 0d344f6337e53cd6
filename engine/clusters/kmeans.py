"""k-means: from its own starts or the user's, with rows tied together or kept apart."""

import bisect
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.engine.clusters.centers import apart, constraints, starts
from clusterdeck.engine.clusters.centers.each_k import for_each_k
from clusterdeck.engine.clusters.centers.gap import gap_statistic
from clusterdeck.engine.clusters.centers.knee import Elbow
from clusterdeck.engine.clusters.centers.links import broken, links_of
from clusterdeck.engine.clusters.centers.search import MERGE, RANDOM, SPREAD_OUT, Effort
from clusterdeck.engine.clusters.centers.single_starts import single_start_sse
from clusterdeck.engine.clusters.centers.solution import LARGEST_K, Solution, solution, suggested_k
from clusterdeck.engine.clusters.packing.tiles import frame_of
from clusterdeck.engine.clusters.shortfall import require_rows
from clusterdeck.engine.contract.chance import restarts_param, seed_param
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.contract.outcomes import Clustering
from clusterdeck.engine.contract.params import Context, Range, param
from clusterdeck.engine.neighbors.distinct import count_distinct
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.running.jobs import Job, stage

CLASSES = "classes"
KEPT = "kept"


def _default_k(context: Context[Features]) -> int:
    others = {name: context[name] for name in METHOD.params if name != "k"}
    return _natural_k(context.job, context.data, Params(k=1, **others))


def _k_range(context: Context[Features]) -> Range:
    lowest = 2 if context["cannot_link"] else 1
    return lowest, max(lowest, count_distinct(context.job, context.data, LARGEST_K))


def _init_objection(context: Context[Features], init: str) -> str | None:
    if init != SPREAD_OUT and (context["centers"] or context["start_rows"]):
        return "centers or start_rows already gives the start. Leave one of them out."
    classes = context.data.classes
    if init == CLASSES and (classes is None or classes.max() < 0):
        return "no column holds known classes. Give one the role of label."
    return None


@dataclass(frozen=True, slots=True)
class Params:
    k: int = param(
        _default_k,
        legal=(1, None),
        slider=_k_range,
        label="k (clusters)",
        help="How many groups to split the rows into.",
    )
    init: str = param(
        SPREAD_OUT,
        choices={
            SPREAD_OUT: "k-means++, then improved",
            RANDOM: "Random rows",
            MERGE: "A high k, then merged",
            CLASSES: "The known classes",
        },
        objection=_init_objection,
        folded=True,
        label="Start from",
        help="Where the centres begin.",
    )
    restarts: int = restarts_param()
    centers: str | None = param(
        None,
        read=starts.read_centers,
        instead_of="start_rows",
        folded=True,
        label="Centres",
        help="Centres to start from, in your own units: 1,2;3,4.",
    )
    start_rows: str | None = param(
        None,
        read=constraints.read_start_rows,
        folded=True,
        label="Start rows",
        help="Groups of rows, counted from 0, whose means to start from: 1,2,3;7,8.",
    )
    must_link: str | None = param(
        None,
        read=constraints.read_must_link,
        folded=True,
        label="Must link",
        help="Groups of rows that each share a cluster: 1,2,3;7,8.",
    )
    cannot_link: str | None = param(
        None,
        read=constraints.read_cannot_link,
        folded=True,
        label="Cannot link",
        help="Rows that share no cluster with those across the slash: 1,2/5,6;3/4.",
    )
    seed: int = seed_param()


def answer(job: Job, features: Features, params: Params) -> Clustering:
    return solved(job, features, params).clustering


def elbow(job: Job, features: Features, restarts: int, seed: int) -> Elbow:
    """With the default starts and no constraints."""
    effort = Effort(restarts, seed)
    suggested = suggested_k(job, features, effort)
    sse = for_each_k(
        job,
        "Drawing the elbow",
        count_distinct(job, features, LARGEST_K),
        lambda part, k: solution(part, features, k, effort).sse,
    )
    return Elbow(np.arange(1, len(sse) + 1), sse, suggested)


def restarts_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    """The SSE of single plain starts of either kind, without constraints, and of the result."""
    reached = {
        init: single_start_sse(job, features, params.k, Effort(params.restarts, params.seed, init))
        for init in (RANDOM, SPREAD_OUT)
    } | {KEPT: np.array([solved(job, features, params).sse])}
    rows = [(init, n, sse) for init in reached for n, sse in enumerate(reached[init], start=1)]
    return pd.DataFrame(rows, columns=["init", "start", "sse"])


def _gap_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    found = gap_statistic(job, features, params.seed)
    columns = {"k": found.ks, "gap": found.gaps, "error": found.errors}
    return pd.DataFrame(columns | {"suggested": found.ks == found.suggested})


def _suggestions_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    knee = suggested_k(job, features, Effort(params.restarts, params.seed))
    gap = gap_statistic(job, features, params.seed).suggested
    return pd.DataFrame({"rule": ["elbow", "gap"], "k": [knee, gap]})


def _centers_table(job: Job, features: Features, params: Params) -> pd.DataFrame:
    centers = answer(job, features, params).centers
    assert centers is not None
    table = features.units.restore(centers)
    # The user's columns keep their names, so that the table can be given as `centers`.
    table.insert(0, "cluster" + "_" * ("cluster" in table), range(len(table)))
    return table


@stage
def solved(job: Job, features: Features, params: Params) -> Solution:
    k, start = params.k, _start(job, features, params)
    require_rows(features, k)
    effort = Effort(params.restarts, params.seed, SPREAD_OUT if start else params.init)
    if params.must_link or params.cannot_link:
        found = _constrained(job, features, params, start, effort)
    else:
        found = _free(job, features, k, start, effort)
    if not start or len(start) == k:
        return found
    how = "the closest were merged" if len(start) > k else "the others were placed by k-means++"
    notices = (*found.clustering.notices, f"The start gives {len(start):,} for k = {k:,}: {how}.")
    return Solution(replace(found.clustering, notices=notices), found.sse)


def _start(job: Job, features: Features, params: Params) -> starts.Start | None:
    if params.centers:
        return starts.from_centers(job, features, params.centers)
    if params.start_rows:
        return starts.from_rows(job, features, params.start_rows)
    return starts.from_classes(job, features) if params.init == CLASSES else None


def _free(
    job: Job, features: Features, k: int, start: starts.Start | None, effort: Effort
) -> Solution:
    if start:
        return starts.warm_solution(job, features, start, k, effort)
    return solution(job, features, k, effort)


def _constrained(
    job: Job, features: Features, params: Params, start: starts.Start | None, effort: Effort
) -> Solution:
    k, links = params.k, links_of(job, features, params.must_link, params.cannot_link)
    apart.require_room(job, links, k)
    free = _free(job, links.tied, k, start, effort).clustering
    labels = free.labels[links.heads]
    if broken(links.counts(labels[links.firsts], k)).any():
        assert free.centers is not None
        # Repeated, if equal rows left fewer than k.
        centers = frame_of(job, links.tied).enter(free.centers)[np.arange(k) % len(free.centers)]
        labels = apart.kept_apart(job, links, centers, None if start else effort)
    found = np.count_nonzero(np.bincount(labels))
    notice = f"Equal and linked rows leave room for only {found:,} of the {k:,} clusters."
    return Solution.of(features, labels, k, (notice,) * int(found < k))


@stage
def _natural_k(job: Job, features: Features, params: Params) -> int:
    """A cluster for each start, or else the suggestion, and more if cannot_link needs them."""
    start = _start(job, features, params)
    if start and len(start) > 1:
        k = min(len(start), len(features))
    else:
        k = suggested_k(job, features, Effort(params.restarts, params.seed))
    if params.must_link:
        k = count_distinct(
            job, links_of(job, features, params.must_link, params.cannot_link).tied, k
        )
    if not params.cannot_link:
        return k

    def fits(k: int) -> bool:
        try:
            solved(job, features, replace(params, k=k))
        except InputError as error:
            if error.problem in (apart.TOO_FEW_CLUSTERS, apart.NOT_SEPARATED):
                return False
            raise
        return True

    lowest, step = k, 1
    while not fits(k):
        lowest, k, step = k + 1, min(k + step, len(features)), 2 * step
    return lowest + bisect.bisect_left(range(lowest, k), True, key=fits)


METHOD = Method(
    name="kmeans",
    title="k-means",
    summary="Splits the rows into k compact groups, each around its mean.",
    takes="features",
    params_type=Params,
    answer=answer,
    prefetch="k",
    tables={
        "centers": _centers_table,
        "restarts": restarts_table,
        "gap": _gap_table,
        "suggested_k": _suggestions_table,
    },
)

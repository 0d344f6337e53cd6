"""Settings that mean on a part of the rows what the given ones mean on all of them."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.centers import constraints
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.graphs.choice import NEIGHBORS
from clusterdeck.engine.inputs import Features
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.trust.refits import Fit

# Counts of rows shrink with the sample, but not below these: fewer would measure only chance.
_COUNTS = {"min_samples": 5, "min_cluster_size": 5, "neighbors": 8}
# Lengths within which rows are linked.
_RADII = ("epsilon", "radius")
# These heights grow with the root of the rows that are joined.
_SUMMED_LINKAGES = ("ward", "bisecting")
# A graph with fewer of its nodes than this falls apart.
_WHOLE_GRAPH = 0.5
_SURELY_LINKED, _MOST_SLACK = 0.99, 1.25


@dataclass(frozen=True, slots=True)
class Links:
    """Of the spanning tree's links: a share that a fit's radius takes in, and their longest."""

    share: float
    longest: float


def links_within(job: Job, fit: Fit, rows: int) -> Links | None:
    """To be matched in parts of so many `rows`. None if the fit has no radius."""
    given = asdict(fit.settings)
    if (name := radius_name(given)) is None or rows < 2:
        return None
    count = min(given.get("min_samples", 1), len(fit.features))
    weights = reach(job, fit.ruler(job), count).weights
    # The longest links are the gaps between clusters, which must stay open.
    most = max(_SURELY_LINKED - len(fit.found.sizes) / rows, 0)
    share = min(float(np.mean(weights <= given[name])), most)
    return Links(share, float(np.quantile(weights, share, method="lower")))


def rescaled(job: Job, fit: Fit, links: Links | None, part: Features, rows: Indices) -> Any:
    """The settings for `part`, which holds the ascending `rows`."""
    if len(rows) == len(fit.features):
        return fit.settings
    given, share = asdict(fit.settings), len(rows) / len(fit.features)
    new: dict[str, Any] = {
        name: min(max(math.ceil(given[name] * share), least), given[name])
        for name, least in _COUNTS.items()
        if given.get(name)
    }
    if "min_samples" in new and given["min_samples"] <= len(fit.features):
        new["min_samples"] = min(new["min_samples"], len(rows))
    if given.get("k"):
        new["k"] = min(given["k"], len(rows))
    if given.get("height") and given["linkage"] in _SUMMED_LINKAGES:
        new["height"] = given["height"] * math.sqrt(share)
    if given.get("graph") == "given" and share < _WHOLE_GRAPH:
        new |= {"graph": "knn", "neighbors": NEIGHBORS, "metric": "euclidean"}
    if links and links.share and len(rows) > 1 and (name := radius_name(given)):
        # Fewer rows lie further apart, so the radius grows until it links the same share of them,
        # and keeps some of the slack that it had.
        tree = reach(job, ruler(job, part, fit.metric), min(new.get("min_samples", 1), len(rows)))
        needed = float(np.quantile(tree.weights, links.share, method="lower"))
        growth = float(np.clip(needed / (links.longest or np.inf), 1, _MOST_SLACK))
        new[name] = max(given[name] * growth, needed)
    if "must_link" in given:
        new |= _constraints_among(given, rows)
    return replace(fit.settings, **new)


def radius_name(given: dict[str, Any]) -> str | None:
    names = (*_RADII, "height") if given.get("linkage") == "single" else _RADII
    return next((name for name in names if given.get(name)), None)


def _constraints_among(given: dict[str, Any], rows: Indices) -> dict[str, str | None]:
    """What the constraints say of `rows`, in their new positions."""

    def places(group: Indices) -> Indices:
        return rows.searchsorted(group[np.isin(group, rows)])

    def groups(name: str) -> str | None:
        return constraints.write_groups(
            filter(len, map(places, constraints.groups_of(given[name])))
        )

    pairs = ([*map(places, pair)] for pair in constraints.pairs_of(given["cannot_link"]))
    return {
        "must_link": groups("must_link"),
        "start_rows": groups("start_rows"),
        "cannot_link": constraints.write_pairs(pair for pair in pairs if all(map(len, pair))),
    }

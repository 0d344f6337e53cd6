"""Settings that mean on a part of the rows what the given ones mean on all of them."""

import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from clusterdeck.engine.arrays import Indices
from clusterdeck.engine.clusters.centers import constraints
from clusterdeck.engine.clusters.density.reach import reach
from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.distances.ruler import ruler
from clusterdeck.engine.graphs.choice import NEIGHBORS
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.trust.refits import Fit

# Counts of rows shrink with the sample, but not below these: fewer would measure only chance.
_COUNTS = {"min_samples": 5, "min_cluster_size": 5, "neighbors": 8}
_USUAL_SHARE = 0.8
# Lengths within which rows are linked.
_RADII = ("epsilon", "radius")
# These heights grow with the root of the rows that are joined.
_SUMMED_LINKAGES = ("ward", "bisecting")
# A graph with fewer of its nodes than this falls apart.
_WHOLE_GRAPH = 0.5
_SURELY_LINKED = 0.99


def linked_share(job: Job, fit: Fit) -> float:
    """The share of the spanning tree's links that the fit's radius takes in, if it has one."""
    given = asdict(fit.settings)
    if (name := radius_name(given)) is None:
        return 0.0
    count = min(given.get("min_samples", 1), len(fit.features))
    return float(np.mean(reach(job, fit.ruler(job), count).weights <= given[name]))


def rescaled(job: Job, fit: Fit, linked: float, part: Features, rows: Indices) -> Any:
    """The settings for `part`, which holds the ascending `rows`. `linked` is `linked_share`."""
    if len(rows) == len(fit.features):
        return fit.settings
    given, share = asdict(fit.settings), len(rows) / len(fit.features)
    new: dict[str, Any] = {
        name: max(round(given[name] * share), min(round(given[name] * _USUAL_SHARE), least))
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
    if linked and len(rows) > 1 and (name := radius_name(given)):
        # Fewer rows lie further apart, so the radius grows until it links the same share of them.
        # The longest links are the gaps between clusters, which must stay open.
        linked = min(linked, _SURELY_LINKED - len(fit.found.sizes) / len(rows))
        tree = reach(job, ruler(job, part, fit.metric), min(new.get("min_samples", 1), len(rows)))
        needed = np.quantile(tree.weights, max(linked, 0), method="lower")
        new[name] = max(given[name], float(needed))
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

"""The result that the URL names, by a method of any family, and where its rows lie."""

from dataclasses import replace
from typing import Any

from clusterdeck.components.scatter import Points
from clusterdeck.engine import registry
from clusterdeck.engine.contract.method import Method
from clusterdeck.engine.results import NetworkResult, Result
from clusterdeck.engine.sensitivity.comparison import Grouped
from clusterdeck.pages import cluster
from clusterdeck.pages.shared.cluster_map import ClusterMap
from clusterdeck.pages.view import View

_FIRST_METHODS = {"features": "kmeans", "baskets": "rules", "sequences": "sequences"}


def method_of(view: View) -> Method[Any, Any, Any]:
    natural = next(iter(view.data.offers), "features")
    return registry.find(view.query.get("method", _FIRST_METHODS.get(natural, "kmeans")))


def result(view: View) -> Result[Any]:
    method = method_of(view)
    if registry.FAMILIES[method.name] == "clusters":
        return cluster.result(view)
    if method.compares_series:
        view = replace(view, by_series=True)
    found: Result[Any] = view.result(method.name)
    return found


def points_of(view: View, found: Grouped) -> Points:
    if not isinstance(found, NetworkResult):
        return ClusterMap(view).points()
    x, y = found.outcome.per_row(found.coordinates).T
    return Points(x, y, ("", ""), same_unit=True)

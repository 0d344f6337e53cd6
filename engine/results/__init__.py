"""A method's outcome joined to the user's data: labels, scores and tables."""

from collections.abc import Mapping
from typing import Any

from clusterdeck.engine import registry
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.results.classes import known_classes
from clusterdeck.engine.results.clusters import ClusterResult
from clusterdeck.engine.results.maps import MapResult
from clusterdeck.engine.results.networks import NetworkResult
from clusterdeck.engine.results.patterns import PatternResult
from clusterdeck.engine.results.result import Result
from clusterdeck.engine.running.jobs import Job

__all__ = [
    "ClusterResult",
    "MapResult",
    "NetworkResult",
    "PatternResult",
    "Result",
    "known_classes",
    "run",
]

_RESULT_TYPES: dict[str, type[Result[Any]]] = {
    "clusters": ClusterResult,
    "maps": MapResult,
    "networks": NetworkResult,
    "patterns": PatternResult,
}


def run(job: Job, data: Dataset, name: str, given: Mapping[str, object]) -> Result[Any]:
    method = registry.find(name)
    return _RESULT_TYPES[registry.FAMILIES[name]](job, data.seen_by(method), method, given)

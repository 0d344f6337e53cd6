"""What each method is run on, with which parameters, and on which page."""

from dataclasses import dataclass, replace

from benchmarks.table.inputs import GROUPS
from clusterdeck.engine import registry

# Pages that follow up on a clustering.
OTHER_PAGES = "segments", "sensitivity"
METHODS = *registry.FAMILIES, *OTHER_PAGES
_KINDS = {
    **dict.fromkeys(("kprototypes", "kmodes", "latent_class", "contrasts", "ranges"), "mixed"),
    "pmfg": "prices",
    "episodes": "stream",
    "subgraphs": "graphs",
}
_USUAL_KINDS = {"features": "numbers", "baskets": "baskets", "sequences": "events"}
_PAGES = {"clusters": "cluster", "maps": "map", "networks": "network"}
# Where the default would have the peer do another job.
_AS_THE_PEER = {
    "meanshift": {"kernel": "flat"},
    "gmm": {"covariance": "full"},
    "hierarchical": {"linkage": "ward"},
}


@dataclass(frozen=True)
class Case:
    method: str
    kind: str
    page: str
    given: dict[str, object]


def case_of(name: str) -> Case:
    if name in OTHER_PAGES:
        return replace(case_of("kmeans"), page=name)
    method, family = registry.find(name), registry.FAMILIES[name]
    page = _PAGES.get(family) or ("rules" if method.takes == "baskets" else "journeys")
    given = ({"k": GROUPS} if "k" in method.params else {}) | _AS_THE_PEER.get(name, {})
    return Case(name, _KINDS.get(name) or _USUAL_KINDS[method.takes], page, given)

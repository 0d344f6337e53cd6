"""The centralities by name, each computed on first use."""

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.networks.network import Links, sums_by
from clusterdeck.engine.networks.structure.eigenvector import eigenvector
from clusterdeck.engine.networks.structure.paths import paths, pivots
from clusterdeck.engine.running.jobs import Job, stage

# What each one says of a node.
CENTRALITIES = {
    "degree": "How many links it has.",
    "strength": "The summed weight of its links.",
    "betweenness": "The share of shortest paths that pass through it.",
    "closeness": "How near it is to all others.",
    "eccentricity": "How far the farthest node is. Lower is more central.",
    "eigenvector": "How well it is linked to well-linked nodes.",
}


@stage
def centrality(job: Job, links: Links, name: str) -> Array:
    if name == "degree":
        return links.degrees
    if name == "strength":
        return sums_by(links.sources, links.strengths, len(links))
    if name == "eigenvector":
        return eigenvector(job, links)
    values: Array = getattr(paths(job, links, pivots(links)), name)
    return values


def estimate_notices(links: Links) -> list[str]:
    most = pivots(links)
    notice = (
        f"Approximate: betweenness and closeness are estimated from the paths of {most:,} pivot "
        "nodes in each large component. Eccentricity is the longest path found, so it can be low. "
        "On a lattice or a similar even mesh, the eigenvector is rough."
    )
    return [notice] * bool(links.parts.sizes[0] > most)

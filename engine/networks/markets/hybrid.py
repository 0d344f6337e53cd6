"""A filtered graph, and its nodes' ranks from centre to periphery.

After Pozzi, Di Matteo and Aste (2013), "Spread of risk across financial markets: better to invest
in the peripheries".
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Matrix, Vector
from clusterdeck.engine.networks.markets.filters import filtered
from clusterdeck.engine.networks.network import Links
from clusterdeck.engine.networks.structure.centrality import centrality
from clusterdeck.engine.running.jobs import Job

_BELOW_ALL = -1.5
# Strengths and lengths must be above 0, even at a correlation of -1 or 1.
_LEAST = 1e-6
_DECIMALS = 9


def linked(job: Job, correlations: Matrix, name: str) -> Links:
    """An unknown correlation comes after all others, and counts as 0 if it is needed."""
    edges = filtered(job, np.nan_to_num(correlations, nan=_BELOW_ALL), name)
    weights = np.where(edges.weights < -1, 0, edges.weights)
    strengths, lengths = np.maximum([1 + weights, np.sqrt(2 * (1 - weights))], _LEAST)
    return Links.of(replace(edges, weights=weights), len(correlations), strengths, lengths)


def hybrid_ranks(job: Job, links: Links) -> tuple[Vector, Vector]:
    """X, of being linked, and Y, of being near: each from 0 at the centre to 1 at the periphery."""
    plain = Links.of(links.edges, len(links), np.ones(len(links.edges.weights)))

    def mean_rank(*names: str) -> Vector:
        lines = []
        for name in names:
            for graph in links, plain:
                values = centrality(job, graph, name)
                shares = np.round(values / (values.max() or 1), _DECIMALS)
                lines.append(shares if name == "eccentricity" else -shares)
        ranks = pd.DataFrame(np.transpose(lines)).rank().to_numpy()
        return np.asarray((ranks.mean(axis=1) - 1) / (len(links) - 1))

    x = mean_rank("strength", "betweenness")
    return x, mean_rank("eccentricity", "closeness", "eigenvector")

"""Is a gap in a graph's coordinates a bottleneck in its links?

Those coordinates draw the nodes together in lumps, even a grid's. A walk is slow to get from one
half of a grid to the other, but it is nearly as slow to cross either half.
"""

from functools import cache

import numpy as np

from clusterdeck.engine.arrays import Codes, Indices, Mask, Matrix
from clusterdeck.engine.contract.inputs import Edges
from clusterdeck.engine.running.jobs import Job

# A walk gets all over a close-knit group at this rate or faster.
_CLOSE_KNIT = 0.2
# Half of a chain is crossed four times as fast as the whole of it.
_NARROW = 10.0


def without_bottleneck(
    job: Job, edges: Edges, points: Matrix, labels: Codes, pairs: Indices
) -> Mask:
    """Per pair of clusters: are both drawn out, and joined nearly as well as each is in itself?"""

    @cache
    def rate(*clusters: int) -> float:
        job.check()
        return _slowest_rate(edges, points, np.isin(labels, clusters))

    inner = [max(rate(one), rate(other)) for one, other in pairs]
    return np.array(
        [
            own < _CLOSE_KNIT and own < _NARROW * rate(*p)
            for own, p in zip(inner, pairs, strict=True)
        ]
    )


def _slowest_rate(edges: Edges, points: Matrix, nodes: Mask) -> float:
    """The normalised Laplacian's second eigenvalue among `nodes`, as far as `points` show it."""
    from scipy.sparse import csr_array

    kept, size = nodes[edges.sources] & nodes[edges.targets], len(nodes)
    links = csr_array(
        (edges.weights[kept], (edges.sources[kept], edges.targets[kept])), (size, size)
    )
    links = (links + links.T)[nodes][:, nodes] / edges.weights.max()
    degrees = links.sum(axis=1)[:, None]
    if not degrees.any():
        return 0.0
    own = points[nodes] - (degrees * points[nodes]).sum(axis=0) / degrees.sum()
    variances, axes = np.linalg.eigh(own.T @ (degrees * own))
    varies = variances > 1e-10 * degrees.sum()
    modes = own @ (axes[:, varies] / np.sqrt(variances[varies]))
    return float(1 - np.linalg.eigvalsh(modes.T @ (links @ modes)).max(initial=-1))

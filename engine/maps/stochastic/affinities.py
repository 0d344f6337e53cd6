"""How strongly each pair of neighbours attracts in t-SNE."""

from typing import NamedTuple

import numpy as np

from clusterdeck.engine.arrays import Codes, Floats32, Indices
from clusterdeck.engine.graphs.similarity import lines_matrix
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.running.parallel import blocks, in_waves

_BISECTIONS = 20
_BLOCK_LINKS = 2**16


class Affinities(NamedTuple):
    """A symmetric sparse matrix that sums to 1. Row `i` is `starts[i]:starts[i + 1]`."""

    starts: Indices
    others: Codes
    weights: Floats32


def affinities(job: Job, others: Codes, distances: Floats32, perplexity: float) -> Affinities:
    rows, count = others.shape
    weights = np.empty((rows, count), np.float32)

    def fill(block: tuple[int, int]) -> None:
        weights[slice(*block)] = conditional(distances[slice(*block)], perplexity)

    tasks = blocks(rows, -(-_BLOCK_LINKS // count))
    in_waves(job, "Weighing the neighbours", fill, tasks)
    one_way = lines_matrix(others, weights)
    joint = one_way + one_way.T
    return Affinities(
        joint.indptr.astype(np.int64), joint.indices.astype(np.int32), joint.data / (2 * rows)
    )


def conditional(distances: Floats32, perplexity: float) -> Floats32:
    """Gaussian weights, with each row's width bisected until its entropy fits the perplexity."""
    # Against a middling neighbour and not the last, which may be a wild outlier.
    typical = np.maximum(distances[:, : int(perplexity) + 1][:, -1:], np.float32(1e-37))
    ratios = np.minimum(distances, typical * 1e6) / typical
    squares = ratios**2 - ratios[:, :1] ** 2
    log_precision, step = np.full(len(squares), 20, np.float32), 16.0
    exponents, weights = np.empty_like(squares), np.empty_like(squares)
    for _ in range(_BISECTIONS):
        np.multiply(squares, -np.exp(log_precision)[:, None], out=exponents)
        # The floor keeps clear of subnormal numbers, which are slow.
        np.exp(np.maximum(exponents, np.float32(-40), out=exponents), out=weights)
        totals = np.einsum("ij->i", weights)
        entropy = np.log(totals) - np.einsum("ij,ij->i", weights, exponents) / totals
        log_precision += np.where(entropy > np.log(perplexity), step, -step)
        step /= 2
    shares: Floats32 = weights / totals[:, None]
    return shares

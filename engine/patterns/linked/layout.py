"""Where the nodes of a small graph go, so that their distances follow the links."""

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.patterns.linked.spelled import Subgraph

_ROUNDS = 60


def positions(subgraph: Subgraph) -> Matrix:
    """By stress majorisation. The long side lies across, and links mostly point right."""
    size = len(subgraph.labels)
    hops = np.where(np.eye(size), 0.0, size)
    for source, target, _ in subgraph.links:
        hops[source, target] = hops[target, source] = source != target
    for via in range(size):
        hops = np.minimum(hops, hops[:, [via]] + hops[via])
    # Shorter far distances bend a chain, which leaves its labels room.
    wanted, turn = hops**0.9, 2 * np.pi * np.arange(size) / size
    points: Matrix = np.column_stack([np.cos(turn), np.sin(turn)])
    for _ in range(_ROUNDS):
        apart = points[:, None] - points
        pull = wanted / np.maximum(np.linalg.norm(apart, axis=2), 1e-9)
        points = (pull[:, :, None] * apart).mean(axis=1)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    rightwards = sum(points[target, 0] - points[source, 0] for source, target, _ in subgraph.links)
    points[:, 0] *= 1 if rightwards >= 0 else -1
    return np.asarray(points, float)

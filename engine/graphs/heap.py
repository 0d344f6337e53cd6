"""The queue of a search for shortest paths: a binary heap of nodes, the least key on top."""

import numpy as np

from clusterdeck.engine.arrays import Codes, Vector
from clusterdeck.engine.running.compiling import kernel


@kernel(inline=True)
def push(keys: Vector, nodes: Codes, at: int, key: float, node: int | np.uint32) -> None:
    """Add to a heap that has `at` entries."""
    while at > 0 and keys[(at - 1) >> 1] > key:
        keys[at], nodes[at] = keys[(at - 1) >> 1], nodes[(at - 1) >> 1]
        at = (at - 1) >> 1
    keys[at], nodes[at] = key, node


@kernel(inline=True)
def pop(keys: Vector, nodes: Codes, left: int) -> None:
    """Take off the top of a heap, after which it has `left` entries."""
    at, child = 0, 1
    while child < left:
        child += keys[child + 1] < keys[child]
        keys[at], nodes[at] = keys[child], nodes[child]
        at, child = child, 2 * child + 1
    push(keys, nodes, at, keys[left], nodes[left])

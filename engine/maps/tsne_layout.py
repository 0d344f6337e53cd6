"""Gradient descent on t-SNE's divergence, with Barnes-Hut repulsion."""

from collections.abc import Iterator

import numpy as np

from clusterdeck.engine.arrays import Floats32
from clusterdeck.engine.maps import tsne_kernels as kernels
from clusterdeck.engine.maps.tsne_affinities import Affinities
from clusterdeck.engine.neighbors import kdtree
from clusterdeck.engine.parallel import blocks, spread

# (exaggeration, steps)
_PHASES = (12.0, 125), (1.0, 375)
STEPS = sum(steps for _, steps in _PHASES)
_STEPS_PER_TREE = 10
_JITTER = 1e-6


class Layout:
    """Moves `points` in place."""

    def __init__(self, points: Floats32, affinities: Affinities) -> None:
        self.points = points
        self._affinities = affinities
        rows = len(points)
        self._tasks = blocks(rows, max(rows // 8 + 1, 1024))
        self._pulls = np.empty((rows, 2), np.float32)
        self._pushes = np.empty((rows, 3), np.float32)
        self._lined = np.empty((2, rows), np.float32)
        self._plant_tree()

    def _plant_tree(self) -> None:
        tree, order = kdtree.build(self.points)
        nodes = np.zeros((len(tree.start), kernels.FIELDS), np.float32)
        self._tree = order, tree.start, tree.right, self._lined, nodes

    def _measure_forces(self) -> float:
        """Fill in the pulls and pushes, and give the sum of the kernel over all pairs."""

        def work(task: tuple[int, int]) -> None:
            kernels.repel(*self._tree, *task, self._pushes)
            kernels.attract(self.points, *self._affinities, *task, self._pulls)

        kernels.refit(self.points, *self._tree)
        spread(work, self._tasks)
        return max(float(self._pushes[:, 2].sum()), 1e-12)

    def gradient(self, exaggeration: float) -> Floats32:
        """A quarter of the divergence's gradient."""
        total = self._measure_forces()
        gradient = self._pulls * np.float32(exaggeration)
        for axis in range(2):
            gradient[:, axis] -= self._pushes[:, axis] / total
        return gradient

    def divergence(self) -> float:
        """Kullback-Leibler, from the affinities to the map's."""
        starts, others, weights = self._affinities
        plane = self.points.view(np.complex64).ravel()
        gaps = np.abs(plane.repeat(np.diff(starts)) - plane[others])
        logs = np.log(weights * (1 + gaps * gaps))
        return max(float((weights * logs).sum() + np.log(self._measure_forces())), 0.0)

    def steps(self, random: np.random.Generator) -> Iterator[None]:
        """Yields after each of the `STEPS` steps."""
        flat = self.points.ravel()
        for exaggeration, steps in _PHASES:
            # Points that have fallen on one spot would feel no force between them.
            flat += random.normal(size=len(flat)) * max(_JITTER, flat.std() * 1e-4)
            velocity, gains = np.zeros_like(flat), np.ones_like(flat)
            rate = len(self.points) / exaggeration
            for step in range(steps):
                if step % _STEPS_PER_TREE == 0:
                    self.points -= self.points.mean(axis=0)
                    self._plant_tree()
                kernels.descend(flat, self.gradient(exaggeration).ravel(), velocity, gains, rate)
                yield

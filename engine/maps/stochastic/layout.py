"""Gradient descent on t-SNE's divergence, with Barnes-Hut repulsion."""

import math
from collections.abc import Iterator

import numpy as np

from clusterdeck.engine.arrays import Floats32
from clusterdeck.engine.maps.stochastic import forces
from clusterdeck.engine.maps.stochastic.affinities import Affinities
from clusterdeck.engine.neighbors import kdtree
from clusterdeck.engine.running.parallel import blocks, spread

EXAGGERATED_STEPS, STEPS = 125, 500
_STEPS_PER_TREE = 10
_STEPS_PER_READING = 25
_FEWEST_PER_TASK, _MOST_TASKS = 750, 8
_JITTER = 1e-6


class Layout:
    """Moves `points` in place."""

    def __init__(self, points: Floats32, affinities: Affinities) -> None:
        self.points = points
        # The divergence after so many steps, without any exaggeration.
        self.curve: dict[int, float] = {}
        self.affinities = affinities
        self._entropy = -float((affinities.weights * np.log(affinities.weights)).sum())
        rows, width = points.shape
        self._axes = tuple(range(width))
        # A power of two, which keeps any usual number of cores equally busy.
        tasks = 2 ** int(math.log2(min(max(rows // _FEWEST_PER_TASK, 1), _MOST_TASKS)))
        self._tasks = blocks(rows, -(-rows // tasks))
        self._pulls = np.empty((rows, width), np.float32)
        self._pushes = np.empty((rows, width + 1), np.float32)
        self._lined = np.empty((width, rows), np.float32)
        self._plant_tree()

    def _plant_tree(self) -> None:
        tree, order = kdtree.build(self.points)
        nodes = np.zeros((len(tree.start), 1 + forces.PER_AXIS * len(self._axes)), np.float32)
        self._tree = order, tree.start, tree.right, self._lined, nodes

    def gradient(self, exaggeration: float) -> Floats32:
        """A quarter of the divergence's gradient."""

        def work(task: tuple[int, int]) -> None:
            forces.repel(self._axes, *self._tree, *task, self._pushes)
            forces.attract(self._axes, self.points, *self.affinities, *task, self._pulls)

        forces.refit(self.points, *self._tree)
        spread(work, self._tasks)
        gradient, total = self._pulls * np.float32(exaggeration), self._kernel_sum()
        for axis in self._axes:
            gradient[:, axis] -= self._pushes[:, axis] / total
        return gradient

    def _kernel_sum(self) -> float:
        return max(float(self._pushes[:, -1].sum()), 1e-12)

    def divergence(self) -> float:
        """Kullback-Leibler, from the affinities to the map's. It follows a call of `gradient`."""
        starts, others, weights = self.affinities

        def work(task: tuple[int, int]) -> float:
            own = weights[starts[task[0]] : starts[task[1]]]
            terms = np.empty_like(own)
            forces.stretch(self._axes, self.points, starts, others, *task, terms)
            # numpy's logarithm runs on vector instructions, and numba's does not.
            return float(np.multiply(np.log(terms, out=terms), own, out=terms).sum())

        strain = sum(spread(work, self._tasks))
        return max(strain + math.log(self._kernel_sum()) - self._entropy, 0.0)

    def steps(
        self, random: np.random.Generator, exaggeration: float, learning_rate: float | None
    ) -> Iterator[None]:
        """Yields after each of the `STEPS` steps."""
        flat = self.points.ravel()
        phases = (exaggeration, 0, EXAGGERATED_STEPS), (1.0, EXAGGERATED_STEPS, STEPS)
        for factor, first, end in phases:
            # Points that have fallen on one spot would feel no force between them.
            flat += random.normal(size=len(flat)) * max(_JITTER, flat.std() * 1e-4)
            velocity, gains = np.zeros_like(flat), np.ones_like(flat)
            rate = 4.0 * learning_rate if learning_rate else len(self.points) / factor
            for step in range(first, end):
                if (step - first) % _STEPS_PER_TREE == 0:
                    self.points -= self.points.mean(axis=0)
                    self._plant_tree()
                gradient = self.gradient(factor)
                if step % _STEPS_PER_READING == 0:
                    self.curve[step] = self.divergence()
                forces.descend(flat, gradient.ravel(), velocity, gains, rate)
                yield
        self.gradient(1.0)
        self.curve[STEPS] = self.divergence()

"""A force-directed layout, from a coarse graph of groups down to the nodes, as in Hu (2005).

A graph that a slider changes starts from the layout of its guide, and is tied to it. So
neighbouring settings look alike, whichever was shown before.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.engine.arrays import Array, Codes, Matrix, Vector
from clusterdeck.engine.networks.drawing.forces import Repulsion, pulls
from clusterdeck.engine.networks.drawing.packing import packed, part_sums
from clusterdeck.engine.networks.network import Links, Network, sums_by
from clusterdeck.engine.networks.structure.leiden import Level
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job, stage

# As many steps as visit so many links, between two bounds. A node costs as much as so many links.
_STEPS, _GUIDED_STEPS = (6e7, 25, 120), (6e6, 15, 60)
_NODE_COST = 50
_MOMENTUM, _LONGEST_STEP = 0.85, 0.5
# No link pulls less than this share of the strongest at its ends.
_WEAKEST = 0.05
# A node repels by its links, which parts communities, and by this share of the mean.
_OWN_MASS = 0.3
# The tie to the guide, against the repulsion of a whole part.
_TETHER = 4.0
_FRAME_SECONDS = 0.4
_TINY = 1e-300


@dataclass(frozen=True, slots=True, eq=False)
class _Home:
    """A layout at rest, with what holds each node there."""

    places: Array
    masses: Vector
    charges: Vector
    tethers: Vector
    weight: float


def layout(job: Job, network: Network) -> Matrix:
    """Two coordinates for each node."""
    links, guide, seed = network.links, network.guide, network.seed
    if guide is None:
        return _plane(_home(job, links, seed).places)
    key = content_key("layout", links, network.nodes, seed)
    return job.cached(key, lambda: _guided(job, links, _home(job, guide(job), seed)))


@stage
def _home(job: Job, links: Links, seed: int) -> _Home:
    random, parts, show = np.random.default_rng(seed), links.parts.labels, _Frames(job)
    finest = _springs(links, _WEAKEST)
    levels = [(finest, np.arange(len(links), dtype=np.int32))]
    while len(levels[-1][0].targets):
        graph, node_of = levels[-1]
        groups = _grouped(graph, random)
        levels.append((graph.merged(groups), groups[node_of]))
    places, spacing = np.zeros(len(links), complex), np.ones(len(links))
    for graph, node_of in levels[-2::-1]:
        member = np.empty(len(graph.totals), np.int64)
        member[node_of] = np.arange(len(links))
        jitter = random.normal(size=2 * len(member)).view(complex) * spacing[member] / 5

        def frame(coarse: Array, node_of: Codes = node_of) -> Array:
            return packed(coarse[node_of], parts)

        settled = _settled(graph, parts[member], places[member] + jitter, show, frame)
        places, spacing = settled[node_of], _spacing(graph, settled)[node_of]
    places = packed(places, parts)
    masses, cubes = finest.totals, pulls(finest, places)[2]
    charges = _charges(parts, masses, places, Repulsion(parts, masses).field(places), cubes)
    # The squared spread of a packed part is its number of nodes.
    inertia = part_sums(parts, masses) * links.parts.sizes[parts]
    tethers = _TETHER * masses * part_sums(parts, cubes) / inertia
    return _Home(places, masses, charges, tethers, float(finest.weights.sum()))


def _guided(job: Job, links: Links, home: _Home) -> Matrix:
    graph, show = _springs(links, 0), _Frames(job)
    graph.weights[:] *= home.weight / max(graph.weights.sum(), home.weight / 2, _TINY)
    repulsion = Repulsion(np.zeros(len(links), np.int32), home.masses)
    places, velocity = home.places, np.zeros_like(home.places)
    steps, reach = _count_steps(graph, *_GUIDED_STEPS), np.sqrt(len(links)) / 20
    for step in range(steps):
        show(places)
        pull, lengths, _ = pulls(graph, places)
        push = home.charges * repulsion.field(places) + home.tethers * (home.places - places)
        shift = (pull + push) / (2 * lengths + 2 * home.tethers + _TINY)
        velocity = _limited(_MOMENTUM * velocity + shift, reach * (1 - step / steps))
        places = places + velocity
    return _plane(places)


class _Frames:
    """Reports progress, and now and then offers the layout so far."""

    def __init__(self, job: Job) -> None:
        self._job, self._last = job, time.monotonic()

    def __call__(self, places: Array, of_nodes: Callable[[Array], Array] = np.asarray) -> None:
        self._job.check()
        if time.monotonic() - self._last > _FRAME_SECONDS:
            self._job.report("Laying out the graph")
            self._job.preview(_plane(of_nodes(places)))
            self._last = time.monotonic()


def _settled(
    graph: Level, parts: Codes, places: Array, show: _Frames, frame: Callable[[Array], Array]
) -> Array:
    """Each part is laid out by itself, at whatever scale it has."""
    repulsion, velocity = Repulsion(parts, graph.totals), np.zeros_like(places)
    steps, weights = _count_steps(graph, *_STEPS), _node_weights(graph)
    for step in range(steps):
        show(places, frame)
        pull, lengths, cubes = pulls(graph, places)
        field = repulsion.field(places)
        push = _charges(parts, graph.totals, places, field, cubes) * field
        usual = part_sums(parts, lengths) / (part_sums(parts, weights) + _TINY)
        shift = (pull + push) / (2 * lengths + usual * weights / 2 + _TINY)
        reach = _LONGEST_STEP * usual * (1 - step / steps)
        velocity = _limited(_MOMENTUM * velocity + shift, reach)
        places = places + velocity
    return places


def _charges(parts: Codes, masses: Vector, places: Array, field: Array, cubes: Vector) -> Vector:
    """How strongly each node is pushed, so that its part as a whole neither grows nor shrinks."""
    middles = part_sums(parts, masses * places) / part_sums(parts, masses)
    outward = part_sums(parts, masses * (field * np.conj(places - middles)).real)
    return np.asarray(masses * part_sums(parts, cubes) / (2 * np.abs(outward) + _TINY))


def _springs(links: Links, weakest: float) -> Level:
    """A link pulls by how strong it is for its ends, so that heavy nodes form no knot."""
    sources, roots = links.sources, np.sqrt(links.strongest)
    weights = np.maximum(links.strengths / (roots[sources] * roots[links.targets]), weakest)
    totals = sums_by(sources, weights, len(links))
    return Level(
        links.starts, links.targets, weights, totals + _OWN_MASS * (float(totals.mean()) or 1)
    )


def _grouped(graph: Level, random: np.random.Generator) -> Codes:
    """Each node goes with the neighbour that it is most tied to for their masses."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    size, degrees = len(graph.totals), np.diff(graph.starts)
    linked = np.flatnonzero(degrees)
    ties = graph.weights / graph.totals[graph.targets] * random.uniform(1, 1.2, len(graph.targets))
    best = np.repeat(np.maximum.reduceat(ties, graph.starts[linked]), degrees[linked])
    chosen = csr_array((ties == best, graph.targets, graph.starts), (size, size), copy=True)
    chosen.eliminate_zeros()
    return np.asarray(connected_components(chosen, directed=False)[1], np.int32)


def _node_weights(graph: Level) -> Vector:
    sources = np.repeat(np.arange(len(graph.totals)), np.diff(graph.starts))
    return sums_by(sources, graph.weights, len(graph.totals))


def _spacing(graph: Level, places: Array) -> Vector:
    """The mean length of each node's links, or 1."""
    lengths = pulls(graph, places)[1]
    return np.where(lengths > 0, lengths / (_node_weights(graph) + _TINY), 1)


def _count_steps(graph: Level, work: float, fewest: int, most: int) -> int:
    cost = len(graph.targets) + _NODE_COST * len(graph.totals)
    return min(max(int(work / cost), fewest), most)


def _limited(shifts: Array, reach: Vector | float) -> Array:
    return np.asarray(shifts * (reach / np.maximum(np.abs(shifts), reach + _TINY)))


def _plane(places: Array) -> Matrix:
    return np.column_stack([places.real, places.imag])

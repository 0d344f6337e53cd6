"""Points to learn on: generated shapes on a sheet of 12 by 9."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from clusterdeck.engine.arrays import Codes, Matrix, Vector

SHEET = 12.0, 9.0
EMPTY = "empty"
# The group of a point that no shape made as part of one.
NO_GROUP = -1
COIL, _COIL_TURNS = "coil", 64 / 30

# Each point's place before the noise, its group, and its deviation at a noise of 1.
Outline = tuple[Matrix, Codes, Matrix | float]


def _groups(size: int, *shares: float) -> Codes:
    ends = np.cumsum(shares) / sum(shares)
    return np.searchsorted(ends, (np.arange(size) + 0.5) / size).astype(np.int32)


def _along(random: Generator, groups: Codes) -> Vector:
    """Shares of the way along each group's curve, without the gaps that pure chance leaves."""
    sizes, firsts = np.bincount(groups)[groups], np.searchsorted(groups, groups)
    return np.asarray((np.arange(len(groups)) - firsts + random.random(len(groups))) / sizes)


def _around(radius: Vector | float, angle: Vector) -> Matrix:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _blobs(random: Generator, size: int) -> Outline:
    groups = _groups(size, 1, 1, 1)
    return np.array([(-3, -1.7), (3, -1.4), (-0.2, 2)])[groups], groups, 2.2


def _many(random: Generator, size: int) -> Outline:
    groups = _groups(size, *[1] * 6)
    places = [(-4.2, -2.4), (-3.8, 2.3), (-0.6, -0.3), (0.7, 3), (2.6, -2.8), (4.3, 0.9)]
    return np.array(places)[groups], groups, 1.3


def _unequal(random: Generator, size: int) -> Outline:
    groups = _groups(size, 8, 1, 1)
    deviations = np.array([[4.0], [0.8], [0.8]])[groups]
    return np.array([(-1.8, 0), (3.6, 1.1), (3.6, -1.1)])[groups], groups, deviations


def _stretched(random: Generator, size: int) -> Outline:
    groups = _groups(size, 1, 1, 1)
    length = random.normal(0, 1.6, size).clip(-4, 4)
    across = np.outer(groups - 1, (-0.8, 1.45))
    return across + np.outer(length, (1.05, 0.58)), groups, 0.65


def _oval(random: Generator, size: int) -> Outline:
    length = random.normal(0, 1.8, size).clip(-4.5, 4.5)
    return np.outer(length, (0.87, 0.5)), _groups(size, 1), 2.2


def _moons(random: Generator, size: int) -> Outline:
    groups = _groups(size, 1, 1)
    arc = _around(3.2, np.pi * _along(random, groups)) - (1.6, 0.8)
    return arc * (1 - 2 * groups[:, None]), groups, 0.6


def _rings(random: Generator, size: int) -> Outline:
    groups = _groups(size, 2, 1)
    return _around(3.7 - 2.3 * groups, 2 * np.pi * _along(random, groups)), groups, 0.55


def _spirals(random: Generator, size: int) -> Outline:
    groups = _groups(size, 1, 1)
    # The root spaces the points evenly along the arm.
    radius = np.sqrt(0.6 + 16.5 * _along(random, groups))
    return _around(radius, 2.1 * radius + np.pi * groups), groups, 0.25


def _coil(random: Generator, size: int) -> Outline:
    """A narrow zigzag band, crowded in the middle and ever sparser outwards."""
    turns = np.arange(size) / size * _COIL_TURNS
    reach = 0.62 * 2.8**turns * (1 - 0.07 * (-1) ** np.arange(size))
    return _around(reach, 2 * np.pi * turns) - (1.1, -0.3), _groups(size, 1), 0.04 * reach[:, None]


def _uneven(random: Generator, size: int) -> Outline:
    groups = _groups(size, 1, 1, 1)
    deviations = np.array([[0.7], [1.8], [3.8]])[groups]
    return np.array([(-4, 2.4), (-3.2, -1.8), (2.4, 0)])[groups], groups, deviations


def _tilted(random: Generator, size: int) -> Outline:
    groups = _groups(size, 1, 1, 1)
    along = np.array([(0.75, 1.05), (1.35, -0.3), (0.25, -0.9)])[groups]
    length = random.normal(size=(size, 1)).clip(-2.5, 2.5)
    return np.array([(-2.6, 0.5), (0.8, -2), (2.3, 1.5)])[groups] + length * along, groups, 1.3


def _bridge(random: Generator, size: int) -> Outline:
    groups, ends = _groups(size, 3, 3, 2), np.array([(-3.4, -1.9), (3.4, 1.9), (0, 0)])
    ranks, between = np.arange(size) - np.searchsorted(groups, groups), groups == 2
    shares = (ranks + 0.5) / np.bincount(groups)[groups]
    # The golden angle fills a disc evenly, so even a few points look like one.
    places = ends[groups] + _around(2 * np.sqrt(shares), 2.4 * ranks)
    places[between] = np.outer(shares[between] - 0.5, (4, 2.25))
    return places, np.where(between, NO_GROUP, groups), np.where(between, 0.2, 0.6)[:, None]


def _strays(random: Generator, size: int) -> Outline:
    places, groups, deviation = _moons(random, size - size // 8)
    strays, no_groups, _ = _uniform(random, size // 8)
    return np.vstack([places, strays]), np.append(groups, no_groups), deviation


def _uniform(random: Generator, size: int) -> Outline:
    places = (random.random((size, 2)) - 0.5) * np.subtract(SHEET, 1)
    return places, np.full(size, NO_GROUP, np.int32), 0.0


def _empty(random: Generator, size: int) -> Outline:
    return _uniform(random, 0)


SHAPES: dict[str, tuple[str, Callable[[Generator, int], Outline]]] = {
    "blobs": ("Three blobs", _blobs),
    "many": ("Six blobs", _many),
    "unequal": ("Blobs of unequal size", _unequal),
    "uneven": ("Blobs of unequal density", _uneven),
    "stretched": ("Stretched blobs", _stretched),
    "tilted": ("Tilted ovals", _tilted),
    "bridge": ("Two blobs and a bridge", _bridge),
    "oval": ("One oval", _oval),
    "moons": ("Moons", _moons),
    "strays": ("Moons and strays", _strays),
    "rings": ("Rings", _rings),
    "spirals": ("Spirals", _spirals),
    COIL: ("One widening spiral", _coil),
    "uniform": ("Uniform noise", _uniform),
    EMPTY: ("An empty sheet", _empty),
}


def generate(shape: str, size: int, noise: float, seed: int) -> tuple[Matrix, Codes]:
    """The points, and the group that each was made in. More noise moves the same points further."""
    random = np.random.default_rng(seed)
    places, groups, deviation = SHAPES[shape][1](random, size)
    sheet = np.array(SHEET)
    points = places + sheet / 2 + noise * deviation * random.normal(size=places.shape)
    # Reflected at the edges: clipping would line points up there.
    return (sheet - np.abs(points % (2 * sheet) - sheet)).round(3), groups


def true_places(shape: str, groups: Codes) -> Vector:
    """Points that truly belong side by side are less than 1 apart in this. NaN is not known."""
    made = groups != NO_GROUP
    # Half a turn of the spiral is as far as another group.
    half_turns = np.arange(len(groups)) / max(made.sum(), 1) * 2 * _COIL_TURNS
    return np.where(made, half_turns if shape == COIL else groups, np.nan)


def group_count(shape: str) -> int:
    """How many groups the shape is made of."""
    return int(generate(shape, 100, 0, 0)[1].max(initial=NO_GROUP)) + 1

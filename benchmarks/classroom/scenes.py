"""What the visitors look at, and how their hands move."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_blobs

TSNE_ROWS = 20_000


@dataclass(frozen=True)
class Scene:
    page: str
    # A demo's name, or a file to upload.
    data: str | Path
    method: str
    slider: str


_ON_DEMOS = [
    Scene("cluster", "penguins", "kmeans", "k"),
    Scene("cluster", "moons", "dbscan", "epsilon"),
    Scene("rules", "retail-baskets", "rules", "minsup"),
    Scene("cluster", "wholesale", "hierarchical", "k"),
    Scene("journeys", "retail-journeys", "sequences", "minsup"),
    Scene("cluster", "blobs", "gmm", "k"),
    Scene("segments", "wholesale", "kmeans", "k"),
    Scene("cluster", "digits", "kmeans", "k"),
    Scene("cluster", "blobs", "kmeans", "k"),
    Scene("cluster", "moons", "hdbscan", "min_cluster_size"),
    Scene("rules", "retail-baskets", "rules", "minconf"),
    Scene("cluster", "blobs", "meanshift", "bandwidth"),
    Scene("network", "friends", "communities", "resolution"),
    Scene("cluster", "moons", "spectral", "k"),
    Scene("cluster", "subscribers", "kprototypes", "k"),
    Scene("sensitivity", "penguins", "kmeans", "k"),
    Scene("cluster", "sunset", "kmeans", "k"),
]
_ON_UPLOADS = _ON_DEMOS[:2]


def scenes(folder: Path, visitors: int) -> list[Scene]:
    """Every fifth visitor has a file of their own. All such files have one name and one shape."""
    demos = iter(_ON_DEMOS * visitors)
    return [
        replace(_ON_UPLOADS[at % 2], data=_blobs(folder / str(at), 800, 3, seed=at))
        if at % 5 == 4
        else next(demos)
        for at in range(visitors)
    ]


def tsne_scene(folder: Path) -> Scene:
    return Scene("map", _blobs(folder / "large", TSNE_ROWS, 20, seed=0), "tsne", "seed")


def _blobs(folder: Path, rows: int, columns: int, seed: int) -> Path:
    folder.mkdir()
    values, _ = make_blobs(rows, columns, centers=6, random_state=seed)
    pd.DataFrame(values).add_prefix("x").to_csv(folder / "mine.csv", index=False)
    return folder / "mine.csv"


def walk(stops: list[float], start: float, seed: int) -> Iterator[float]:
    """A stop at a time over the whole slider. The hand turns at its ends, and now and then."""
    chance, at = random.Random(seed), stops.index(start)
    way = chance.choice((-1, 1))
    while True:
        if chance.random() < 0.15:
            way = -way
        if not 0 <= at + way < len(stops):
            way = -way
        at += way
        yield stops[at]

"""Seeded data sets that hold no clusters, each with a method and settings to try on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

Random = np.random.Generator


def _correlated(random: Random, rows: int, width: int) -> Any:
    loadings = random.uniform(0.5, 0.95, width) * random.choice([-1, 1], width)
    shared, own = random.normal(size=(rows, 1)), random.normal(size=(rows, width))
    return shared * loadings + own * np.sqrt(1 - loadings**2)


def _skewed(random: Random, rows: int, width: int) -> Any:
    if random.random() < 0.5:
        return random.gamma(random.uniform(0.7, 3), size=(rows, width))
    return np.exp(random.uniform(0.5, 1.5) * _correlated(random, rows, width))


def _heavy(random: Random, rows: int, width: int) -> Any:
    freedom, scales = random.choice([1, 2, 3, 5]), random.choice([1, width])
    return random.normal(size=(rows, width)) / np.sqrt(random.chisquare(freedom, (rows, scales)))


def _categories(random: Random, rows: int, width: int) -> Any:
    def column(levels: int) -> Any:
        return random.choice(list("abcde")[:levels], rows, p=random.dirichlet([4] * levels))

    return pd.DataFrame({f"c{at}": column(random.integers(2, 6)) for at in range(width)})


def _mixed(random: Random, rows: int, width: int) -> Any:
    numbers = pd.DataFrame(_correlated(random, rows, width - width // 2)).add_prefix("x")
    return numbers.join(_categories(random, rows, width // 2))


SMOOTH: dict[str, Callable[[Random, int, int], Any]] = {
    "uniform": lambda random, rows, width: random.random((rows, width)),
    "Gaussian": lambda random, rows, width: random.normal(size=(rows, width)),
    "correlated": _correlated,
    "skewed": _skewed,
    "heavy-tailed": _heavy,
}
STEPPED: dict[str, Callable[[Random, int, int], Any]] = {
    "Likert": lambda *size: np.clip(np.round(3.3 + 1.1 * _correlated(*size)), 1, 5),
    "counts": lambda random, rows, width: random.poisson(
        random.uniform(0.5, 6, width), (rows, width)
    ),
    "categories": _categories,
    "mixed": _mixed,
}
_ROWS = (60, 150, 300, 500, 1000, 2000, 5000)
_WIDTHS = (2, 2, 3, 4, 5, 8, 10, 15, 20)
_KS = (2, 2, 3, 3, 4, 5, 6, 8)
_WITH_K = ("kmeans", "kmeans", "kmeans", "gmm", "hierarchical", "spectral", "kmedoids", "som")
_BY_DENSITY = ("dbscan", "hdbscan", "meanshift")
_FOR_LEVELS = ("kmeans", "kprototypes", "kmodes", "latent_class", "hierarchical")


@dataclass(frozen=True)
class Cloud:
    kind: str
    seed: int
    table: Any
    method: str
    params: dict[str, object]


def clouds(kinds: dict[str, Any], seeds: range, most_rows: int = max(_ROWS)) -> Iterator[Cloud]:
    """The seed picks the kind in turn, and the size, method and k by chance."""
    for seed in seeds:
        random, kind = np.random.default_rng(seed), list(kinds)[seed % len(kinds)]
        rows = min(int(random.choice(_ROWS)), most_rows)
        table = kinds[kind](random, rows, int(random.choice(_WIDTHS)))
        has_levels = isinstance(table, pd.DataFrame)
        method = str(random.choice(_FOR_LEVELS if has_levels else _WITH_K + _BY_DENSITY))
        params: dict[str, object] = {} if method in _BY_DENSITY else {"k": int(random.choice(_KS))}
        if method == "hierarchical":
            params["linkage"] = str(random.choice(["ward", "ward", "average", "single"]))
        elif method == "hdbscan":
            params["min_cluster_size"] = int(random.choice([5, 10, 25]))
        yield Cloud(kind, seed, table, method, params)

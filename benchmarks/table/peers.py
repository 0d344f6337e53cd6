"""The fastest library that we know for each method: from the table to labels, a map or a count."""

import math
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Params = Mapping[str, Any]


@dataclass(frozen=True)
class Peer:
    name: str
    # Its module is imported before the clock starts.
    module: str
    # Is given that module, the table and our parameters as they were resolved.
    run: Callable[[Any, pd.DataFrame, Params], Any]
    # For what it does outside its own clock.
    spare_seconds: float = 0


class OwnClock(NamedTuple):
    """From a peer that times itself, without its start and the writing of its input."""

    seconds: float
    found: int


def scaled(table: pd.DataFrame) -> np.ndarray:
    values = table.filter(regex="^x").to_numpy(float)
    return np.ascontiguousarray((values - values.mean(axis=0)) / values.std(axis=0))


def _codes(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([table[name].cat.codes for name in table.filter(regex="^c")])


def _levels(table: pd.DataFrame) -> np.ndarray:
    """The categories, and the numbers by their quartile."""
    return np.hstack([_codes(table), np.digitize(scaled(table), [-0.67, 0, 0.67])])


def _labels(name: str, module: str, make: Callable[[Any, Params], Any], of: Any = scaled) -> Peer:
    return Peer(name, module, lambda m, table, p: make(m, p).fit_predict(of(table)))


def _map(name: str, module: str, make: Callable[[Any, Params], Any]) -> Peer:
    return Peer(name, module, lambda m, table, p: make(m, p).fit_transform(scaled(table)))


def _manifold(estimator: str, **fixed: object) -> Peer:
    def make(module: Any, p: Params) -> Any:
        reach = {"n_neighbors": p["neighbors"]} if "neighbors" in p else {}
        return getattr(module, estimator)(n_components=p["dimensions"], **reach, **fixed)

    return _map("scikit-learn", "sklearn.manifold", make)


def _dbscan(module: Any, table: pd.DataFrame, p: Params) -> Any:
    """PyPI's dbscan takes at most 20 columns."""
    values, least = scaled(table), p.get("min_samples", 1)
    radius = p.get("epsilon") or p["radius"]
    if values.shape[1] <= 20:
        return module.DBSCAN(values, radius, least)[0]
    return import_module("sklearnex.cluster").DBSCAN(radius, min_samples=least).fit_predict(values)


def _ward(module: Any, table: pd.DataFrame, p: Params) -> Any:
    from scipy.cluster.hierarchy import fcluster

    return fcluster(module.linkage_vector(scaled(table), "ward"), p["k"], "maxclust")


def _medoids(module: Any, table: pd.DataFrame, p: Params) -> Any:
    from sklearn.metrics import pairwise_distances

    return module.fasterpam(pairwise_distances(scaled(table).astype(np.float32)), p["k"]).labels


def _prototypes(module: Any, table: pd.DataFrame, p: Params) -> Any:
    both = np.hstack([numbers := scaled(table), _codes(table)])
    levels = list(range(numbers.shape[1], both.shape[1]))
    return module.KPrototypes(p["k"], gamma=0.5, n_init=1).fit_predict(both, categorical=levels)


def _classes(module: Any, table: pd.DataFrame, p: Params) -> Any:
    model = module.StepMix(p["k"], measurement="categorical", verbose=0, progress_bar=0)
    return model.fit(levels := _levels(table)).predict(levels)


def _som(module: Any, table: pd.DataFrame, p: Params) -> Any:
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances_argmin

    values, side = scaled(table), p["grid"]
    net = module.MiniSom(side, side, values.shape[1], sigma=side / 4, random_seed=0)
    net.train(values, 100 * side**2, random_order=True)
    units = net.get_weights().reshape(side**2, -1)
    return KMeans(p["k"], n_init=10).fit_predict(units)[pairwise_distances_argmin(values, units)]


def _louvain(module: Any, table: pd.DataFrame, p: Params) -> Any:
    from sklearn.neighbors import kneighbors_graph

    graph = module.from_scipy_sparse_array(kneighbors_graph(scaled(table), p["neighbors"]))
    labels = np.zeros(len(table), int)
    for number, members in enumerate(module.community.louvain_communities(graph, seed=0)):
        labels[list(members)] = number
    return labels


def _pyfim(module: Any, table: pd.DataFrame, p: Params) -> int:
    starts = np.flatnonzero(np.diff(table["basket"])) + 1
    baskets = [each.tolist() for each in np.split(table["item"].cat.codes.to_numpy(), starts)]
    settings: dict[str, object] = {"supp": -math.ceil(p["minsup"] * len(baskets) - 1e-9)}
    if "minconf" in p:
        settings |= {"target": "r", "conf": 100 * p["minconf"] - 1e-9, "zmin": 2, "mode": "o"}
    return len(module.fpgrowth(baskets, **settings))


def _spmf(module: Any, table: pd.DataFrame, p: Params) -> OwnClock:
    """PrefixSpan, which is its fastest on short cases. Events at one time are one element."""
    if not (jar := module.spmf_jar()):
        raise SystemExit("Install Java and set SPMF_JAR")
    rows = table.assign(event=table["event"].cat.codes + 1).drop_duplicates()
    rows = rows.sort_values(["case", "time", "event"])
    ends = np.where(rows["time"] == rows["time"].shift(-1), " ", " -1 ")
    ends = np.where(rows["case"] == rows["case"].shift(-1), ends, " -1 -2\n")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "cases.txt")).write_text("".join(rows["event"].astype(str) + ends))
        return OwnClock(*module.spmf(jar, "PrefixSpan", path, p["minsup"]))


_INTELEX, _SKLEARN = "scikit-learn-intelex", "scikit-learn"
PEERS = {
    "kmeans": _labels(_INTELEX, "sklearnex.cluster", lambda m, p: m.KMeans(p["k"], n_init=10)),
    "gmm": _labels(_SKLEARN, "sklearn.mixture", lambda m, p: m.GaussianMixture(p["k"])),
    "hierarchical": Peer("fastcluster", "fastcluster", _ward),
    "dbscan": Peer("dbscan, or intelex if wide", "dbscan", _dbscan),
    "anomalies": Peer("dbscan, or intelex if wide", "dbscan", _dbscan),
    "hdbscan": _labels(
        _SKLEARN,
        "sklearn.cluster",
        lambda m, p: m.HDBSCAN(p["min_cluster_size"], p["min_samples"], copy=False),
    ),
    "meanshift": _labels(
        _SKLEARN,
        "sklearn.cluster",
        lambda m, p: m.MeanShift(bandwidth=p["bandwidth"], bin_seeding=True),
    ),
    "spectral": _labels(
        _SKLEARN,
        "sklearn.cluster",
        lambda m, p: m.SpectralClustering(
            p["k"], eigen_solver="lobpcg", affinity="nearest_neighbors", n_neighbors=p["neighbors"]
        ),
    ),
    "kmedoids": Peer("kmedoids", "kmedoids", _medoids),
    "kprototypes": Peer("kmodes", "kmodes.kprototypes", _prototypes),
    "kmodes": _labels("kmodes", "kmodes.kmodes", lambda m, p: m.KModes(p["k"], n_init=1), _levels),
    "latent_class": Peer("StepMix", "stepmix", _classes),
    "som": Peer("MiniSom", "minisom", _som),
    "pca": _map(_SKLEARN, "sklearn.decomposition", lambda m, p: m.PCA(p["dimensions"])),
    "tsne": _map(_INTELEX, "sklearnex.manifold", lambda m, p: m.TSNE(perplexity=p["perplexity"])),
    "mds": _manifold("MDS", n_init=1, init="classical_mds"),
    "isomap": _manifold("Isomap"),
    "lle": _manifold("LocallyLinearEmbedding"),
    "eigenmaps": _manifold("SpectralEmbedding"),
    "communities": Peer("networkx", "networkx", _louvain),
    "itemsets": Peer("pyfim", "fim", _pyfim),
    "rules": Peer("pyfim", "fim", _pyfim),
    "sequences": Peer("SPMF", "benchmarks.sequences", _spmf, spare_seconds=20),
}

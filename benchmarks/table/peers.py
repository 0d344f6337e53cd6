"""The fastest library that we know for each method: from the table to labels, a map or a count."""

import functools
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
    # What we choose from the data and it must be told. We are then also timed when told the same.
    told: tuple[str, ...] = ()
    # For what it does outside its own clock.
    spare_seconds: float = 0
    # Its first call may take minutes.
    compiles: bool = False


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


def _labels(
    name: str, module: str, make: Callable[[Any, Params], Any], of: Any = scaled, **more: Any
) -> Peer:
    return Peer(name, module, lambda m, table, p: make(m, p).fit_predict(of(table)), **more)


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


def _autoencoder(module: Any, table: pd.DataFrame, p: Params) -> Any:
    values = scaled(table).astype(np.float32)
    sizes = p["width"], p["width"] // 2, p["dimensions"], p["width"] // 2, p["width"]
    net = module.MLPRegressor(hidden_layer_sizes=sizes, activation="tanh", random_state=0)
    net.fit(values, values)
    for weights, offsets in zip(net.coefs_[:3], net.intercepts_, strict=False):
        values = np.tanh(values @ weights + offsets)
    return values


def _umap(module: Any, table: pd.DataFrame, p: Params) -> Any:
    _compile_search(module)
    model = module.UMAP(p["neighbors"], min_dist=p["min_dist"], n_epochs=200, init="pca")
    return model.fit_transform(scaled(table))


@functools.cache
def _compile_search(module: Any) -> None:
    """Longer tables take the approximate search, which a first run on a small one leaves out."""
    module.UMAP(init="pca").fit(np.random.default_rng(0).normal(size=(5000, 3)))


def _leiden(module: Any, table: pd.DataFrame, p: Params) -> Any:
    from sklearnex.neighbors import NearestNeighbors

    nearest = NearestNeighbors(n_neighbors=p["neighbors"]).fit(scaled(table)).kneighbors()[1]
    pairs = np.column_stack([np.arange(len(table)).repeat(p["neighbors"]), nearest.ravel()])
    graph = module.Graph(len(table), pairs).simplify()
    return np.array(graph.community_leiden("modularity").membership)


def _pmfg(module: Any, table: pd.DataFrame, p: Params) -> int:
    returns = np.diff(np.log(table.drop(columns="date").to_numpy().T))
    return len(module.plain_pmfg(np.corrcoef(returns), math.inf))


def _pyfim(module: Any, table: pd.DataFrame, p: Params) -> int:
    starts = np.flatnonzero(np.diff(table["basket"])) + 1
    baskets = [each.tolist() for each in np.split(table["item"].cat.codes.to_numpy(), starts)]
    settings: dict[str, object] = {"supp": -math.ceil(p["minsup"] * len(baskets) - 1e-9)}
    if "minconf" in p:
        settings |= {"target": "r", "conf": 100 * p["minconf"] - 1e-9, "zmin": 2, "mode": "o"}
    return len(module.fpgrowth(baskets, **settings))


def _contrasts(module: Any, table: pd.DataFrame, p: Params) -> int:
    """The rules that end in each label, one label at a time."""
    quarters = table.filter(regex="^x").apply(pd.qcut, q=4, labels=False)
    items = np.hstack([_codes(table), quarters])
    items += 10 * np.arange(items.shape[1])
    baskets, found = np.column_stack([items, -1 - table["label"]]).tolist(), 0
    sizes = table["label"].value_counts()
    for label, size in sizes.items():
        sides = {None: "a"} | {-1 - other: "c" if other == label else "-" for other in sizes.index}
        least = max(math.ceil(p["minsup"] * size - 1e-9), p["min_count"])
        share = p["min_growth"] * size / (len(table) + (p["min_growth"] - 1) * size)
        settings = -least, 100 * share - 1e-9, 2, p["max_length"]
        found += len(module.arules(baskets, *settings, mode="o", appear=sides))
    return found


def _negatives(module: Any, table: pd.DataFrame, p: Params) -> int:
    baskets, items = table["basket"].factorize()[0], table["item"].cat.codes
    ticks = module.csr_array((np.ones(len(table), bool), (baskets, items))).astype(np.int32)
    return module.pairs_apart(ticks, p["minsup"], p["min_expected"], p["max_lift"])


def _jar(module: Any) -> Path:
    if not (jar := module.spmf_jar()):
        raise SystemExit("Install Java and set SPMF_JAR")
    return jar


def _gspan(module: Any, table: pd.DataFrame, p: Params) -> OwnClock:
    return OwnClock(*module.gspan(_jar(module), table.assign(edge_label=0), p["minsup"]))


def _prefixspan(module: Any, table: pd.DataFrame, p: Params) -> OwnClock:
    """SPMF's fastest on short cases. Events at one time are one element.

    Rules are counted from its patterns, outside its clock.
    """
    rows = table.assign(event=table["event"].cat.codes + 1).drop_duplicates()
    rows = rows.sort_values(["case", "time", "event"])
    ends = np.where(rows["time"] == rows["time"].shift(-1), " ", " -1 ")
    ends = np.where(rows["case"] == rows["case"].shift(-1), ends, " -1 -2\n")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "cases.txt")).write_text("".join(rows["event"].astype(str) + ends))
        seconds, lines = module.spmf(_jar(module), "PrefixSpan", path, p["minsup"])
    if "minconf" not in p:
        return OwnClock(seconds, len(lines))
    counts = {steps: int(count) for steps, count in (line.split(" -1 #SUP:") for line in lines)}
    splits = ((counts.get(steps.rpartition(" -1 ")[0]), count) for steps, count in counts.items())
    return OwnClock(seconds, sum(count / of >= p["minconf"] - 1e-9 for of, count in splits if of))


_INTELEX, _SKLEARN = "scikit-learn-intelex", "scikit-learn"
PEERS = {
    "kmeans": _labels(_INTELEX, "sklearnex.cluster", lambda m, p: m.KMeans(p["k"], n_init=10)),
    "gmm": _labels(_SKLEARN, "sklearn.mixture", lambda m, p: m.GaussianMixture(p["k"])),
    "hierarchical": Peer("fastcluster", "fastcluster", _ward),
    "dbscan": Peer("dbscan; if wide, intelex", "dbscan", _dbscan, ("epsilon", "min_samples")),
    "anomalies": Peer("dbscan; if wide, intelex", "dbscan", _dbscan, ("radius", "share")),
    "hdbscan": _labels(
        "fast_hdbscan",
        "fast_hdbscan",
        lambda m, p: m.HDBSCAN(
            min_cluster_size=p["min_cluster_size"], min_samples=p["min_samples"]
        ),
        told=("min_cluster_size", "min_samples"),
        compiles=True,
    ),
    "meanshift": _labels(
        _SKLEARN,
        "sklearn.cluster",
        lambda m, p: m.MeanShift(bandwidth=p["bandwidth"], bin_seeding=True),
        told=("bandwidth",),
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
    "umap": Peer("umap-learn", "umap", _umap, compiles=True),
    "mds": _manifold("MDS", n_init=1, init="classical_mds"),
    "isomap": _manifold("Isomap"),
    "lle": _manifold("LocallyLinearEmbedding"),
    "eigenmaps": _manifold("SpectralEmbedding"),
    "autoencoder": Peer(_SKLEARN, "sklearn.neural_network", _autoencoder),
    "communities": Peer("igraph on intelex", "igraph", _leiden),
    "pmfg": Peer("networkx", "benchmarks.pmfg", _pmfg),
    "itemsets": Peer("pyfim", "fim", _pyfim, ("minsup",)),
    "rules": Peer("pyfim", "fim", _pyfim, ("minsup", "minconf")),
    "contrasts": Peer("pyfim", "fim", _contrasts, ("minsup",)),
    "negatives": Peer("scipy", "benchmarks.rule_variants", _negatives, ("minsup",)),
    "sequences": Peer("SPMF", "benchmarks.sequences", _prefixspan, ("minsup",), spare_seconds=8),
    "sequence_rules": Peer(
        "SPMF", "benchmarks.sequences", _prefixspan, ("minsup", "minconf"), spare_seconds=8
    ),
    "subgraphs": Peer("SPMF", "benchmarks.streams", _gspan, ("minsup",), spare_seconds=30),
}

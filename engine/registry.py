"""Every method, by name. A method's module is imported only when it is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from clusterdeck.engine.problems import Problem

if TYPE_CHECKING:
    from clusterdeck.engine.contract.method import Method

# Name to family, which is also the folder of the module of that name.
FAMILIES = {
    "kmeans": "clusters",
    "gmm": "clusters",
    "hierarchical": "clusters",
    "dbscan": "clusters",
    "hdbscan": "clusters",
    "meanshift": "clusters",
    "spectral": "clusters",
    "kmedoids": "clusters",
    "kprototypes": "clusters",
    "kmodes": "clusters",
    "latent_class": "clusters",
    "som": "clusters",
    "anomalies": "clusters",
    "pca": "maps",
    "tsne": "maps",
    "umap": "maps",
    "mds": "maps",
    "isomap": "maps",
    "lle": "maps",
    "eigenmaps": "maps",
    "autoencoder": "maps",
    "communities": "networks",
    "pmfg": "networks",
    "rules": "patterns",
    "itemsets": "patterns",
    "contrasts": "patterns",
    "negatives": "patterns",
    "ranges": "patterns",
    "sequences": "patterns",
    "sequence_rules": "patterns",
    "precursors": "patterns",
    "episodes": "patterns",
    "subgraphs": "patterns",
}

UNKNOWN_METHOD = Problem("There is no method called {name!r} here. Use {known}.")


def names(family: str) -> list[str]:
    return [name for name, its_family in FAMILIES.items() if its_family == family]


def find(name: str, family: str | None = None) -> "Method[Any, Any, Any]":
    if name not in (known := names(family) if family else FAMILIES):
        raise UNKNOWN_METHOD.error(name=name, known=", ".join(known))
    method: Method[Any, Any, Any] = import_module(f"{__package__}.{FAMILIES[name]}.{name}").METHOD
    return method

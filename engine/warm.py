"""Fill the compile cache by running each method: `python -m clusterdeck.engine.warm [DELAY]`."""

import contextlib
import os
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clusterdeck.engine.dataset import Dataset
    from clusterdeck.engine.running.jobs import Job

# umap-learn is slow to compile, and has a process of its own, which the Map page starts.
_ON_DEMAND = ("umap",)
# Long and wide tables have kernels of their own.
_SHAPES = (300, 2), (300, 120), (11_000, 2)
# Settings with kernels of their own, beside those that a choice offers.
_RARER: tuple[tuple[str, dict[str, object]], ...] = (
    ("tsne", {"dimensions": 3, "landmarks": 100}),
    ("kmeans", {"k": 4, "cannot_link": "1,2,3/4,5,6;1,4/7,8"}),
    ("itemsets", {"group_minsup": "1: 0.1", "having": "2"}),
    ("sequences", {"contains": "1"}),
)


def warm() -> None:
    import numpy as np
    import pandas as pd

    from clusterdeck.engine import registry
    from clusterdeck.engine.dataset import load
    from clusterdeck.engine.neighbors.nearest import nearest_rows
    from clusterdeck.engine.networks.drawing.ink import inked, visible_links
    from clusterdeck.engine.recipe import Recipe
    from clusterdeck.engine.results import NetworkResult, run
    from clusterdeck.engine.running.jobs import Job

    random, job = np.random.default_rng(0), Job()
    short, *others = (load(random.normal(size=shape), Recipe()) for shape in _SHAPES)
    lists = random.integers(9, size=(50, 5)).tolist()
    inputs = {kind: load(lists, Recipe(kind=kind)) for kind in ("baskets", "sequences")}
    methods = [registry.find(name) for name in registry.FAMILIES if name not in _ON_DEMAND]
    for method in methods:
        data = inputs.get(method.takes, short)
        dict(run(job, data, method.name, {}).scores)
        context = method.context(job, data.take(method.takes), {})
        for name in method.params:
            for choice in context.offered(name):
                run(job, data, method.name, {name: choice})
    _warm_follow_ups(job, short, inputs["baskets"], inputs["sequences"])
    for name, given in _RARER:
        run(job, inputs.get(registry.find(name).takes, short), name, given)
    run(job, short, "ranges", {})
    run(job, load(100 + random.normal(size=(60, 12)), Recipe(kind="series")), "pmfg", {})
    log = pd.DataFrame({"case": np.arange(60) // 6, "event": list("abc") * 20, "time": range(60)})
    run(job, load(log, Recipe()), "sequences", {"max_gap": 2})
    network = NetworkResult(job, short, registry.find("communities"), {})
    network.to_frame()
    across, down = network.coordinates.T.copy()
    inked(across, down, visible_links(job, network.outcome.links), 9, 9)
    # Large files have a reader of their own.
    load(b"x,y\n" + b"1.5,a\n" * 10**6, Recipe())
    run(job, load(random.normal(size=(50_000, 2)), Recipe()), "dbscan", {"epsilon": 0.05})
    # Very long lists of neighbours are sorted in another way.
    nearest_rows(job, random.normal(size=(2000, 2)), 1999, np.arange(2))
    for data in others:
        for name in registry.names("clusters"):
            run(job, data, name, {})
    with contextlib.suppress(OSError):
        _receipt().write_text(_version())


def _warm_follow_ups(job: "Job", table: "Dataset", baskets: "Dataset", cases: "Dataset") -> None:
    """What the pages do with a result."""
    import numpy as np

    from clusterdeck.engine import registry
    from clusterdeck.engine.analysis import Analysis
    from clusterdeck.engine.clusters.modes.surface import surface
    from clusterdeck.engine.contract.inputs import Sequences
    from clusterdeck.engine.explanation.naming import Naming
    from clusterdeck.engine.explanation.segments import Segments
    from clusterdeck.engine.patterns.journeys.tables import journey_frame
    from clusterdeck.engine.patterns.sifting import tallies
    from clusterdeck.engine.results import ClusterResult, MapResult, PatternResult
    from clusterdeck.engine.trust.verdict import verdict

    groups = ClusterResult(job, table, registry.find("kmeans"), {"k": 3})
    verdict(job, groups).describe()
    Segments(groups, Naming()).describe()
    for result in groups, ClusterResult(job, table, registry.find("hierarchical"), {}):
        Analysis(result).assign(table.frame + 0.1)
    MapResult(job, table, registry.find("eigenmaps"), {}).place(table.frame + 0.1)
    across, down = groups.input.values.T.copy()
    surface((across, down), (0.0, 1.0, 0.0, 1.0), np.eye(2), 1.0, True)
    rules = PatternResult(job, baskets, registry.find("rules"), {})
    rules.recommend()
    sifted = rules.check().sift(search="1")
    left, right = tallies.item_uses(sifted.listing, sifted.kept)
    tallies.pairs(sifted.listing, sifted.kept, tallies.most(left, 2), tallies.most(right, 2))
    sequences = cases.take("sequences")
    assert isinstance(sequences, Sequences)
    for name, given in (
        ("flows", {}),
        ("transitions", {}),
        ("funnel", {"pattern": [["1"], ["2"]]}),
    ):
        journey_frame(job, sequences, name, given)


def is_warm() -> bool:
    return _receipt().is_file() and _receipt().read_text() == _version()


def _receipt() -> Path:
    """Beside the compiled code, so that it goes when that does."""
    from clusterdeck.engine.neighbors.spanning_tree import find_root

    return Path(find_root.stats.cache_path, "warmed")  # type: ignore[attr-defined]


def _version() -> str:
    from clusterdeck.engine.running.cache import source_key

    return f"{source_key(Path(__file__).parent)} {version('numba')} {sys.version}"


if __name__ == "__main__":
    # Before the imports in `warm`, which would otherwise compete with the sliders.
    if hasattr(os, "nice"):
        os.nice(19)
    with contextlib.suppress(KeyboardInterrupt):
        time.sleep(sum(map(float, sys.argv[1:])))
        if not is_warm():
            warm()

"""The PMFG of 300 stocks against a planarity test for each pair, and the rolling portfolios."""

import time
from collections.abc import Iterator
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

import clusterdeck as cd
from benchmarks.timing import SHARED_DATA, Row, timed
from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.networks.markets.filters import filtered
from clusterdeck.engine.running.jobs import Job

_STOCKS, _PEER_SECONDS = 300, 20


def measure() -> Iterator[Row]:
    prices = pd.read_csv(SHARED_DATA / "series" / "sp500_2003_2008_prices.csv.gz", index_col=0)
    prices = prices.iloc[:, :_STOCKS]
    cd.load(prices.iloc[:100, :30]).run("pmfg").table("portfolios")
    found = np.corrcoef(np.diff(np.log(prices.to_numpy().T)))
    seconds, edges = timed(lambda: filtered(Job(), found, "pmfg"), 3)
    own = list(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True))
    peer_seconds, plain = timed(lambda: plain_pmfg(found, _PEER_SECONDS))
    peer = "networkx" + f", stopped after {_PEER_SECONDS} s" * (len(plain) < len(own))
    same = sum(one == other for one, other in zip(own, plain, strict=False))
    quality = f"{same} of the {len(plain)} edges that it reached are the same, of {len(own)}"
    yield Row(f"PMFG, {_STOCKS} stocks", seconds, peer, peer_seconds, "≥ 20×", quality)

    seconds, result = timed(lambda: cd.load(prices).run("pmfg"))
    yield Row("from prices to ranks", seconds, quality=f"{len(result.table('splits'))} splits")
    seconds, table = timed(lambda: result.table("portfolios"))
    yield Row("rolling portfolios", seconds, quality=f"{table['periods'][0]} windows")
    random = np.random.default_rng(0)
    for name, size in ("pmfg", 1000), ("tmfg", 4000):
        moves = random.normal(size=(size, 500)) + random.random((size, 1)) * random.normal(size=500)
        seconds, edges = timed(partial(filtered, Job(), np.corrcoef(moves), name))
        yield Row(
            f"{name.upper()}, {size:,} series", seconds, quality=f"{len(edges.weights)} edges"
        )


def plain_pmfg(found: Matrix, most_seconds: float) -> list[tuple[int, int]]:
    """The edges in the order that they are taken, as far as the time allows."""
    graph, taken, deadline = nx.Graph(), [], time.perf_counter() + most_seconds
    pairs = np.column_stack(np.triu_indices(len(found), 1))
    for one, other in pairs[np.argsort(-found[tuple(pairs.T)], kind="stable")].tolist():
        if len(taken) == 3 * (len(found) - 2) or time.perf_counter() > deadline:
            break
        graph.add_edge(one, other)
        if nx.is_planar(graph):
            taken.append((one, other))
        else:
            graph.remove_edge(one, other)
    return taken

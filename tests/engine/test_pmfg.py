"""Filtered graphs of correlations, splits, the hybrid centrality and portfolios."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import rustworkx as rx
from scipy import stats

import clusterdeck as cd
from clusterdeck.engine.kinds import compared
from clusterdeck.engine.networks import pmfg
from clusterdeck.engine.networks.markets.correlations import correlations, window_weights
from clusterdeck.engine.networks.markets.filters import filtered
from clusterdeck.engine.networks.markets.splits import splits_in
from clusterdeck.engine.running.jobs import Job

PLAN = {"portfolio_size": 4, "window": 100, "hold": 40}


def prices(days=300, count=24, seed=0):
    """Shares of four sectors. The higher its number, the less a share follows the market."""
    random = np.random.default_rng(seed)
    market, sectors, own = (random.normal(size=(days, n)) for n in (1, 4, count))
    moves = market * np.linspace(1.5, 0, count) + 0.7 * sectors[:, np.arange(count) % 4] + own
    names = [f"share {number}" for number in range(count)]
    return pd.DataFrame(50 * np.exp(0.008 * moves.cumsum(axis=0)), columns=names)


def run(source, **params):
    return cd.load(source).run("pmfg", **params)


def weights_of(result):
    return {frozenset((a, b)): r for a, b, r in result.edges.itertuples(index=False)}


def matrix(size, seed):
    """Even seeds have many ties, and few observations give long chains."""
    values = np.random.default_rng(seed).normal(size=(size, (3, 6, 60)[seed % 3]))
    found = np.corrcoef(values).round(9 if seed % 2 else 1)
    return np.maximum(found, found.T)


def ranked(found):
    return sorted(combinations(range(len(found)), 2), key=lambda pair: -found[pair])


def pairs(found, name):
    edges = filtered(Job(), found, name)
    return set(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True))


@pytest.mark.parametrize(("seed", "size"), list(enumerate([3, 4, 5, 6, 9, 14, 20, 24])))
def test_the_pmfg_equals_networkx_and_contains_the_tree(seed, size):
    found, plain, tree = matrix(size, seed), nx.empty_graph(size), nx.empty_graph(size)
    for pair in ranked(found):
        plain.add_edge(*pair)
        if not nx.is_planar(plain):
            plain.remove_edge(*pair)
        if not nx.has_path(tree, *pair):
            tree.add_edge(*pair)
    assert pairs(found, "pmfg") == set(plain.edges)
    assert len(plain.edges) == 3 * (size - 2)
    assert pairs(found, "mst") == set(tree.edges) <= pairs(found, "pmfg")


def test_the_shortcuts_never_change_the_pmfg():
    for seed in range(48):
        found, plain = matrix(15 + seed, seed), rx.PyGraph()
        plain.add_nodes_from(range(len(found)))
        for pair in ranked(found):
            plain.add_edge(*pair, None)
            if not rx.is_planar(plain):
                plain.remove_edge(*pair)
        assert pairs(found, "pmfg") == set(plain.edge_list())


def test_the_tmfg_takes_the_best_node_and_triangle_each_time():
    found = matrix(25, 5)
    start = np.argsort(-(found * (found > found.mean())).sum(axis=1))[:4]
    graph, faces = nx.complete_graph(start), set(combinations(start, 3))
    while free := set(range(25)) - set(graph):
        _, node, face = max((found[n, list(f)].sum(), n, f) for n in free for f in faces)
        graph.add_edges_from((node, corner) for corner in face)
        faces ^= {face, *((*side, node) for side in combinations(face, 2))}
    assert pairs(found, "tmfg") == {tuple(sorted(edge)) for edge in graph.edges}
    assert nx.is_planar(graph)
    assert len(graph.edges) == 3 * 23


def test_correlations_use_common_times_and_weights():
    random = np.random.default_rng(0)
    values = random.normal(size=(6, 90)) + random.normal(size=90)
    weights = window_weights(90)
    covariance = np.cov(values, aweights=weights)
    deviations = np.sqrt(np.diag(covariance))
    assert np.allclose(correlations(values, weights), covariance / np.outer(deviations, deviations))
    values[0, :50] = values[1, 55:] = values[2, ::7] = np.nan
    expected = pd.DataFrame(values.T).corr(min_periods=20)
    assert np.isnan(expected.loc[0, 1])
    assert np.allclose(correlations(values, np.ones(90)), expected, equal_nan=True)


def test_every_layout_gives_the_same_graph():
    wide = prices()
    returns = np.log(wide).diff()
    dated = wide.set_axis(pd.bdate_range("2020-01-01", periods=len(wide), name="date"))
    long = dated.melt(var_name="ticker", value_name="close", ignore_index=False).reset_index()
    expected = weights_of(run(wide))
    assert expected == pytest.approx({pair: returns.corr().loc[tuple(pair)] for pair in expected})
    undated, shuffled = long.drop(columns="date"), long.sample(frac=1, random_state=0)
    for source in dated, dated[::-1], shuffled, undated, wide.pct_change(), returns.corr():
        assert weights_of(run(source)) == pytest.approx(expected)
    assert weights_of(cd.load(long, view="returns").run("pmfg")) == pytest.approx(expected)
    assert len(run(wide.to_numpy()).to_frame()) == 24


def test_series_that_cannot_be_correlated_are_left_out_or_refused(monkeypatch):
    result = run(prices().assign(pegged=1.0))
    assert len(result.names) == 24
    assert any("pegged" in notice for notice in result.notices)
    for source in prices(count=1), prices(days=2, count=4), np.ones((30, 2)):
        with pytest.raises(cd.InputError) as caught:
            run(source)
        assert caught.value.problem is compared.TOO_FEW_SERIES
    with pytest.raises(cd.InputError) as caught:
        run(pd.DataFrame({"source": list("abc"), "target": list("bca")}))
    assert caught.value.problem is pmfg.NO_SERIES
    monkeypatch.setattr(pmfg, "MOST_PLANAR", 10)
    assert run(prices()).params["filter"] == "tmfg"
    with pytest.raises(cd.InputError, match="Use tmfg"):
        run(prices(), filter="pmfg")


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_levels_are_differenced_in_any_unit(unit):
    levels = np.log(prices() / 50) * unit
    result = run(levels)
    assert result.params["values_are"] == "levels"
    assert weights_of(result) == pytest.approx(weights_of(run(prices())))
    assert result.table("portfolios").empty


@pytest.mark.parametrize(("wild_days", "count"), [(30, 1), (31, 0)])
def test_a_jump_is_judged_by_the_sixty_days_before_it(wild_days, count):
    """With over half of them wild, halving is no longer sudden."""
    returns = np.full((1, 500), 0.001)
    returns[0, 340 : 340 + wild_days], returns[0, 400] = 0.15, -np.log(2)
    which, when, factors = splits_in(returns)
    assert [*zip(which, when, factors, strict=True)] == [(0, 400, 2)] * count


def test_planted_splits_change_neither_graph_nor_portfolios_and_crashes_stay():
    clean = prices()
    clean.iloc[150:, 7] *= 0.4
    clean.iloc[200:] *= 0.66
    split = clean.copy()
    planted = [(0, 3, 2), (0, 170, 2), (1, 170, 3), (2, 120, 1.5), (5, 250, 0.1), (9, 200, 20)]
    for share, day, factor in planted:
        split.iloc[day:, share] /= factor
    expected, found = run(clean, **PLAN), run(split, **PLAN)
    assert expected.table("splits").empty
    listed = found.table("splits").iloc[:, :3].to_numpy().tolist()
    assert listed == [[f"share {share}", day + 1, factor] for share, day, factor in planted]
    assert any("6 likely splits in 5 series" in notice for notice in found.notices)
    assert weights_of(found) == pytest.approx(weights_of(expected))
    pd.testing.assert_frame_equal(found.table("windows"), expected.table("windows"))
    assert found.table("windows").query("portfolio == 'market'")["return"].min() < -0.25
    assert set(weights_of(run(split, jumps="keep"))) != set(weights_of(run(clean, jumps="keep")))


def test_the_hybrid_centrality_is_the_mean_of_ten_networkx_ranks():
    result, graph = run(prices()), nx.Graph()
    for a, b, r in result.edges.itertuples(index=False):
        graph.add_edge(a, b, strength=1 + r, length=(2 * (1 - r)) ** 0.5)
    x, y = [], []
    for strength, length in ("strength", "length"), (None, None):
        x += [dict(graph.degree(weight=strength)), nx.betweenness_centrality(graph, weight=length)]
        y += [
            -pd.Series(nx.eccentricity(graph, weight=length)),
            nx.closeness_centrality(graph, distance=length),
            nx.eigenvector_centrality_numpy(graph, weight=strength),
        ]
    frame = result.to_frame().set_index("node")
    for name, values in ("hybrid_x", x), ("hybrid_y", y):
        total = sum(pd.Series(each).round(9).rank(ascending=False) for each in values)
        assert np.allclose(frame[name], (total[frame.index] - len(values)) / (len(values) * 23))
    assert frame.sort_values("hybrid_rank")["hybrid"].is_monotonic_decreasing
    assert frame["hybrid"][:6].mean() > frame["hybrid"][-6:].mean() + 0.3


def test_later_prices_never_change_an_earlier_choice():
    before = prices()
    before.iloc[180:, 3] /= 2
    after = before.copy()
    after.iloc[181:] = prices(seed=1).iloc[181:, ::-1].to_numpy()
    after.iloc[181:, :5] = np.nan
    one, other = (run(each, **PLAN).table("windows") for each in (before, after))
    chosen, sold = one["bought"] <= 181, one["sold"] <= 181
    assert one["bought"][chosen].max() == 181
    assert one["members"][chosen].equals(other["members"][chosen])
    assert not one["members"].equals(other["members"])
    pd.testing.assert_frame_equal(one[sold], other[sold])


def test_portfolios_earn_what_their_members_did_afterwards():
    wide = prices()
    result = run(wide, **PLAN)
    windows = result.table("windows")
    assert windows["bought"].unique().tolist() == [101, 141, 181, 221]
    for row in windows.query("portfolio != 'random'").to_dict("records"):
        members = row["members"].split("; ") if row["members"] else wide.columns
        held = wide.loc[row["bought"] - 1 : row["sold"] - 1, members]
        worth = (held / held.iloc[0]).mean(axis=1)
        assert row["return"] == pytest.approx(worth.iloc[-1] - 1)
        assert row["risk"] == pytest.approx(worth.pct_change().std())
    risks = windows.pivot(index="bought", columns="portfolio", values="risk")
    interval = stats.ttest_rel(risks["peripheral"], risks["central"]).confidence_interval()
    row = result.table("portfolios").set_index("portfolio").loc["peripheral - central"]
    assert (row["risk_low"], row["risk_high"]) == pytest.approx(interval)
    assert row["risk_high"] < 0


def test_real_files_give_a_node_per_series_and_links_within_sectors(shared):
    folder = shared / "series"
    assert len(run(folder / "electricity_demand.csv").names) == 3
    assert len(run(folder / "exchange_rates_monthly.csv").edges) == 3 * 32
    sectors = pd.read_csv(folder / "sp500_2003_2008_sectors.csv", index_col="ticker")["sector"]
    data, shares = cd.load(folder / "sp500_2003_2008_prices.csv.gz"), {}
    for jumps in "treat", "keep":
        edges = data.run("pmfg", jumps=jumps).edges
        shares[jumps] = (edges["source"].map(sectors) == edges["target"].map(sectors)).mean()
    assert shares["treat"] > shares["keep"] > 0.5

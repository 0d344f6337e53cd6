"""What all pattern methods promise: the limit, the slider, defaults, progress and cancelling."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.patterns.mining import search, support
from clusterdeck.engine.patterns.mining.support import least_count, round_support
from clusterdeck.engine.registry import find
from clusterdeck.engine.running.jobs import CancelledError, Job
from tests import builders

every_method = pytest.mark.parametrize("name", ["itemsets", "rules", "sequences"])


def data_for(name, lists):
    if name == "sequences":
        return builders.sequences([[[item] for item in row] for row in lists])
    return builders.baskets(lists)


def random_lists(seed, rows=300, items=30, size=9):
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(1, items + 1)
    return rng.choice(items, (rows, size), p=weights / weights.sum()).tolist()


def listed(patterns):
    columns = patterns.spell(np.arange(len(patterns))).values()
    return list(zip(*columns, patterns.measures["count"].tolist(), strict=True))


def run(name, data, job=None, **given):
    confidence = {"minconf": 0.2} if name == "rules" else {}
    return find(name).run(job or Job(), data, **confidence, **given)


def mines(name, data, job, **given):
    reports = []
    run(name, data, Job(job.cache, reports.append), **given)
    return [report.text for report in reports if report.text.startswith("Mining")]


@every_method
@settings(max_examples=25)
@given(st.integers(0, 99), st.sampled_from([1, 3, 40]), st.integers(1, 3000))
def test_the_limit_keeps_the_head_of_the_full_list(name, seed, rows, limit):
    data = data_for(name, random_lists(seed, rows, size=14 if rows < 40 else 8))
    whole, cut = run(name, data, minsup=1e-6), run(name, data, minsup=1e-6, limit=limit)
    assert listed(cut) == listed(whole)[:limit]
    assert cut.complete == (len(whole) <= limit)


@every_method
def test_the_notice_names_the_lowest_complete_support(name):
    data = data_for(name, random_lists(0))
    cut = run(name, data, minsup=1e-6, limit=500)
    minsup = float(re.search(r"from support (\S+) up", cut.notices[0])[1])
    assert run(name, data, minsup=minsup, limit=500).complete
    assert not run(name, data, minsup=minsup - 1 / len(data), limit=500).complete


@pytest.mark.parametrize("name", ["itemsets", "sequences"])
def test_when_all_counts_tie_the_shortest_patterns_are_kept(name):
    found = run(name, data_for(name, [range(200)] * 3), minsup=0.5, limit=30_000)
    assert np.bincount(found.measures["length"]).tolist() == [0, 200, 19_900, 9_900]
    assert not found.complete
    assert "complete at no support" in found.notices[0]


def test_rules_of_identical_baskets_are_bounded():
    found = run(
        "rules", builders.baskets([range(200)] * 3), minsup=1, max_consequent=9, limit=50_000
    )
    assert np.bincount(found.measures["length"]).tolist() == [0, 0, 39_800, 10_200]
    assert not found.complete


@pytest.mark.parametrize("max_gap", [None, 1, 3])
def test_one_very_long_sequence_is_bounded(max_gap):
    data = data_for("sequences", random_lists(0, rows=1, size=20_000))
    found = run("sequences", data, minsup=1, max_gap=max_gap, limit=20_000)
    assert (len(found), found.complete) == (20_000, False)


@every_method
def test_results_depend_on_neither_path_nor_row_order_nor_cores(name, monkeypatch):
    lists = random_lists(1)
    data, job = data_for(name, lists), Job()
    path = [(0.1, 99), (0.01, 10**6), (0.05, 10**6), (0.001, 700), (0.001, 10**6), (0.004, 300)]
    walked = [run(name, data, job, minsup=minsup, limit=limit) for minsup, limit in path]
    monkeypatch.setattr(search, "CORES", 1)
    for (minsup, limit), found in zip(path, walked, strict=True):
        fresh = run(name, data_for(name, lists[::-1]), minsup=minsup, limit=limit)
        assert (listed(found), found.notices) == (listed(fresh), fresh.notices)


@every_method
def test_slider_steps_mine_nothing_and_a_lower_value_does(name):
    data, job = data_for(name, random_lists(2, rows=2000, items=60, size=14)), Job()
    stops = find(name).context(job, data, {}).stops("minsup")
    assert not any(mines(name, data, job, minsup=stop) for stop in stops[::9])
    assert len(run(name, data, job, minsup=stops[0])) > 10_000
    assert mines(name, data, job, minsup=stops[0] / 2)


@every_method
def test_a_given_minsup_is_the_only_one_mined(name):
    reports = mines(name, data_for(name, random_lists(3)), Job(), minsup=0.2)
    assert {report.split(":")[0] for report in reports} == {"Mining at support 0.2"}


@every_method
@pytest.mark.parametrize(
    "shape", [(500, 12, 30), (3000, 3000, 6), (2000, 60, 10), (4, 5, 3), (1, 9, 4)], ids=str
)
def test_defaults_open_on_a_readable_result(name, shape):
    method, lists = find(name), random_lists(4, *shape)
    context = method.context(Job(), data_for(name, lists), {})
    found = method.solve(context.job, context.data, method.resolve(context))
    assert found.complete
    assert 0 < len(found) <= 4000
    assert found.measures["length"].max() > 1
    for slider in {"minsup", "minconf"} & set(method.params):
        stops = context.stops(slider)
        assert stops[0] <= context[slider] <= stops[-1]
        assert stops[0] < stops[-1] <= 1
    backwards = method.context(Job(), data_for(name, lists[::-1]), {})
    assert method.resolve(backwards) == method.resolve(context)


@pytest.mark.parametrize("name", ["itemsets", "sequences"])
def test_costly_data_opens_on_fewer_patterns_without_mining_again(name, monkeypatch):
    data, job = data_for(name, random_lists(5, 2000, 12, 30)), Job()
    usual = run(name, data)
    monkeypatch.setattr(support, "OPENING_STEPS", 4e5)
    minsup = find(name).context(job, data, {})["minsup"]
    assert not mines(name, data, job, minsup=minsup)
    assert 0 < len(run(name, data, minsup=minsup)) < len(usual)


@every_method
@pytest.mark.parametrize("lists", [[], [[]], [[], []]], ids=str)
def test_data_without_items_gives_an_empty_result_with_a_hint(name, lists):
    data = data_for(name, lists)
    found = find(name).run(Job(), data)
    assert listed(found) == []
    assert "no items" in found.notices[0]
    assert find(name).context(Job(), data, {}).stops("minsup")


@every_method
def test_mining_can_be_cancelled_and_asked_for_again(name):
    data, reports = data_for(name, [range(40)] * 2), []
    job = Job(on_progress=reports.append, is_cancelled=lambda: bool(reports))
    with pytest.raises(CancelledError):
        run(name, data, job, minsup=1, limit=1000)
    assert len(run(name, data, Job(job.cache), minsup=1, limit=1000)) == 1000


@given(st.integers(1, 10**8), st.data())
def test_a_rounded_support_asks_for_the_count_it_stands_for(rows, data):
    count = data.draw(st.integers(1, rows))
    assert least_count(count / rows, rows) == count
    assert least_count(round_support(count, count, rows), rows) == count

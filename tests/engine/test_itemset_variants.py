"""Every variant of itemsets and rules, alone and combined, against the definitions."""

import pickle
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.patterns.itemsets import METHOD as ITEMSETS
from clusterdeck.engine.patterns.mining import support
from clusterdeck.engine.patterns.mining.search import Search
from clusterdeck.engine.patterns.rules import METHOD as RULES
from clusterdeck.engine.patterns.sets import counting, reach, rule_lists, rule_miner
from clusterdeck.engine.running.jobs import Job
from tests import builders

ITEMS = "abcdefg"
EVERY_SET = [frozenset(one) for size in range(8) for one in combinations(ITEMS, size)]
SEEDS = st.integers(0, 2**32)


def draw(seed, lists):
    """Baskets, and settings of which each is left alone about every other time."""
    rng = random.Random(seed)
    shares = {item: rng.choice([0.15, 0.5, 0.8, 1]) for item in ITEMS}
    rows = rng.choice([3, 9, 20, 150])
    baskets = [{item for item in ITEMS if rng.random() < shares[item]} for _ in range(rows)]
    baskets += [{item} for item in set(ITEMS).difference(*baskets)]
    asked = {"keep": rng.choice(["all", "closed", "maximal"])}
    for name in lists:
        if rng.random() < 1.3 / len(lists):
            sizes = rng.choices([1, 1, 2, 3], k=rng.randint(1, 3))
            asked[name] = [rng.sample(ITEMS, size) for size in sizes]
    if rng.random() < 0.3:
        groups = (tuple(rng.sample(ITEMS, 2)) for _ in range(2))
        asked["group_minsup"] = {one: rng.randint(1, rows) / len(baskets) for one in groups}
    if rng.random() < 0.4:
        asked |= {"min_length": rng.randint(1, 3), "max_length": rng.randint(2, 5)}
    return rng, baskets, asked


def holds(items, asked, name):
    return any(items >= set(entry) for entry in asked.get(name, ()))


def defined_itemsets(baskets, asked):
    count = {one: sum(one <= basket for basket in baskets) for one in EVERY_SET}
    permitted = {one for one in EVERY_SET[1:] if not holds(one, asked, "blocked")}
    groups, found = asked.get("group_minsup", {}), set()
    for one in permitted:
        own = [[groups[group] for group in groups if item in group] for item in one]
        least = round(len(baskets) * min(min(shares or [asked["minsup"]]) for shares in own))
        best = max(
            (count[one | {item}] for item in ITEMS if one | {item} in permitted - {one}), default=0
        )
        kept = {"all": True, "closed": best < count[one], "maximal": best < least}[asked["keep"]]
        allowed = one in map(set, asked.get("allowed", ()))
        fits = asked.get("min_length", 1) <= len(one) <= asked.get("max_length", 9)
        if fits and (allowed or (kept and count[one] >= least)):
            found.add(one)
    return found, count


def defined_rules(baskets, asked):
    itemsets, count = defined_itemsets(baskets, asked)
    confidence = {
        (one - right, right): Fraction(count[one], count[one - right])
        for one in itemsets
        for right in EVERY_SET[1:]
        if right <= one and count[one] and len(right) <= asked["max_consequent"]
        if right != one or asked.get("min_length") == 1
        if count[one] >= asked["minconf"] * count[one - right]
        if "left" not in asked or holds(one - right, asked, "left")
        if "right" not in asked or holds(right, asked, "right")
        if not holds(one - right, asked, "not_left") and not holds(right, asked, "not_right")
    }
    needless = {
        (left, right)
        for (left, right), its in confidence.items()
        if asked["redundant"] == "drop"
        and any(one < left and confidence.get((one, right), -1) >= its for one in EVERY_SET)
    }
    rules = confidence.keys() - needless
    return {(a, b): (count[a | b], count[a], count[b]) for a, b in rules}, len(needless)


def listed(patterns):
    sides = patterns.spell(np.arange(len(patterns))).values()
    table = patterns.contingency
    counts = [table.both, table.left, table.right] if table else [patterns.measures["count"]]
    keys = zip(*(map(frozenset, side) for side in sides), strict=True)
    return list(zip(keys, zip(*(column.tolist() for column in counts), strict=True), strict=True))


def check(method, rng, baskets, asked, defined):
    """Walk a slider, then cut the list, all in one cache."""
    data, job = builders.baskets(baskets), Job()
    stops = [rng.randint(1, max(len(baskets) * 2 // 3, 1)) / len(baskets) for _ in range(3)]
    for minsup in stops:
        asked = asked | {"minsup": minsup}
        found = method.run(job, data, **asked)
        expected, needless = defined(baskets, asked)
        whole = listed(found)
        assert (dict(whole), len(whole), found.redundant) == (expected, len(expected), needless)
        assert found.complete
        order = list(zip(-found.measures["count"], found.measures["length"], strict=True))
        assert order == sorted(order)
    assert listed(pickle.loads(pickle.dumps(method.run(Job(), data, **asked)))) == whole

    wanted, allowed = rng.randint(1, len(whole) + 1), list(map(set, asked.get("allowed", ())))
    head = [row for at, row in enumerate(whole) if at < wanted or set().union(*row[0]) in allowed]
    top = method.run(rng.choice([job, Job()]), data, **asked, top=wanted)
    assert (listed(top), top.complete) == (head, True)
    cut = method.run(rng.choice([job, Job()]), data, **asked, limit=wanted)
    assert (listed(cut), cut.complete) == (head, head == whole)
    if cut.complete_from:
        assert all(
            counts[0] / len(baskets) < cut.complete_from for _, counts in set(whole) - set(head)
        )


@settings(max_examples=250)
@given(SEEDS)
def test_itemsets_equal_their_definition(seed):
    def defined(baskets, asked):
        found, count = defined_itemsets(baskets, asked)
        having = (one for one in found if "having" not in asked or holds(one, asked, "having"))
        return {(one,): (count[one],) for one in having}, 0

    check(ITEMSETS, *draw(seed, ["having", "blocked", "allowed"]), defined)


@settings(max_examples=200)
@given(SEEDS)
def test_rules_equal_their_definition(seed):
    rng, baskets, asked = draw(
        seed, ["left", "right", "not_left", "not_right", "blocked", "allowed"]
    )
    asked["minconf"], asked["max_consequent"] = rng.choice([0, 0.5, 0.75, 1]), rng.randint(1, 3)
    asked["redundant"] = rng.choice(["keep", "drop"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rule_miner, "_BLOCK", rng.choice([7, 1000]))
        patch.setattr(counting, "_SPARSEST", rng.choice([2, 512]))
        check(RULES, rng, baskets, asked, defined_rules)


@pytest.mark.parametrize("method", [ITEMSETS, RULES])
@pytest.mark.parametrize("keep", ["closed", "maximal"])
def test_a_search_that_takes_too_long_is_exact_from_the_support_it_names(method, keep, monkeypatch):
    held = np.random.default_rng(0).random((40, 25)) < 0.45
    data, job = builders.baskets([*map(np.flatnonzero, held)]), Job()
    asked = {"keep": keep} | ({"minconf": 0.7} if method is RULES else {})
    exact = {
        least: listed(method.run(Job(), data, minsup=least / 40, **asked)) for least in range(1, 20)
    }
    monkeypatch.setattr(reach, "_STEPS", 40_000)
    monkeypatch.setattr(reach, "_STEPS_AN_ENTRY", 0)
    for least in 12, 2, 9, 1, 4, 6, 5, 3:
        found = method.run(job, data, minsup=least / 40, **asked)
        assert listed(found) == listed(method.run(Job(), data, minsup=least / 40, **asked))
        assert listed(found) == exact[support.least_count(found.complete_from or least / 40, 40)]
        assert found.complete == (found.complete_from is None)
        assert found.complete or str(found.complete_from) in found.notices[0]
        assert least not in (1, 12) or found.complete == (least == 12)


@pytest.mark.parametrize("keep", ["closed", "maximal"])
def test_closed_sets_are_exact_where_all_would_pass_any_limit(keep):
    found = ITEMSETS.run(Job(), builders.baskets([range(300), range(200)]), minsup=0.5, keep=keep)
    assert found.complete
    assert found.measures["length"].tolist() == ([200, 300] if keep == "closed" else [300])


def test_a_rare_right_side_is_searched_in_its_own_baskets_alone():
    data = builders.baskets([range(60)] * 50 + [[0, 1, "fraud"]] * 2)
    found = RULES.run(Job(), data, minsup=0.01, minconf=0, right="fraud")
    assert (found.complete, found.contingency.left.tolist()) == (True, [52, 52, 52])


def test_blocked_pairs_prune_the_search():
    pairs = [pair for pair in combinations(range(60), 2) if pair != (0, 1)]
    found = ITEMSETS.run(Job(), builders.baskets([range(60)]), minsup=1, blocked=pairs)
    assert (found.complete, len(found)) == (True, 61)


def test_splits_that_give_no_rule_are_bounded_too(monkeypatch):
    monkeypatch.setattr(rule_lists, "_TRIES", 0.01)
    data = builders.baskets([range(30)] * 2)
    wide = {"keep": "closed", "max_length": 30, "max_consequent": 30}
    found = RULES.run(Job(), data, minsup=1, minconf=1, not_left="*", **wide)
    assert (len(found), found.complete) == (0, False)


@pytest.mark.parametrize("method", [ITEMSETS, RULES])
@pytest.mark.parametrize(
    "asked",
    [{"keep": "closed"}, {"keep": "maximal"}, {"group_minsup": "1: 0.02", "allowed": "2 & 3"}],
)
def test_steps_above_the_floor_mine_nothing(method, asked, monkeypatch):
    held = np.random.default_rng(0).random((200, 12)) < 0.5
    data, job = builders.baskets([*map(np.flatnonzero, held)]), Job()
    stops = method.context(job, data, asked).stops("minsup")
    method.run(job, data, **asked)
    monkeypatch.setattr(Search, "run", None)
    assert len({len(method.run(job, data, minsup=stop, **asked)) for stop in stops[::10]}) > 4


def test_long_closed_sets_give_their_rules_by_default():
    assert len(RULES.run(Job(), builders.baskets([range(14)] * 2), keep="closed")) == 14

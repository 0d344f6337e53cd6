"""Every variant of itemsets and rules, alone and combined, against the definitions."""

import pickle
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.jobs import Job
from clusterdeck.engine.patterns.itemsets import METHOD as ITEMSETS
from clusterdeck.engine.patterns.rules import METHOD as RULES
from clusterdeck.engine.patterns.sets import counting, rule_miner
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

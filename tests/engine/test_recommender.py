from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

import clusterdeck as cd
from clusterdeck.engine.contract.outcomes import Coded
from clusterdeck.engine.patterns.sifting import parting
from clusterdeck.engine.patterns.using import hits, segments
from clusterdeck.engine.patterns.using.ranking import Ranked, additions
from clusterdeck.engine.results import recommender, uses
from clusterdeck.engine.running.jobs import Job

ITEMS = st.sets(st.sampled_from("abcdef"))


def shop(count=900, seed=0, linked=True):
    """Each item of the first six brings its capital along, if `linked`."""
    random = np.random.default_rng(seed)
    held = random.random((count, 12)) < np.linspace(0.3, 0.1, 12)
    if linked:
        held[:, 6:] = held[:, :6] & (random.random((count, 6)) < 0.9)
    return [list(np.array(list("abcdefABCDEF"))[row]) for row in held]


@pytest.fixture(scope="module")
def till():
    """Tea brings milk in the north and lemon in the larger south. Customer 0 has no region."""
    random, lines = np.random.default_rng(0), []
    for order in range(600):
        customer = order % 60
        region = None if not customer else "North" if customer < 20 else "South"
        items = {"bag", *random.choice(["tea", "jam", "salt", "eggs"], 2)}
        items |= {"milk" if region == "North" else "lemon"} if "tea" in items else set()
        day = pd.Timestamp("2024-01-01") + pd.Timedelta(days=order)
        lines += [(f"T{order}", item, customer, region, day) for item in items]
    return pd.DataFrame(lines, columns=["invoice", "product", "customer", "region", "date"])


def best_by_brute_force(baskets, basket, least, minconf):
    def count(*items):
        return sum(set(items) <= set(each) for each in baskets)

    best = {}
    for item in set().union(*baskets) - set(basket):
        for size in range(1, len(basket) + 1):
            for left in combinations(basket, size):
                if (both := count(*left, item)) >= least:
                    confidence = Fraction(both, count(*left))
                    if confidence >= minconf and confidence > Fraction(count(item), len(baskets)):
                        best[item] = max(best.get(item, (0, 0)), (confidence, both))
    return best


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(ITEMS, max_size=20), ITEMS, st.sampled_from(["keep", "drop"]), st.integers(1, 2))
def test_additions_match_brute_force(baskets, basket, redundant, widest):
    baskets = [*baskets, set("abc"), set("def")]
    given = {"minsup": 2 / len(baskets), "minconf": 0.25, "max_consequent": widest}
    found = cd.load(baskets, kind="baskets").run("rules", redundant=redundant, **given)
    added, best = found.recommend(basket, 6), best_by_brute_force(baskets, basket, 2, 0.25)
    assert sorted(added["item"]) == sorted(set("abcdef") - basket)
    ruled, rest = added[: len(best)], added[len(best) :]
    assert set(ruled["source"]) <= {"rules"}
    assert set(rest["source"]) <= {"most popular"}
    confidences = sorted((float(each) for each, _ in best.values()), reverse=True)
    assert list(ruled["confidence"]) == pytest.approx(confidences)
    for row in ruled.itertuples():
        assert set(row.antecedent) <= basket
        assert row.item in row.consequent
        assert widest > 1 or (row.confidence, row.count) == pytest.approx(best[row.item])
    counts = [sum(item in each for each in baskets) for item in rest["item"]]
    assert list(rest["count"]) == counts == sorted(counts, reverse=True)


def test_many_baskets_at_once_get_what_a_plain_loop_gives():
    random = np.random.default_rng(0)

    def sets(count, most):
        return [random.permutation(15)[: random.integers(most)].tolist() for _ in range(count)]

    lists, baskets = [list(zip(sets(9, 4), sets(9, 3), strict=True)) for _ in "ab"], sets(200, 9)
    ranked = [Ranked(*map(Coded.of, zip(*rules, strict=True)), np.arange(9)) for rules in lists]
    found = additions(Job(), ranked, Coded.of(baskets), np.arange(15, dtype=np.int32), 4)
    for at, basket in enumerate(baskets):
        reasons = {}
        for number, rules in enumerate(lists):
            for row, (left, right) in enumerate(rules):
                for item in right * (set(left) <= set(basket)):
                    if item not in basket:
                        reasons.setdefault(item, (item, number, row))
        given = list(zip(found.items[at], found.lists[at], found.rows[at], strict=True))
        assert given == [*reasons.values(), *[(-1, -1, -1)] * 4][:4]


def test_the_hit_rate_is_that_of_rules_mined_without_the_held_out_baskets():
    baskets, given = shop(150), {"minsup": 0.03, "minconf": 0.2}
    found = cd.load(baskets, kind="baskets").recommender(**given)
    trial, parts = found.hit_rate(2, seed=3), parting.at_random(Job(), found.result.input, 0.3, 3)
    names, held = np.array(parts.rest.names), Coded(parts.rest.starts, parts.rest.items)
    shown, hidden = hits.hide_one(held.take(np.flatnonzero(held.lengths > 1)), 3)
    mined = [baskets[row] for row in parts.mined.traits.rows]
    alone = cd.load(mined, kind="baskets").recommender(**given)
    popular = sorted(names, key=lambda item: -sum(item in each for each in mined))
    ours, theirs = [], []
    for codes, item in zip(np.split(shown.items, shown.starts[1:-1]), names[hidden], strict=True):
        ours.append(item in set(alone.recommend(names[codes], 2)["item"]))
        theirs.append(item in [each for each in popular if each not in names[codes]][:2])
    assert (trial.baskets, trial.rate) == (len(ours), np.mean(ours))
    assert trial.baseline_rate == np.mean(theirs)
    wilson = binomtest(sum(ours), len(ours)).proportion_ci(method="wilson")
    assert (trial.rates["rules"].low, trial.rates["rules"].high) == pytest.approx(tuple(wilson))


def test_linked_items_beat_popularity_and_unrelated_ones_do_not():
    assert cd.load(shop(), kind="baskets").recommender().hit_rate(1).verdict == "better"
    noise = [cd.load(shop(seed=seed, linked=False), kind="baskets") for seed in range(5)]
    trials = [data.recommender(minsup=0.003).hit_rate(2) for data in noise]
    assert "better" not in {trial.verdict for trial in trials}
    assert "The rules beat" not in trials[0].text


def test_the_interval_covers_the_truth_when_a_buyers_baskets_are_alike():
    random, buyers = np.random.default_rng(0), np.repeat(np.arange(60), 8)
    draws = (random.random((400, 2, 60)) < 0.3)[:, :, buyers]
    wrong = [
        np.mean([hits.gain_of(*pair, groups).verdict != "unclear" for pair in draws])
        for groups in (buyers, np.arange(480))
    ]
    assert wrong[0] < 0.08 < 0.3 < wrong[1]


def test_a_customer_gets_the_rules_of_their_segment(till):
    found = cd.load(till).recommender("Region")
    first = [
        tuple(found.recommend("TEA", 1, **who).iloc[0][["item", "source"]])
        for who in ({}, {"segment": "north"}, {"customer": 7}, {"customer": 40}, {"customer": 0})
    ]
    north, south = ("milk", "segment's rules"), ("lemon", "segment's rules")
    assert first == [("lemon", "rules"), north, north, south, ("lemon", "rules")]
    assert set(found.recommend(segment="North")["source"]) == {"segment's most popular"}
    trial = found.hit_rate(1, segment="North", later=True)
    assert trial.rate > trial.rates["rules"].value
    assert trial.baskets == 57 < found.hit_rate(1, later=True).baskets == 180


def test_clusters_of_customers_are_segments(till):
    data = cd.load(till, view="customers")
    labels = data.run("kmeans", k=2).labels
    found = data.with_groups(labels).recommender("cluster")
    customers = data.run("kmeans", k=2).to_frame()["customer"]
    assert [found.segment_of(customer=each) for each in customers] == list(map(str, labels))


def test_sifted_and_barred_items_stay_out():
    data = cd.load(shop(), kind="baskets")
    found = data.run("rules", minsup=0.02, minconf=0.5)
    assert found.recommend("a", 1)["item"][0] == "A"
    assert "A" not in set(found.sift(without="A").recommend("a", 12)["item"])
    assert "b" not in set(data.recommender(blocked=["b"]).recommend("a", 12)["item"])
    assert set(data.recommender(right=["B", "C"]).recommend("a", 12)["item"]) == {"B", "C"}
    assert found.sift(min_lift=99).recommender().hit_rate().coverage == 0


def test_a_row_gets_no_second_value_of_a_column():
    table = pd.DataFrame(np.random.default_rng(0).choice(list("xyz"), (200, 3)), None, list("abc"))
    added = cd.load(table).recommender().recommend(["a=x", "b=y"], 9)
    assert sorted(added["item"]) == ["c=x", "c=y", "c=z"]


def test_a_hidden_items_group_does_not_give_it_away():
    baskets = shop(linked=False)
    data = cd.load(baskets, kind="baskets", hierarchy={"a": "x", "b": "y", "c": "y", "d": "z"})
    found = data.recommender(minsup=0.02)
    assert set(found.recommend("a", 99)["item"]) == set("bcdefABCDEF")
    assert found.hit_rate(1).verdict != "better"


@pytest.mark.parametrize(
    ("ask", "problem"),
    [
        (lambda d: d.recommender().recommend(["tee"]), recommender.NOT_IN_STOCK),
        (lambda d: d.recommender().recommend(customer=3), segments.NO_SEGMENTS),
        (lambda d: d.recommender("region").recommend(customer=99), segments.NO_SUCH_CUSTOMER),
        (lambda d: d.recommender("region").recommend(segment="East"), parting.NO_SUCH_LEVEL),
        (lambda d: d.recommender("region").segment_of("North", 3), segments.EITHER),
        (lambda d: d.recommender("invoice").hit_rate(), segments.TOO_MANY_SEGMENTS),
        (lambda d: d.run("itemsets").recommend(["tea"]), uses.NO_SUCH_USE),
        (
            lambda _: cd.load([["a"], ["b"]] * 9).recommender().hit_rate(),
            recommender.NOTHING_TO_HIDE,
        ),
    ],
)
def test_bad_questions_are_named(till, ask, problem):
    with pytest.raises(cd.InputError) as caught:
        ask(cd.load(till))
    assert caught.value.problem is problem


def test_held_out_rows_do_not_shape_a_tables_ranges():
    """Among unrelated columns, any guess at a hidden quarter is right one time in four."""
    tables = np.random.default_rng(0).normal(size=(40, 60, 2))
    advisors = (
        cd.load(pd.DataFrame(table, columns=["p", "q"])).recommender(minsup=0.1) for table in tables
    )
    rates = [advisor.hit_rate(1, held_out=0.5).baseline_rate for advisor in advisors]
    assert np.mean(rates) == pytest.approx(0.25, abs=0.035)

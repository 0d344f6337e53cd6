"""The lessons on patterns: against the miners and brute force, and what their texts claim."""

import re
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.engine.lessons import levels, tea_rules
from clusterdeck.engine.running.jobs import Job
from clusterdeck.pages.learn.lessons.apriori import BASKETS, SETS
from clusterdeck.pages.learn.lessons.sequence_candidates import VISITS
from tests.lesson_screen import drawn

JOB = Job()
ROWS = st.lists(st.text("abcd", min_size=1, max_size=5).map(tuple), min_size=1, max_size=8)


def brute_force(rows, least):
    """Baskets must be sorted and without repeats."""
    held = [{part for size in range(1, 6) for part in combinations(row, size)} for row in rows]
    counts = {part: sum(part in each for each in held) for part in set().union(*held)}
    return {part: count for part, count in counts.items() if count >= least}


def found(search):
    return {pattern: search.counts[pattern] for pattern in search.frequent}


@given(ROWS, st.integers(1, 4))
def test_pruning_loses_nothing(rows, least):
    baskets = tuple(tuple(sorted(set(row))) for row in rows)
    assert found(levels.apriori(JOB, baskets, least)) == brute_force(baskets, least)
    assert found(levels.gsp(JOB, tuple(rows), least)) == brute_force(rows, least)


@pytest.mark.parametrize("least", range(1, 11))
def test_apriori_ends_with_the_products_itemsets_and_counts_or_prunes_every_set(least):
    search = levels.apriori(JOB, BASKETS, least)
    mined = cd.load(list(BASKETS), kind="baskets").run("itemsets", minsup=least / 10).to_frame()
    assert found(search) == dict(zip(mined["items"], mined["count"], strict=True))
    assert sorted([*search.counts, *search.ruled_out(SETS, 5)]) == sorted(SETS)


@pytest.mark.parametrize("least", range(3, 11))
def test_growing_ends_with_the_products_sequences(least):
    mined = cd.load(list(VISITS), kind="sequences").run("sequences", minsup=least / 10).to_frame()
    patterns = (sum(steps, ()) for steps in mined["items"])
    assert found(levels.gsp(JOB, VISITS, least)) == dict(zip(patterns, mined["count"], strict=True))


def test_both_examples_have_triples_that_are_pruned_rare_and_frequent():
    for search in (levels.apriori(JOB, BASKETS, 3), levels.gsp(JOB, VISITS, 3)):
        triples = search.levels[2]
        assert all((triples.pruned, triples.rare, triples.frequent))


def test_the_marks_are_the_earliest_match():
    places = levels.places_of(JOB, VISITS, ("view", "find"))
    assert {at: each for at, each in enumerate(places) if each} == {2: [1, 2], 4: [0, 1], 6: [0, 1]}
    held = levels.baskets_with(JOB, BASKETS, ("apples", "dates"))
    assert held.tolist() == [{"apples", "dates"} <= set(basket) for basket in BASKETS]


@pytest.mark.parametrize("lesson", ["apriori", "sequence_candidates"])
def test_any_pattern_can_be_picked_and_is_marked_in_as_many_rows_as_it_counts(tmp_path, lesson):
    chart = drawn(tmp_path, JOB, lesson=lesson, step="end", pick="<unknown>")["html:main-text"]
    nodes = re.findall(r'class="(\w+)" data-sets="pick" value="([^"]+)".*?<b>(\d*)</b>', chart)
    assert len(nodes) >= 30
    for state, name, count in nodes:
        beside = drawn(tmp_path, JOB, lesson=lesson, step="end", pick=name)["html:beside-text-0"]
        marked = sum("<b>" in row for row in re.findall("<li>.*?</li>", beside))
        assert ("never counts it" in beside) == (state == "pruned")
        assert marked < 3 if state == "pruned" else marked == int(count)


@pytest.mark.parametrize("others", [0, 33, 56, 66, 70])
def test_confidence_ignores_the_other_baskets_and_lift_does_not(others):
    shop = tea_rules.shop(others)
    with_tea = [basket for basket in shop if "tea" in basket]
    rules = tea_rules.tea_rules(JOB, others)
    for rule in rules:
        shares = [sum(rule.item in each for each in part) / len(part) for part in (with_tea, shop)]
        assert [rule.confidence, rule.overall] == pytest.approx(shares)
        assert rule.lift == pytest.approx(shares[0] / shares[1])
    assert [rule.confidence for rule in rules] == [0.8, 0.4]
    assert rules[0].without_tea == others


@pytest.mark.parametrize(
    ("step", "settings", "said"),
    [
        (3, {}, "less likely"),
        (3, {"bread": 56}, "nothing at all"),
        (3, {"bread": 55}, "more likely"),
        (6, {}, "By lift it is honey"),
        (6, {"bread": 0}, "By lift it is still bread"),
        (6, {"bread": 6}, "By lift it is a tie"),
    ],
)
def test_the_verdict_on_a_rule_follows_its_lift(tmp_path, step, settings, said):
    assert said in drawn(tmp_path, JOB, lesson="lift", step=step, **settings)["html:caption"]

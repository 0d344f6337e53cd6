import json
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine.patterns.sifting import listing, parting, sieve
from clusterdeck.engine.results import second_look, shortlist

ITEMS = ("whole milk", "Oat Milk", "tea", "jam, red", "39", "139", "salt")


def shop(seed, count=400, link=0.9):
    """Tea brings whole milk. All else is independent."""
    random = np.random.default_rng(seed)
    ticks = random.random((count, len(ITEMS))) < 0.4
    ticks[:, 0] = np.where(ticks[:, 2], random.random(count) < link, ticks[:, 0])
    return [[ITEMS[at] for at in np.flatnonzero(row)] or ["bag"] for row in ticks]


def mine(baskets, **params):
    params = {"minsup": 0.02, "minconf": 0.2} | params
    return cd.load(baskets, kind="baskets").run("rules", **params)


def share(baskets, items):
    return sum(set(items) <= set(basket) for basket in baskets) / len(baskets)


def assert_counted_in(frame, prefix, baskets):
    both = np.array([share(baskets, each) for each in frame.antecedent + frame.consequent])
    left, right = ([share(baskets, each) for each in frame[side]] for side in frame.columns[:2])
    assert len(frame) > 5
    with np.errstate(invalid="ignore"):
        expected = np.array([both, both / left, both / left / right]).T
    names = [prefix + name for name in ("support", "confidence", "lift")]
    np.testing.assert_allclose(frame[names], expected)


@pytest.fixture(scope="module")
def rules():
    return mine(shop(0), max_consequent=2)


@pytest.fixture(scope="module")
def till():
    """The link holds in the first 280 baskets only."""
    baskets = shop(1, 280) + shop(2, 120, link=0.3)
    days = pd.date_range("2024-01-01", periods=400)
    lines = [
        (f"T{at:03}", item, days[at], "NS"[at % 2]) for at in range(400) for item in baskets[at]
    ]
    frame = pd.DataFrame(lines, columns=["invoice", "product", "date", "region"])
    return baskets, frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("options", "keeps"),
    [
        ({"search": "MILK"}, lambda a, b: {"whole milk", "Oat Milk"} & (a | b)),
        ({"search": "39, -oat"}, lambda a, b: {"39", "139"} & (a | b) and "Oat Milk" not in a | b),
        ({"search": '"39" => "jam, red"'}, lambda a, b: "39" in a and "jam, red" in b),
        ({"search": "=> tea"}, lambda a, b: "tea" in b),
        ({"with_left": ["tea", 39]}, lambda a, b: {"tea", "39"} <= a),
        (
            {"with_right": "JAM, red ", "without": "tea"},
            lambda a, b: "jam, red" in b - a and "tea" not in a | b,
        ),
        ({"with_items": "salt", "max_length": 2}, lambda a, b: "salt" in a | b and len(a | b) == 2),
        ({"known": [("tea", "whole milk")]}, lambda a, b: (a, b) != ({"tea"}, {"whole milk"})),
    ],
)
def test_item_filters_equal_brute_force(rules, options, keeps):
    every = rules.to_frame()
    kept = [
        bool(keeps(set(a), set(b))) for a, b in zip(every.antecedent, every.consequent, strict=True)
    ]
    sifted = rules.sift(**options)
    assert 0 < len(sifted) < len(rules) == len(sifted) + sum(sifted.hidden.values())
    pd.testing.assert_frame_equal(sifted.to_frame(), every[kept].reset_index(drop=True))


def test_every_measure_filters_and_sorts_as_pandas_does(rules):
    every = rules.to_frame()
    for name in every.columns[2:]:
        bound = float(every[name].median())
        for sort in (name, f"-{name}"):
            sifted = rules.sift(sort=sort, **{f"max_{name}": bound})
            expected = every[every[name] <= bound * (1 + 1e-12 * np.sign(bound))]
            expected = expected.sort_values(name, ascending=sort == name, kind="stable")
            assert sifted.rows().tolist() == expected.index.tolist()
            assert sifted.rows(7).tolist() == expected.index[:7].tolist()
    typed = rules.sift(filter="Confidence > 50% and Odds ratio ≥ 1.1; length != 3")
    assert len(typed) == len(every.query("confidence > 0.5 & odds_ratio >= 1.1 & length != 3"))


def test_infinite_conviction_sorts_first():
    found = mine([["a", "b"], ["a", "b"], ["b"], ["c"]])
    assert found.sift(sort="-conviction").head(1)["conviction"][0] == math.inf
    assert len(found.sift(filter="conviction = ∞")) == 1


def test_redundant_rules_are_hidden_and_counted(rules):
    dropped = mine(shop(0), max_consequent=2, redundant="drop")
    hiding = rules.sift(hide_redundant=True)
    pd.testing.assert_frame_equal(hiding.to_frame(), dropped.to_frame())
    assert hiding.hidden == dropped.sift().hidden == {"redundant": len(rules) - len(dropped)}


def test_only_the_planted_link_is_significant_or_holds_up(rules):
    frame = rules.sift(significant=True).to_frame()
    assert len(frame) > 1
    assert all({"tea", "whole milk"} <= set(each) for each in frame.antecedent + frame.consequent)
    assert (
        rules.check().sift(filter="held_up = yes").rule("tea", "whole milk").measures["held_up"]
        == "yes"
    )
    noise = mine(shop(3, link=0.4))
    assert len(noise) > 100
    assert len(noise.sift(significant=True)) == len(noise.check().sift(min_held_up="weaker")) == 0


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.text('milk39 ,;"-=<>%⇒.e_∞!', max_size=14), st.sampled_from(["", "lift", "lift>"]))
def test_any_text_sifts_or_is_refused_by_name(rules, text, start):
    assert len(rules.sift(search=text)) <= len(rules)
    try:
        rules.sift(filter=start + text)
    except cd.InputError as error:
        refused = error.problem
    else:
        return
    assert refused in (sieve.BAD_FILTER, listing.NO_SUCH_MEASURE)


def test_a_rule_tells_its_sentence_table_and_baskets():
    baskets = [["tea", "milk"]] * 6 + [["tea"]] * 2 + [["milk"]] * 3 + [["jam"]] * 9
    rule = mine(baskets).rule(["tea"], ["milk"])
    assert rule.sentence.startswith(
        "Of the 8 baskets with tea, 6 (75.0%) also have milk. That is 1.67 times the 45.0% among"
    )
    assert rule.table.to_numpy().tolist() == [[6, 2], [3, 9]]
    assert rule.baskets(exceptions=True).to_numpy().tolist() == [[7, ("tea",)], [8, ("tea",)]]
    itemset = cd.load(baskets, kind="baskets").run("itemsets", minsup=0.1).rule(["tea", "milk"])
    assert itemset.sentence == "6 of 20 baskets (30.0%) have milk and tea."


def test_a_later_period_is_not_mined_and_shows_a_link_that_ended(till):
    baskets, frame = till
    found = cd.load(frame).run("rules", minsup=0.02, minconf=0.2)
    holders = [f"T{at:03}" for at in range(400) if {"tea", "whole milk"} <= set(baskets[at])]
    assert sorted(found.rule("tea", "whole milk").baskets()["invoice"]) == holders
    checked = found.check(later=True)
    assert_counted_in(checked.to_frame(), "", baskets[:280])
    assert_counted_in(checked.to_frame(), "held_", baskets[280:])
    assert checked.rule("tea", "whole milk").measures["held_up"] == "no"


def test_a_random_share_splits_the_counts_and_follows_the_seed(rules):
    frame = rules.check(held_out=0.25, seed=4).to_frame()
    whole = [400 * share(shop(0), each) for each in frame.antecedent + frame.consequent]
    np.testing.assert_allclose(frame["count"] + frame["held_count"], whole)
    np.testing.assert_allclose(frame["held_count"], 100 * frame["held_support"])
    assert frame.equals(rules.check(held_out=0.25, seed=4).to_frame())
    assert not frame.equals(rules.check(held_out=0.25, seed=5).to_frame())


def test_other_data_is_matched_by_item_names(rules):
    other = [
        ["a new item", *(item for item in basket if item != "39")] for basket in shop(5, link=0.6)
    ]
    checked = rules.check(other)
    assert_counted_in(checked.to_frame(), "held_", other)
    assert checked.rule("tea", "whole milk").measures["held_up"] == "weaker"
    assert checked.rule("39", "tea").measures["held_up"] == "unclear"
    assert checked.to_frame().equals(rules.check(cd.load(other, kind="baskets")).to_frame())


def test_another_table_is_cut_into_the_mined_bins():
    random = np.random.default_rng(0)
    old, new = (pd.DataFrame({"age": random.uniform(18, top, 300)}) for top in (80, 60))
    for frame in (old, new):
        frame["plan"] = np.where(frame["age"] < 45, "young", "senior")
    checked = cd.load(old).run("rules", minsup=0.1, minconf=0.99).check(new)
    youngest = checked.sift(with_right="plan=young").rule(0).measures
    edge = np.sort(old["age"])[youngest["count"] - 1]
    assert (youngest["held_count"], youngest["held_confidence"]) == ((new["age"] <= edge).sum(), 1)


def test_a_level_is_mined_alone_beside_everyone_else(till):
    baskets, frame = till
    compared = cd.load(frame).run("rules", minsup=0.02, minconf=0.2).compare("region", "s")
    assert_counted_in(compared.to_frame(), "", baskets[1::2])
    assert_counted_in(compared.to_frame(), "others_", baskets[::2])
    table = pd.DataFrame({"sex": list("ffmm") * 9, "a": list("xyxx") * 9, "b": list("pqpq") * 9})
    own = cd.load(table).run("rules", minsup=0.1, minconf=0.5).compare("sex", "f")
    assert (len(own), len(own.sift(search="sex"))) == (4, 0)


def test_sequences_are_sifted_too():
    found = cd.load([["a", "b"], ["b", "a"], ["a", "c"]], kind="sequences").run(
        "sequences", minsup=0.1
    )
    left = found.sift(search="b", min_length=2, known=[["a", "b"]])
    assert left.to_frame()["items"].tolist() == [(("b",), ("a",))]


@pytest.mark.parametrize(
    ("ask", "problem"),
    [
        (lambda rules: rules.sift(min_luck=1), listing.NO_SUCH_MEASURE),
        (lambda rules: rules.sift(sort="luck"), listing.NO_SUCH_MEASURE),
        (lambda rules: rules.sift(sort=3), listing.NO_SUCH_MEASURE),
        (lambda rules: rules.sift(lift=2), shortlist.UNKNOWN_OPTION),
        (lambda rules: rules.sift(with_left="milk"), sieve.NO_SUCH_ITEM),
        (lambda rules: rules.sift(known=["tea"]), shortlist.BAD_KNOWN),
        (lambda rules: rules.rule(10**6), shortlist.NO_SUCH_ROW),
        (lambda rules: rules.rule("tea", "tea"), shortlist.NOT_FOUND),
        (lambda rules: rules.check(later=True), parting.NO_TIME),
        (lambda rules: rules.check([["x"], ["y"]]), second_look.NOTHING_SHARED),
        (lambda rules: rules.check([["tea"]], held_out=0.5), shortlist.ONE_CHECK),
        (lambda rules: rules.check().check(), shortlist.LOOKED_TWICE),
        (lambda rules: mine([["a", "b"]]).check(), parting.ONE_PART),
    ],
)
def test_bad_requests_are_refused_by_name(rules, ask, problem):
    with pytest.raises(cd.InputError) as refusal:
        ask(rules)
    assert refusal.value.problem is problem


def test_the_command_line_gives_what_python_does(till, tmp_path, capsys):
    path, out = tmp_path / "till.csv", tmp_path / "out.csv"
    till[1].to_csv(path, index=False)
    command = ["run", "rules", str(path), "--minsup", "0.02", "--minconf", "0.2", "--check-later"]
    command += ["--with-left", "tea", "--filter", "lift > 1", "--sort", "held_lift:up"]
    expected = cd.load(path).run("rules", minsup=0.02, minconf=0.2).check(later="date")
    expected = expected.sift(with_left="tea", filter="lift > 1", sort="held_lift")
    assert main([*command, "--out", str(out), "--json", "--explain", "2"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert (summary["count"], summary["held_up"]) == (len(expected), expected.held_up)
    assert summary["explained"]["sentence"] == expected.rule(1).sentence
    np.testing.assert_allclose(pd.read_csv(out)["held_lift"], expected.to_frame()["held_lift"])
    assert main([*command, "--baskets-of", "1", "--out", str(out)]) == 0
    assert pd.read_csv(out)["invoice"].tolist() == expected.rule(0).baskets()["invoice"].tolist()
    assert main([*command, "--explain", "0"]) == 2

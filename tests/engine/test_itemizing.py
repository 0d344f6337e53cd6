"""Which items baskets hold: ranges, grouped and dropped levels, saved items and hierarchies."""

import io
import json
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine.features import hierarchy, itemizing, items, names, stored
from clusterdeck.engine.features.fitted import DAMAGED_RECIPE
from clusterdeck.engine.reading.hierarchy import BAD_SHAPE, NOT_A_HIERARCHY
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.recipe.itemizing import BAD_CUTS
from tests.engine.loading import baskets, load, loaded, refused

TRIPS = [["ham", "milk"], ["sausage", "curd"], ["beef"], ["milk", "curd", "bag"]]
TREE = pd.DataFrame(
    [
        ["ham", "sausage", "meat"],
        ["sausage", "sausage", "meat"],
        ["beef", "beef", "meat"],
        ["milk", "dairy", "fresh"],
        ["curd", "dairy", "fresh"],
    ],
    columns=["item", "aisle", "floor"],
)
BY_AISLE = [["dairy", "sausage"], ["dairy", "sausage"], ["beef"], ["bag", "dairy"]]


def shop(tree=TREE, **more):
    return loaded(TRIPS, kind="baskets", hierarchy=tree, **more)


def people(rows, seed, oldest=80):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": random.uniform(18, oldest, rows).round(1),
            "town": random.choice(
                ["Oslo", "Rome", "Bern", "Riga"], rows, p=[0.5, 0.44, 0.03, 0.03]
            ),
            "member": random.choice(["card", "guest"], rows, p=[0.95, 0.05]),
        }
    )


@settings(max_examples=30)
@given(st.lists(st.integers(-99, 99), min_size=11, max_size=14, unique=True), st.integers(2, 4))
def test_natural_breaks_have_the_least_squares_of_all_cuts(distinct, bins):
    values = np.sort(distinct + distinct[:5]) / 4
    found = baskets(loaded(pd.DataFrame({"x": values}), columns=["x"], bins=bins, bin_by="kmeans"))
    ours = sum(
        part.var(ddof=0) * len(part) for _, part in pd.Series(values).groupby(np.ravel(found))
    )
    every = combinations(range(1, len(values)), bins - 1)
    best = min(sum(part.var() * len(part) for part in np.split(values, cuts)) for cuts in every)
    assert ours == pytest.approx(best)


@pytest.mark.parametrize("cuts", [{"age": [65, 18]}, {"AGE": "18, 65"}, ["age=18 65"]])
def test_a_cut_begins_its_range(cuts):
    found = baskets(loaded(pd.DataFrame({"age": [17.9, 18, 64.9, 65, None]}), cuts=cuts))
    ranges = ["under 18", "18 to under 65", "18 to under 65", "65 and over"]
    assert found == [*([f"age={text}"] for text in ranges), []]


def test_rare_levels_are_grouped_and_common_ones_dropped():
    frame = people(400, 0)
    found = loaded(frame, rare_below=0.1, drop_above=0.9, ignore=["age"])
    towns = frame["town"].where(frame["town"].isin(["Oslo", "Rome"]), "(other)")
    guests = [["member=guest"] * (member == "guest") for member in frame["member"]]
    assert baskets(found) == [[*a, f"town={b}"] for a, b in zip(guests, towns, strict=True)]
    on_the_line = loaded([["a", "b"], ["a"]], kind="baskets", drop_above=0.5)
    assert baskets(on_the_line) == [["b"], []]


@pytest.mark.parametrize("kind", ["table", "baskets"])
@pytest.mark.parametrize("bin_by", ["count", "width", "kmeans"])
def test_a_saved_recipe_gives_any_rows_the_items_of_the_first(kind, bin_by):
    frame = people(300, 1)
    first = loaded(
        frame, kind=kind, items_from="values", bin_by=bin_by, rare_below=0.1, drop_above=0.9
    )
    recipe = stored.read_recipe(stored.recipe_text(first))
    for rows in [7], [3, 4, 5], list(range(150, 300)):
        assert baskets(load(frame.iloc[rows], recipe)) == [baskets(first)[row] for row in rows]
    ranges = sorted(name for name in first.take("baskets").names if name.startswith("age"))
    new = pd.DataFrame({"Town": ["Lima", "OSLO"], "Age": [2, 120], "Member": ["card"] * 2})
    assert baskets(load(new, recipe)) == [[ranges[0], "town=(other)"], [ranges[-1], "town=Oslo"]]
    anew = load(frame, recipe.changed(bins=2)).take("baskets")
    assert sum(name.startswith("age") for name in anew.names) == 2
    assert "settings differ" in " ".join(anew.notices)


def test_saved_ticks_stay_ticks():
    first = loaded(
        pd.DataFrame({"tea": list("ynnnnn"), "jam": list("nynnnn"), "n": range(6)}), ignore=["n"]
    )
    assert baskets(load(pd.DataFrame({"tea": ["y"], "jam": ["y"]}), stored.pinned(first))) == [
        ["jam", "tea"]
    ]


def test_loaded_data_is_checked_under_the_mined_ranges():
    old, new = people(300, 2), people(300, 3, oldest=50)
    found = cd.load(old).run("rules", minsup=0.05, minconf=0)
    pd.testing.assert_frame_equal(found.check(cd.load(new)).to_frame(), found.check(new).to_frame())


@pytest.mark.parametrize(
    ("problem", "given"),
    [
        (BAD_CUTS, {"cuts": {"age": "young"}}),
        (BAD_CUTS, {"cuts": {"age": [float("nan")]}}),
        (names.UNKNOWN_COLUMN, {"cuts": {"height": 3}}),
        (items.NOT_NUMBERS, {"cuts": {"town": 3}}),
        (itemizing.NO_HIERARCHY, {"item_level": "aisle"}),
        (itemizing.NO_ITEM_COLUMN, {"hierarchy_columns": ["town"]}),
        (hierarchy.NO_ITEM_LISTED, {"hierarchy": TREE}),
        (hierarchy.CYCLE, {"hierarchy": {"town=Oslo": "a", "a": "b", "b": "a"}}),
        (hierarchy.NO_SUCH_LEVEL, {"hierarchy": {"town=Oslo": "a"}, "item_level": "b"}),
        (BAD_SHAPE, {"hierarchy": TREE[["item"]]}),
        (BAD_SHAPE, {"hierarchy": {}}),
        (NOT_A_HIERARCHY, {"hierarchy": 3}),
        (DAMAGED_RECIPE, {"saved_items": "{}"}),
    ],
)
def test_settings_that_do_not_fit_are_named(problem, given):
    with refused(problem):
        loaded(people(30, 0), **given).take("baskets")


def test_text_in_a_recipe_never_opens_a_file(tmp_path):
    TREE.to_csv(tmp_path / "tree.csv", index=False)
    with refused(NOT_A_HIERARCHY):
        Recipe.of(hierarchy=str(tmp_path / "tree.csv"))


@pytest.mark.parametrize(
    ("tree", "level"),
    [
        (TREE, "aisle"),
        (TREE[["floor", "aisle", "item"]], "AISLE"),
        (TREE[["item", "aisle"]], "aisle"),
        (TREE.assign(item=TREE["item"].str.upper() + " "), "aisle"),
        (io.StringIO(TREE.to_csv(sep=";", index=False)), "aisle"),
        (io.StringIO(TREE.to_csv(header=False, index=False)), "column 2"),
        (TREE[1:].set_axis(list(TREE.iloc[0]), axis=1), "level2"),
        (dict(zip(TREE["item"], TREE["aisle"], strict=True)), "group"),
        (TREE.groupby("aisle")["item"].agg(list).to_dict(), "group"),
        (
            {
                "meat": {"sausage": ["ham", "sausage"], "beef": ["beef"]},
                "fresh": {"dairy": ["milk", "curd"]},
            },
            "level2",
        ),
    ],
)
def test_a_hierarchy_in_any_form(tree, level):
    data = shop(tree, item_level=level)
    assert baskets(data) == BY_AISLE
    assert "In no group: 1 item (bag)." in data.take("baskets").notices


def test_one_name_under_two_parents_is_two_groups():
    tree = pd.concat([TREE, pd.DataFrame([["bag", "beef", "fresh"]], columns=TREE.columns)])
    assert baskets(shop(tree, item_level="aisle"))[2:] == [
        ["beef (meat)"],
        ["beef (fresh)", "dairy"],
    ]


def test_till_lines_name_their_groups():
    lines = pd.DataFrame(
        [(at, it) for at, trip in enumerate(TRIPS) for it in trip], columns=["order", "item"]
    )
    lines = lines.merge(TREE, how="left")
    data = loaded(lines, basket="order", item="item", hierarchy_columns=["Floor", "aisle"])
    assert baskets(data) == baskets(shop())
    assert baskets(data)[2] == ["aisle=beef", "beef", "floor=meat"]


def test_a_tables_levels_have_groups():
    regions = pd.DataFrame({"town": ["Oslo", "Riga", "Rome", "Bern"], "part": list("NNSS")})
    data = cd.load(people(300, 0), hierarchy=regions, ignore=["age"])
    assert ("part=N",) in set(data.run("itemsets", minsup=0.4).to_frame()["items"])
    assert len(data.run("negatives", max_lift=0)) == 0


@settings(max_examples=40)
@given(
    st.lists(st.sets(st.sampled_from("abcde"), min_size=1), min_size=1, max_size=12),
    st.lists(st.sampled_from("PQR"), min_size=5, max_size=5),
    st.sampled_from(["all", "closed"]),
)
def test_itemsets_across_levels_are_those_of_brute_force(trips, aisles, keep):
    floors = {"P": "X", "Q": "X", "R": "Y"}
    lines = [(it, aisle, floors[aisle]) for it, aisle in zip("abcde", aisles, strict=True)]
    lines += [("f", "P", "X"), ("g", "Q", "X"), ("h", "R", "Y")]
    trips = [*trips, {"f"}, {"g"}, {"h"}]
    paths = {it: {it, f"aisle={aisle}", f"floor={floor}"} for it, aisle, floor in lines}
    full = [set().union(*map(paths.get, trip)) for trip in trips]
    trivial = {pair for path in paths.values() for pair in combinations(sorted(path), 2)}
    expected = {}
    for basket in full:
        for size in range(1, 6):
            for one in combinations(sorted(basket), size):
                if trivial.isdisjoint(combinations(one, 2)):
                    expected[one] = expected.get(one, 0) + 1
    if keep == "closed":
        absorbed = {
            part
            for one, n in expected.items()
            for part in combinations(one, len(one) - 1)
            if expected.get(part) == n
        }
        expected = {one: n for one, n in expected.items() if one not in absorbed}
    data = cd.load(
        [sorted(trip) for trip in trips],
        kind="baskets",
        hierarchy=pd.DataFrame(lines, columns=TREE.columns),
    )
    found = data.run("itemsets", minsup=1e-9, keep=keep).to_frame()
    assert dict(zip(found["items"], found["count"], strict=True)) == expected


def test_item_lists_name_groups():
    def listed(level, **params):
        data = cd.load(TRIPS, kind="baskets", hierarchy=TREE, item_level=level)
        return {
            item for (item,) in data.run("itemsets", max_length=1, **params).to_frame()["items"]
        }

    assert listed("items", minsup=0.1, having="meat") == {"beef", "ham", "sausage"}
    assert listed("items", minsup=0.1, having="sausage") == {"sausage"}
    assert listed("items", minsup=0.1, having="aisle=sausage") == {"ham", "sausage"}
    assert listed("aisle", minsup=0.1, having="meat") == {"beef", "sausage"}
    assert listed("all", minsup=0.1, having="aisle=dairy") == {"aisle=dairy"}
    assert listed("all", minsup=0.1, having="aisle=dairy/*") == {"aisle=dairy", "curd", "milk"}
    assert listed("all", minsup=1, group_minsup={"aisle=dairy": 0.5}) == {
        "aisle=dairy",
        "curd",
        "milk",
    }


def test_the_hierarchy_goes_with_the_recipe_and_not_its_path(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TREE.to_csv("tree.csv", index=False)
    (tmp_path / "trips.csv").write_text("\n".join(map(",".join, TRIPS)))
    words = "run itemsets trips.csv --kind baskets --minsup 0.5 --json --hierarchy tree.csv"
    assert main([*words.split(), "--item-level", "floor"]) == 0
    assert json.loads(capsys.readouterr().out)["count"] == 3
    cd.load("trips.csv", kind="baskets", hierarchy="tree.csv").save_recipe("recipe.json")
    (tmp_path / "tree.csv").unlink()
    again = cd.load([["ham"]], recipe="recipe.json").run("itemsets").to_frame()
    assert sorted(again["items"]) == [("aisle=sausage",), ("floor=meat",), ("ham",)]
    assert len(cd.load([["new"]], recipe="recipe.json").run("itemsets")) == 1


def test_a_long_chain_is_refused():
    with refused(hierarchy.TOO_DEEP):
        shop(dict(pairwise(["ham", *map(str, range(30))])))


@given(
    st.lists(
        st.tuples(*[st.sampled_from(["ham", "milk", "a", "b", "", None])] * 3),
        min_size=1,
        max_size=6,
    ),
    st.integers(2, 3),
)
@settings(max_examples=60)
def test_any_hierarchy_keeps_the_items_or_is_refused_by_name(rows, width):
    try:
        found = baskets(shop(pd.DataFrame(rows, columns=list("xyz")).iloc[:, :width]))
    except cd.InputError as error:
        assert error.problem is not None  # noqa: PT017
    else:
        assert all(set(trip) <= set(basket) for trip, basket in zip(TRIPS, found, strict=True))

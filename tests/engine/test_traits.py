import numpy as np
import pandas as pd
import pytest

import clusterdeck as cd
from clusterdeck.engine.contract.traits import NO_SUCH_TRAIT
from clusterdeck.engine.features.prepared import OTHER_ROWS


def values(trait):
    return [trait.levels[code] if code >= 0 else None for code in trait.codes]


def contents(baskets):
    ends = zip(baskets.starts, baskets.starts[1:], strict=False)
    return [{baskets.names[item] for item in baskets.items[a:b]} for a, b in ends]


@pytest.fixture
def lines():
    random = np.random.default_rng(0)
    order = random.integers(60, size=400)
    customer = np.where(order % 13 == 0, None, [f"00{number % 12}" for number in order])
    return pd.DataFrame(
        {
            "invoice": order + 1000,
            "product": random.choice(list("abcdefg"), 400),
            "customer": customer,
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(order, "D"),
            "country": np.where(order % 12 < 4, "Chile", "Norway"),
            "price": random.uniform(1, 9, 400).round(2),
        }
    )


def test_till_lines_give_each_basket_what_never_varies_within_it(lines):
    traits = cd.load(lines)._dataset.take("baskets").traits
    first = lines.groupby("invoice").first()
    assert traits.names == ("invoice", "customer", "date", "country")
    assert values(traits[traits.id]) == first.index.astype(str).tolist()
    assert values(traits["Country"]) == first["country"].tolist()
    assert values(traits["customer"]) == [c if pd.notna(c) else None for c in first["customer"]]
    seconds = (first["date"] - pd.Timestamp(0)).dt.total_seconds()
    assert traits[traits.time].numbers.tolist() == seconds.tolist()
    with pytest.raises(cd.InputError) as refusal:
        traits["price"]
    assert refusal.value.problem is NO_SUCH_TRAIT


@pytest.mark.parametrize("where", [[], ["frequency > 4"], ["country = Norway"]])
def test_clusters_of_customers_reach_their_own_baskets_and_journeys(lines, where):
    data = cd.load(lines, view="customers", where=where)
    result = data.run("kmeans", k=3)
    cluster_of = result.to_frame().set_index("customer")["cluster"].astype(str)
    theirs = lines[lines["customer"].isin(cluster_of.index)].groupby("invoice")

    grouped = data.with_groups(result)._dataset
    baskets, journeys = grouped.take("baskets"), grouped.take("sequences")
    assert contents(baskets) == theirs["product"].agg(set).tolist()
    assert values(baskets.traits["cluster"]) == cluster_of[theirs["customer"].first()].tolist()
    assert values(journeys.traits["customer"]) == cluster_of.index.tolist()
    assert values(journeys.traits["cluster"]) == cluster_of.tolist()


def test_rows_as_baskets_keep_a_column_that_the_groups_would_hide():
    frame = pd.DataFrame({"a": list("xyxy"), "b": list("ppqq"), "cluster": [5, 5, 6, 7]})
    data = cd.load(frame)
    traits = data.with_groups(["in", "out", None, "in"])._dataset.take("baskets").traits
    assert values(traits["cluster"]) == ["in", "out", None, "in"]
    assert values(traits["cluster (in the file)"]) == ["5", "5", "6", "7"]
    with pytest.raises(cd.InputError) as refusal:
        data.with_groups([1, 2])
    assert refusal.value.problem is OTHER_ROWS


def test_a_subset_takes_items_times_and_traits_along(lines):
    data = cd.load(lines)._dataset
    baskets, journeys, chosen = data.take("baskets"), data.take("sequences"), np.array([7, 2, 2])
    assert contents(baskets.subset(chosen)) == [contents(baskets)[row] for row in chosen]
    some = journeys.subset(chosen)
    assert values(some.traits["customer"]) == [
        values(journeys.traits["customer"])[c] for c in chosen
    ]
    second = slice(*journeys.element_starts[journeys.case_starts[2:4]])
    assert (
        some.items[some.element_starts[some.case_starts[2]] :].tolist()
        == journeys.items[second].tolist()
    )


def test_a_column_of_many_numbers_has_a_level_for_each():
    amounts = np.append(np.arange(1500)[::-1] + 0.5, np.nan)
    table = pd.DataFrame({"amount": amounts, "kind": ["a", "b"] * 750 + ["a"]})
    trait = cd.load(table)._dataset.take("baskets").traits["amount"]
    assert [trait.levels[code] for code in trait.codes[:-1]] == list(map(str, amounts[:-1]))
    assert (trait.codes[-1], len(trait.levels), trait.levels.index("2.5")) == (-1, 1500, 2)

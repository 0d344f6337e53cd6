"""Rows that were chosen by number stay the same rows, whatever conditions are added later."""

import numpy as np
import pandas as pd
import pytest

import clusterdeck as cd
from clusterdeck.engine import dataset
from clusterdeck.engine.features import filters
from clusterdeck.engine.kinds.chosen import row_numbers
from clusterdeck.engine.recipe import Recipe

RNG = np.random.default_rng(0)
WHO = RNG.integers(0, 400, 3000)
LINES = pd.DataFrame(
    {
        "invoice": WHO * 3 + RNG.integers(0, 3, len(WHO)),
        "customer": WHO,
        "item": RNG.choice(list("abcdef"), len(WHO)),
        "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 90, len(WHO)), "D"),
        "price": RNG.uniform(1, 9, len(WHO)),
        "country": np.where(WHO % 3, "Peru", "Chad"),
    }
)
WIDE = (
    pd.DataFrame(RNG.normal(size=(60, 30)))
    .add_prefix("s")
    .assign(date=pd.date_range("2024", periods=60))
)
WIDE.loc[10:, "s1"] = np.nan
VIEWS = {
    "customers": (LINES, {"view": "customers"}, "country = Peru"),
    "ticks": (LINES, {"view": "ticks", "basket": "invoice", "item": "item"}, "country = Peru"),
    "cases": (LINES, {"view": "cases", "case": "customer", "event": "item"}, "country = Peru"),
    "series": (WIDE, {"kind": "series", "row_per": "series"}, "date > 2024-01-20"),
    "times": (WIDE, {"kind": "series", "row_per": "time"}, "date > 2024-01-10"),
    "table": (LINES.reset_index(), {"kind": "table"}, "country = Peru"),
}


def load(frame, **settings):
    return dataset.load(frame, Recipe.of(**settings))


def ids(data):
    return data.frame.iloc[:, 0].tolist()


@pytest.mark.parametrize("name", VIEWS)
def test_a_later_condition_keeps_the_chosen_rows(name):
    frame, settings, condition = VIEWS[name]
    chosen = ids(load(frame, **settings))[5:25]
    passing = ids(load(frame, **settings, where=[condition]))
    both = load(frame, **settings, where=[condition], only_rows="5-24")
    assert ids(both) == [each for each in passing if each in chosen] != passing[5:25]
    assert both.recipe.only_rows == "5-24"


@pytest.mark.parametrize("name", VIEWS)
def test_rows_chosen_under_a_condition_stay_when_it_goes(name):
    frame, settings, condition = VIEWS[name]
    recipe = load(frame, **settings, where=[condition], only_rows="2-28").recipe
    table = dataset.read(frame)
    data = dataset.prepare(table, recipe)
    narrowed = recipe.changed(only_rows=row_numbers(table, data)[3:9])
    for each in narrowed, narrowed.changed(where=None):
        assert ids(dataset.prepare(table, each)) == ids(data)[3:9]


def test_a_condition_may_leave_none_of_the_chosen():
    with pytest.raises(cd.InputError) as refusal:
        load(LINES, view="customers", where=["country = Peru"], only_rows="0,3")
    assert refusal.value.problem is filters.NO_ROWS_LEFT


@pytest.mark.parametrize(("movers", "is_kept"), [(2, True), (40, False)])
def test_a_few_customers_in_two_countries_have_none(movers, is_kept):
    lines = LINES.copy()
    lines.loc[lines.drop_duplicates("customer").query(f"customer < {movers}").index, "country"] = (
        "Mali"
    )
    data = load(lines, view="customers")
    assert ("country" in data.frame) == is_kept
    if is_kept:
        assert data.frame["country"].isna().tolist() == (data.frame["customer"] < movers).tolist()
        assert data.take("sequences").traits["country"].levels == ("Chad", "Peru")


def test_journeys_of_till_lines_share_a_selection_with_their_baskets():
    data = load(LINES, kind="baskets", basket="invoice", item="item")
    buyers, traits = data.take("baskets").traits["customer"], data.take("sequences").traits
    rows = traits.rows_of(np.array([4, 9]))
    assert rows.tolist() == np.flatnonzero(np.isin(buyers.codes, [4, 9])).tolist()
    assert traits.subset(np.array([9, 4, 1])).rows_of(np.array([0, 1])).tolist() == rows.tolist()
    labels = np.ones(len(data), int)
    labels[rows[[0, -1]]] = 0
    picked = data.with_groups("picked", labels).take("sequences").traits["picked"]
    assert np.flatnonzero(picked.codes == 0).tolist() == [4, 9]
    assert picked.codes.min() == 0

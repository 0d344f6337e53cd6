import contextlib
import json
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clusterdeck as cd
from clusterdeck import api
from clusterdeck.engine import dataset, writing
from clusterdeck.engine.features import cells, fitted, matrix, stored
from tests.engine.loading import loaded, refused, roles, said

RANDOM, ROWS = np.random.default_rng(0), 60
FIRST = pd.DataFrame(
    {
        "n": np.arange(ROWS),
        "spend": RANDOM.lognormal(5, 1, ROWS).round(2),
        "age": np.where(np.arange(ROWS) % 7 == 3, np.nan, RANDOM.integers(18, 80, ROWS)),
        "weight": ["lost" if n == 5 else f"{60 + n % 31}.5" for n in range(ROWS)],
        "rooms": RANDOM.choice(["1", "2", "3+"], ROWS),
        "branch": RANDOM.choice(["007", "010", "120"], ROWS),
        "size": RANDOM.choice(["low", "mid", "high"], ROWS),
        "member": RANDOM.choice(["yes", "no"], ROWS),
        "joined": [f"{1 + n % 12:02}/{1 + n % 28:02}/2024" for n in range(0, 5 * ROWS, 5)],
        "note": [
            " ".join(RANDOM.choice(["tea", "jam", "rye", "oat", "fig"], 5)) for _ in range(ROWS)
        ],
        "class": RANDOM.choice(["a", "b"], ROWS),
    }
)
SETTINGS = {
    "include": "joined",
    "log": "spend",
    "clip": "spend",
    "quantile": "age",
    "ordered": "size=low<mid<high",
    "weights": {"member": 2},
    "text": "note",
    "text_dimensions": 3,
}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    path = tmp_path_factory.mktemp("first") / "first.csv"
    FIRST.to_csv(path, index=False)
    return cd.load(path, **SETTINGS)


@pytest.fixture
def recipe(first, tmp_path):
    first.save_recipe(tmp_path / "recipe.json")
    return tmp_path / "recipe.json"


def same(found, expected):
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


@pytest.mark.parametrize("pca", [None, 4])
def test_a_part_of_the_rows_is_prepared_as_within_the_whole(pca, tmp_path):
    data = cd.load(FIRST, pca=pca, **SETTINGS)
    data.save_recipe(path := tmp_path / "recipe.json")
    part = FIRST[10:30]
    same(cd.load(part, recipe=path).features, data.features[10:30])
    refitted = cd.load(part, pca=pca, **SETTINGS).features
    assert not np.allclose(refitted.iloc[:, 0], data.features.iloc[10:30, 0])


def test_each_row_alone_in_a_file_of_its_own_gives_the_same(first, tmp_path):
    for row in range(20):
        FIRST[row : row + 1].to_csv(tmp_path / "one.csv", index=False)
        assert first.transform(tmp_path / "one.csv").iloc[0].equals(first.features.iloc[row]), row


def test_one_row_as_a_dict_or_a_series(first):
    same(first.transform(FIRST.iloc[4]), first.features[4:5])
    same(first.transform(FIRST.iloc[0].to_dict()), first.features[:1])


def test_the_next_file_may_be_saved_another_way(first, recipe, tmp_path):
    new = FIRST.drop(columns=["n", "class"]).iloc[:, ::-1].assign(extra=RANDOM.random(ROWS))
    new = new.rename(columns={"spend": "Spend", "size": "SIZE"})
    new["member"] = new["member"].replace("yes", "YES")
    new["branch"] = new["branch"].astype(int)
    new["weight"] = new["weight"].str.replace(".", ",")
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",", encoding="utf-16", index=False)
    data = cd.load(tmp_path / "new.csv", recipe=recipe)
    same(data.features, first.features)
    assert data.describe()["columns"][-1]["note"] == "not in the saved recipe"
    assert data.run("kmeans", k=3).labels.tolist() == first.run("kmeans", k=3).labels.tolist()


def test_roles_and_types_are_those_of_the_first_data(first, recipe):
    new = FIRST[FIRST["rooms"] == "1"].sample(frac=1, random_state=0).assign(age=np.nan)
    found, expected = (data.describe()["columns"] for data in (cd.load(new, recipe=recipe), first))
    assert [c["role"] for c in found] == [c["role"] for c in expected]
    assert (found[4]["name"], found[4]["type"]) == ("rooms", "category")


def test_what_describes_one_file_is_not_pinned(tmp_path):
    FIRST.to_csv(tmp_path / "first.csv", sep=";", index=False)
    data = loaded(tmp_path / "first.csv", separator=";", encoding="cp1252", missing="-200")
    settings = json.loads(stored.recipe_text(data))["settings"]
    assert not {"separator", "encoding"} & set(settings)
    assert (settings["missing"], settings["kind"]) == (["-200"], "table")


def test_an_unseen_level_is_equally_far_from_all_levels(recipe):
    new = FIRST[:2].assign(rooms="loft", member="maybe", size="huge")
    data = cd.load(new, recipe=recipe)
    row, own = data.features.iloc[0], cd.load(FIRST, recipe=recipe).features
    assert not row.filter(like="rooms=").any()
    assert row["member=yes"] == own["member=yes"].max() / 2
    assert row["order(size)"] == own["order(size)"].median()
    assert "rooms (2), size (2), member (2)" in " ".join(data.run("kmeans", k=2).notices)


def test_filters_hold_for_new_rows_and_can_be_lifted(tmp_path):
    data = cd.load(FIRST, where="spend > 100", impute="drop")
    data.save_recipe(path := tmp_path / "recipe.json")
    assert data.features.index.equals(FIRST.query("spend > 100").dropna().index.drop(5))
    same(data.transform(FIRST), data.features)
    wider = cd.load(FIRST, recipe=path, where=[]).features
    same(wider.loc[data.features.index], data.features)
    assert len(wider) == len(FIRST.dropna()) - 1


@pytest.mark.parametrize("change", [{"scale": "robust"}, {"ignore": "age"}, {"include": "n"}])
def test_other_settings_are_fitted_anew_and_that_is_said(recipe, change):
    data = dataset.load(FIRST[:30], stored.load_recipe(recipe).changed(**change))
    assert "settings differ" in said(data)
    assert abs(data.feature_frame()["log(clip(spend))"].agg(["mean", "median"])).min() < 1e-9
    assert roles(data)["class"] == "label"


def test_saving_again_keeps_what_the_first_data_taught(recipe, tmp_path):
    cd.load(FIRST[:9], recipe=recipe).save_recipe(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == recipe.read_text()


def test_new_rows_that_do_not_fit(first):
    with refused(matrix.MISSING_COLUMNS, "lack spend, note"):
        first.transform(FIRST.drop(columns=["spend", "note"]))
    with refused(cells.OTHER_TYPE, "spend held numbers"):
        first.transform(FIRST.assign(spend=FIRST["size"]))
    with refused(cells.OTHER_TYPE, "joined held dates"):
        first.transform(FIRST.assign(joined=3.5))


def test_new_till_lines_become_customers_on_the_first_scale():
    random = np.random.default_rng(1)
    invoices = random.integers(100, size=400)
    lines = pd.DataFrame(
        {
            "InvoiceNo": invoices,
            "CustomerID": invoices % 30,
            "InvoiceDate": pd.Timestamp("2024-01-01") + pd.to_timedelta(invoices, "D"),
            "Description": random.choice(["tea", "jam", "rye"], 400),
            "Quantity": random.integers(1, 9, 400),
            "UnitPrice": random.lognormal(0, 2, 400),
        }
    )
    data = cd.load(lines, view="customers")
    # Recency counts back from the last day, so the last buyer stays in.
    buyers = sorted({3, 4, invoices.max() % 30})
    found = data.transform(lines[lines["CustomerID"].isin(buyers)])
    np.testing.assert_array_equal(found, data.features.iloc[buyers])


def test_series_keep_their_own_scaling():
    walks = pd.DataFrame(RANDOM.normal(size=(40, 12)).cumsum(axis=0) + 99).add_prefix("s")
    data = cd.load(walks, kind="series")
    same(data.transform(walks), data.features)


def test_a_distance_matrix_takes_no_new_rows():
    gaps = np.abs(np.subtract.outer(*[[0.0, 1, 3, 7]] * 2))
    with refused(api.NO_NEW_ROWS):
        cd.load(gaps, kind="distances").transform(gaps)


def test_damaged_recipes(recipe):
    text = recipe.read_text()
    for damaged, problem in [
        (text[:-99], stored.NOT_A_RECIPE),
        (b"\x80\x04", stored.NOT_A_RECIPE),
        ("[" * 100_000, stored.NOT_A_RECIPE),
        (text.replace('"version": 1', '"version": 2'), stored.NEWER_RECIPE),
        (text.replace('"log": [', '"lag": ['), fitted.DAMAGED_RECIPE),
        (text.replace('"spread":', '"spread":-'), fitted.DAMAGED_RECIPE),
        (text.replace('"idf":[', '"idf":[1,'), fitted.DAMAGED_RECIPE),
        (text.replace('"unit":1.0', '"unit":NaN'), fitted.DAMAGED_RECIPE),
        (text.replace('"unit":1.0,', ""), fitted.DAMAGED_RECIPE),
    ]:
        with refused(problem):
            stored.read_recipe(damaged)


def places(node):
    keys = (
        node if isinstance(node, dict) else range(len(node))[:3] if isinstance(node, list) else ()
    )
    for key in keys:
        yield node, key
        yield from places(node[key])


TEXT = stored.recipe_text(loaded(FIRST, pca=3, **SETTINGS))


@given(st.integers(0), st.sampled_from([None, -1, 0, 1e308, "", "text", "date", [], {}, True]))
def test_a_recipe_with_any_value_changed_works_or_is_refused(position, value):
    content = json.loads(TEXT)
    every = list(places(content))
    node, key = every[position % len(every)]
    node[key] = value
    with contextlib.suppress(cd.InputError):
        data = dataset.load(FIRST, stored.read_recipe(json.dumps(content)))
        assert np.isfinite(data.take("features").values).all()


def test_a_failed_save_leaves_the_old_file(first, recipe, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = recipe.read_text()
    monkeypatch.setattr(os, "fsync", full)
    with refused(writing.CANNOT_SAVE, "No space"):
        cd.load(FIRST).save_recipe(recipe)
    assert (recipe.read_text(), list(recipe.parent.iterdir())) == (before, [recipe])


@pytest.mark.parametrize(
    ("known", "new", "same"),
    [
        (["Yes", "No"], ["yes", "no", "NO"], ["Yes", "No", "No"]),
        (["M", "F"], ["m", "f", "F"], ["M", "F", "F"]),
        (["NY", "CA"], ["ny", "ca"], ["NY", "CA"]),
        (["mW", "kW"], ["mW", "MW"], ["mW", "unseen"]),
        (["mW", "MW"], ["mw", "MW"], ["unseen", "MW"]),
    ],
)
def test_short_levels_match_in_another_case_unless_that_is_ambiguous(known, new, same):
    first = cd.load(pd.DataFrame({"answer": known * 3, "size": np.arange(6.0) ** 2}))
    found, expected = (
        first.transform(pd.DataFrame({"answer": a, "size": 1.5})) for a in (new, same)
    )
    pd.testing.assert_frame_equal(found, expected)

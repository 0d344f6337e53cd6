import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import minmax_scale, robust_scale

from clusterdeck.engine import dataset, recipe
from clusterdeck.engine.features import handling, names, preparation, prepared
from clusterdeck.engine.features.principal import projected
from clusterdeck.engine.features.rows import from_rows
from clusterdeck.engine.reading import limits
from clusterdeck.engine.recipe import Recipe, setting
from tests.engine.loading import baskets, from_file, loaded, refused, roles, said, values

ROWS = 30
RANDOM = np.random.default_rng(0)
CUSTOMERS = pd.DataFrame(
    {
        "customerID": RANDOM.permutation(ROWS) + 500,
        "n": np.arange(1, ROWS + 1),
        "name": [f"person {n}" for n in range(ROWS)],
        "comment": [f"said thing {n % 25}" for n in range(ROWS)],
        "joined": pd.date_range("2024-01-01", periods=ROWS).strftime("%d %b %Y"),
        "country": "UK",
        "blank": np.nan,
        "Species": ["a", "b"] * 15,
        "paid": RANDOM.permutation(ROWS) * 7,
        "plan": ["basic", "plus", "pro"] * 10,
    }
)


def test_roles_are_inferred_and_explained():
    data = loaded(CUSTOMERS)
    expected = ["id"] * 3 + ["ignored"] * 4 + ["label", "feature", "feature"]
    assert list(roles(data).values()) == expected
    assert all(c.note and c.name in said(data) for c in data.columns if c.role != "feature")
    assert data.take("features").names == ("paid", "plan=basic", "plan=plus", "plan=pro")


def test_named_columns_and_those_of_an_array_are_always_features():
    chosen = ["customerID", "n", "joined", "country"]
    features = loaded(CUSTOMERS, columns=chosen, scale="none").take("features")
    assert features.names == ("customerID", "n", "joined", "country=UK")
    assert np.diff(features.values[:, 2]).tolist() == [1] * (ROWS - 1)
    assert values(np.column_stack([np.arange(5), np.ones(5), [3, 1, 4, 1, 5]])).shape == (5, 3)


def test_ignore_and_labels():
    found = roles(loaded(CUSTOMERS, ignore="Plan", labels=["name"]))
    assert (found["plan"], found["name"]) == ("ignored", "label")
    with refused(names.UNKNOWN_COLUMN, "Did you mean 'paid'"):
        loaded(CUSTOMERS, columns="payd")


@pytest.mark.parametrize("role", ["feature", "label", "id", "ignored"])
@pytest.mark.parametrize("name", CUSTOMERS.columns)
@pytest.mark.parametrize("start", [{}, {"columns": ["paid", "n"], "log": "paid"}])
def test_a_new_role_for_one_column_moves_no_other(start, name, role):
    before = loaded(CUSTOMERS, **start)
    after = loaded(CUSTOMERS, **start | before.recipe.role_changes(name, role))
    assert roles(after)[name] == ("ignored" if (name, role) == ("blank", "feature") else role)
    others = [
        [column for column in data.columns if column.name != name] for data in (before, after)
    ]
    assert others[0] == others[1]


def test_leaving_out_the_last_feature_promotes_no_row_number():
    assert roles(loaded(CUSTOMERS[["n", "paid"]], ignore="paid"))["n"] == "id"
    assert roles(loaded(CUSTOMERS[["n"]]))["n"] == "feature"


def test_a_file_can_mark_its_columns_and_the_user_can_overrule_it():
    marks = ("plan", "label"), ("paid", "id")
    table = replace(dataset.read(CUSTOMERS[["plan", "paid", "n"]]), marked=marks)
    assert list(roles(dataset.prepare(table, Recipe())).values()) == ["label", "id", "feature"]
    data = dataset.prepare(table, Recipe.of(include="paid"))
    assert roles(data)["paid"] == "feature"
    assert data.take("features").classes.tolist() == [0, 1, 2] * 10


def test_few_whole_numbers_are_pointed_out_but_stay_a_feature():
    frame = CUSTOMERS[["paid"]].assign(region=[3, 1, 2] * 10, dose=[0.5, 1, 2] * 10)
    data = loaded(frame)
    assert ["code" in column.note for column in data.columns] == [False, True, False]
    assert set(roles(data).values()) == {"feature"}


def test_an_image_keeps_its_channels_on_one_scale():
    pixels = np.random.default_rng(3).uniform(size=(12, 3)) * [255, 20, 0]
    table = replace(dataset.read(pixels), image=(3, 4))
    found = from_rows("key", table, Recipe(kind="table")).take("features")
    np.testing.assert_allclose(found.values, (pixels - pixels.mean()) / pixels.std(ddof=1))
    assert found.image == (3, 4)


@pytest.mark.parametrize(
    ("scale", "oracle"),
    [
        ("standard", lambda x: (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)),
        ("robust", robust_scale),
        ("minmax", minmax_scale),
        ("none", lambda x: x),
    ],
)
def test_scales(scale, oracle):
    x = np.random.default_rng(1).lognormal(size=(3000, 30)) * np.arange(1, 31)
    features = loaded(x, scale=scale).take("features")
    np.testing.assert_allclose(features.values, oracle(x), atol=1e-12)
    np.testing.assert_allclose(features.values * features.factor + features.offset, x, atol=1e-9)


@given(
    arrays(float, st.tuples(st.integers(2, 6), st.integers(1, 3)), elements=st.floats()),
    st.sampled_from(["standard", "robust", "minmax"]),
)
def test_any_floats_scale_to_finite_values(x, scale):
    x[0] = np.nan_to_num(x[0])
    assert np.isfinite(values(x, scale=scale)).all()


def test_a_constant_adds_nothing_and_a_tiny_column_counts_in_full():
    scaled = values(np.column_stack([np.full(1000, 14.62), np.tile([1e-12, 2e-12], 500)]))
    assert not scaled[:, 0].any()
    np.testing.assert_allclose(scaled[:, 1], np.tile([-1, 1], 500), rtol=1e-3)


def test_a_large_offset_costs_no_detail():
    steps = [0, 1, 2, 10, 11, 12]
    data = from_file("x\n" + "\n".join(str(10**9 + step) for step in steps), scale="none")
    assert (data.take("features").values[:, 0] - 10**9).tolist() == steps
    np.testing.assert_allclose(values(np.add(steps, 1e9)), values(np.array(steps)))


def test_what_is_filled_or_dropped_is_stated():
    data = from_file("a,b,c\n1,5,\n2,,\n4,inf,\n8,7,\n9,9,\n3,-inf,\n", scale="none")
    assert data.take("features").values.T.tolist() == [[1, 2, 4, 8, 9, 3], [5, 7, 9, 7, 9, 5]]
    for words in ("median: b (1)", "extremes: b (2)", "(no values): c"):
        assert words in said(data)


def test_log():
    frame = pd.DataFrame({"a": [1, 10, 100], "b": [0, 9, 99], "c": [-1, 5, 2]})
    features = loaded(frame, log=["a", "b"], scale="none").take("features")
    assert features.names == ("log(a)", "log(1 + b)", "c")
    np.testing.assert_allclose(features.values[:, :2].T, [np.log([1, 10, 100])] * 2)
    signed = loaded(frame, log="c", scale="none").take("features")
    assert signed.names[2] == "signed log(c)"
    np.testing.assert_allclose(signed.values[:, 2], np.log([1 / 2, 6, 3]))
    with refused(handling.NO_NUMBERS):
        loaded(CUSTOMERS, log="plan")


@pytest.mark.parametrize("scale", ["standard", "robust", "minmax", "none"])
@pytest.mark.parametrize("levels", [2, 5, 200])
def test_no_category_outweighs_a_number(scale, levels):
    random = np.random.default_rng(2)
    kinds = [f"kind {n}" for n in random.integers(levels, size=2000)]
    scaled = values(pd.DataFrame({"x": random.normal(0, 50, 2000), "c": kinds}), scale=scale)
    number, *category = scaled.var(axis=0)
    assert 0.1 * number < sum(category) <= number
    assert len(category) == {2: 1, 5: 5, 200: Recipe().max_levels + 1}[levels]


def test_a_missing_category_is_a_level():
    data = loaded(pd.DataFrame({"c": ["a", "b", None, "a", "N/A"]}))
    features = data.take("features")
    assert features.names == ("c=a", "c=b", "c=(missing)")
    assert (features.values * features.factor).argmax(axis=1).tolist() == [0, 1, 2, 0, 2]


def test_refusals(monkeypatch):
    with refused(prepared.ONE_ROW):
        from_file("x,y\n1,2\n").take("features")
    with refused(prepared.NO_FEATURES, "differs in every row"):
        values(CUSTOMERS[["name", "joined"]])
    with refused(prepared.NOT_OFFERED):
        loaded(CUSTOMERS).take("sequences")
    with refused(preparation.TOO_LARGE_UNSCALED):
        values(np.array([1e200, 0]), scale="none")
    data = loaded(CUSTOMERS)
    monkeypatch.setattr(limits, "MAX_CELLS", 3 * ROWS)
    with refused(preparation.MATRIX_TOO_LARGE):
        data.take("features")


def test_one_table_serves_many_recipes():
    table = dataset.read(CUSTOMERS)
    first, again, other = (
        dataset.prepare(table, Recipe(scale=s)) for s in ("none", "none", "robust")
    )
    assert first.take("features") is first.take("features")
    assert first.take("features").key == again.take("features").key != other.take("features").key
    assert dataset.prepare(table, first.recipe).key == first.key


@pytest.mark.parametrize("kind", [None, "baskets"])
def test_equal_values_in_different_columns_are_different_items(kind):
    data = from_file("P,Q\nyes,no\nno,yes\n", kind=kind)
    assert baskets(data) == [["P=yes", "Q=no"], ["P=no", "Q=yes"]]


def test_numbers_become_ranges_and_gaps_no_item():
    data = loaded(pd.DataFrame({"age": [*range(20, 40), None], "class": [1, 2, 2] * 7}))
    found = baskets(data)
    assert [basket[0] for basket in found[:20:5]] == [
        f"age={n} to {n + 4}" for n in (20, 25, 30, 35)
    ]
    assert found[-1] == ["class=2"]
    assert "age" in data.take("baskets").notices[-1]


def test_a_table_of_ticks_gives_the_ticked_names():
    ticks = pd.DataFrame({"tea": [True, True, True], "jam": [0, 1, 0]})
    assert baskets(loaded(ticks, kind="baskets")) == [["tea"], ["jam", "tea"], ["tea"]]


def test_recipes_are_normalised():
    loose = Recipe.of(columns=[0, 1], ignore="a", scale="None", case=3, kind=None)
    assert loose == Recipe(columns=("0", "1"), ignore=("a",), scale="none", case="3")
    with refused(recipe.UNKNOWN_ARGUMENT):
        Recipe.of(colums=[])
    with refused(setting.BAD_CHOICE):
        Recipe.of(scale="z")
    with refused(setting.NOT_ONE_VALUE):
        Recipe.of(case=["a", "b"])


@pytest.mark.parametrize(
    ("module", "heavy"), [("recipe", "numpy"), ("demos", "numba"), ("dataset", "numba")]
)
def test_imports_stay_light(module, heavy):
    code = f"import sys, clusterdeck.engine.{module}\n"
    code += f"print({{'{heavy}', 'sklearn'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_published_values(shared):
    arrests = values(shared / "tables/usarrests.csv")
    variances = np.linalg.eigvalsh(np.cov(arrests.T))[::-1]
    np.testing.assert_allclose(variances, [2.4802416, 0.9897652, 0.3565632, 0.1734301], atol=1e-7)
    assert values(shared / "tables/iris.csv").shape == (150, 4)
    assert values(shared / "shapes/s1.csv").shape == (5000, 2)
    assert len(loaded(shared / "baskets/income_survey.csv.gz").take("baskets").names) == 84
    assert len(loaded(shared / "baskets/titanic.csv").take("baskets").names) == 10


@pytest.mark.parametrize(
    ("cells", "levels"), [("Yes yes No no NO", 2), ("Y y N n", 2), ("A a B b", 4), ("mW MW", 2)]
)
def test_short_answers_merge_across_case_and_codes_do_not(cells, levels):
    data = loaded(pd.DataFrame({"answer": cells.split() * 3}))
    assert data.cleaned("answer").nunique() == levels


@pytest.mark.parametrize("width", [3, 40])
def test_a_row_is_projected_alike_alone_and_among_others(width):
    random = np.random.default_rng(0)
    projection = random.normal(size=width), random.normal(size=(width, 2))
    rows = random.normal(size=(37, width))
    alone = [projected(projection, row[None])[0] for row in rows]
    assert np.array_equal(alone, projected(projection, rows))

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import rankdata
from scipy.stats.mstats import winsorize
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    QuantileTransformer,
    RobustScaler,
)

import clusterdeck as cd
from clusterdeck.engine.features import filters, handling
from clusterdeck.engine.recipe import Recipe, preparing, setting
from tests.engine.loading import features, from_file, loaded, refused, said, values

RANDOM = np.random.default_rng(0)
SKEWED = RANDOM.lognormal(size=(300, 3)) * [1, 10, 1000]
SIZES = ["low", "mid", "high"]
MIXED = pd.DataFrame(
    {
        "spend": SKEWED[:, 2],
        "balance": RANDOM.standard_t(2, 300) * 100,
        "age": RANDOM.integers(18, 80, 300).astype(float),
        "size": RANDOM.choice(SIZES, 300),
        "plan": RANDOM.choice(["basic", "plus", "pro"], 300),
        "member": RANDOM.choice(["no", "yes"], 300),
        "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(RANDOM.integers(999, size=300), "D"),
    }
)


def gapped(x, seed):
    return np.where(np.random.default_rng(seed).random(x.shape) < 0.1, np.nan, x)


@pytest.mark.parametrize(
    ("settings", "oracle"),
    [
        ({"scale": "none"}, [SimpleImputer(strategy="median")]),
        ({"impute": "mean", "scale": "minmax"}, [SimpleImputer(), MinMaxScaler()]),
        (
            {"impute": "zero", "scale": "robust"},
            [SimpleImputer(strategy="constant", fill_value=0), RobustScaler()],
        ),
        (
            {"log": [0, 1, 2], "scale": "robust"},
            [SimpleImputer(strategy="median"), FunctionTransformer(np.log), RobustScaler()],
        ),
    ],
)
@pytest.mark.parametrize("first", [SKEWED, gapped(SKEWED, 1)], ids=["complete", "gapped"])
def test_own_and_new_rows_match_a_scikit_learn_pipeline(settings, oracle, first):
    new, pipeline = gapped(SKEWED[:50] * 1.7, 2), make_pipeline(*oracle).fit(first)
    data = cd.load(first, **settings)
    np.testing.assert_allclose(data.features, pipeline.transform(first), atol=1e-9)
    np.testing.assert_allclose(data.transform(new), pipeline.transform(new), atol=1e-9)


def test_quantiles_match_scikit_learn_and_ties_share_their_mean_rank():
    oracle = QuantileTransformer(n_quantiles=300).fit(SKEWED)
    data = cd.load(SKEWED, quantile=[0, 1, 2], scale="none")
    for rows in (SKEWED, SKEWED * 3 - 1):
        np.testing.assert_allclose(data.transform(rows), oracle.transform(rows), atol=1e-9)
    tied = np.array([0, 0, 0, 5, 7, 7, 100.0])
    ranks = values(tied, quantile=0, scale="none")[:, 0]
    np.testing.assert_allclose(ranks, (rankdata(tied) - 1) / 6)
    np.testing.assert_allclose(
        values(np.round(SKEWED[:, 0]), quantile=0, scale="none")[:, 0],
        (rankdata(np.round(SKEWED[:, 0])) - 1) / 299,
    )


def test_clipping_winsorizes_and_holds_for_new_rows():
    data = cd.load(SKEWED[:, 0], clip=0, clip_share=0.05, scale="none")
    expected = winsorize(SKEWED[:, 0], (0.05, 0.05))
    np.testing.assert_array_equal(data.features["clip(0)"], expected)
    ends = data.transform(np.array([-1e9, 1e9]))["clip(0)"]
    assert ends.tolist() == [expected.min(), expected.max()]


def test_a_new_zero_has_a_logarithm_where_the_first_rows_had_none():
    data = cd.load(np.array([2.0, 4, 8]), log=0, scale="none")
    np.testing.assert_allclose(data.transform(np.array([0, -3, 1.0])).T, [np.log([2, 2, 1])])


def test_rows_with_gaps_are_left_out_counted_and_traced():
    data = from_file("id,a,b,c\nx,1,5,\ny,,6,\nz,4,7,\nu,8,,\nv,9,9,\nw,3,1,\n", impute="drop")
    assert data.frame["id"].tolist() == ["x", "z", "v", "w"]
    assert data.source_rows.tolist() == [0, -1, 1, -1, 2, 3]
    assert len(data.source_frame) == 6
    assert "Left out 2 rows with missing values: a (1), b (1)" in said(data)
    np.testing.assert_allclose(data.take("features").values, values(data.frame[["a", "b"]]))
    with refused(filters.NO_ROWS_LEFT):
        from_file("a,b\n1,\n2,\n,3\n,4\n", impute="drop")


def test_weights_multiply_a_column_of_any_type():
    plain, weighted = features(MIXED), features(MIXED, weights={"Age": 3, "plan": 0.5})
    for source in weighted.sources:
        assert source.weight == {"age": 3, "plan": 0.5}.get(source.name, 1)
        span = slice(source.start, source.stop)
        np.testing.assert_allclose(weighted.values[:, span], source.weight * plain.values[:, span])


@pytest.mark.parametrize(
    "order", [{"size": SIZES}, "size=low<mid<high", {"size": "LOW < Mid<high"}]
)
def test_ordered_levels_are_counted_in_their_order(order):
    expected = OrdinalEncoder(categories=[SIZES]).fit_transform(MIXED[["size"]])
    np.testing.assert_array_equal(values(MIXED[["size"]], ordered=order, scale="none"), expected)


def test_an_ordered_categorical_brings_its_order_unless_that_is_taken_away():
    frame = pd.DataFrame({"size": pd.Categorical(MIXED["size"], SIZES, ordered=True)})
    data = cd.load(frame, scale="none")
    assert data.features["order(size)"].tolist() == frame["size"].cat.codes.tolist()
    assert data.transform({"size": "high"}).iloc[0, 0] == 2
    assert len(features(frame, ordered={"size": []}).names) == 3


def test_an_order_must_hold_every_level():
    with refused(handling.UNORDERED_LEVELS, "'high'"):
        loaded(MIXED, ordered="size=low<mid<hihg")


def test_rare_levels_are_grouped_as_by_scikit_learn():
    kinds = pd.DataFrame({"kind": np.repeat(list("abcdef"), [9, 1, 7, 2, 8, 3])})
    expected = OneHotEncoder(max_categories=4, sparse_output=False).fit_transform(kinds)
    found = features(kinds, max_levels=3)
    assert found.names == ("kind=a", "kind=c", "kind=e", "kind=(other)")
    np.testing.assert_array_equal(found.values, expected)


@pytest.mark.parametrize("keep", [1, 3, 0.5, 0.9, 0.999])
@pytest.mark.parametrize("rows", [300, 6])
def test_pca_matches_scikit_learn(keep, rows):
    x = np.random.default_rng(4).normal(size=(rows + 5, 8)) * 0.6 ** np.arange(8)
    first, oracle = x[:rows], PCA(keep, svd_solver="full").fit(x[:rows])
    data = cd.load(first, pca=keep, scale="none")
    assert data.features.shape == (rows, oracle.n_components_)
    np.testing.assert_allclose(data.transform(x), oracle.transform(x), atol=1e-9)


def test_more_components_than_columns_gives_all_and_says_so():
    found = features(SKEWED, pca=10)
    assert found.names == ("PC1", "PC2", "PC3")
    assert "3 principal components, with 100%" in found.notices[0]


EVERYTHING = {
    "include": "joined",
    "log": ["spend", "balance"],
    "quantile": "age",
    "weights": {"spend": 2, "member": 3, "size": 0.1},
    "ordered": {"size": SIZES},
}


@pytest.mark.parametrize("scale", ["standard", "robust", "minmax", "none"])
@pytest.mark.parametrize("pca", [None, 20])
def test_points_are_restored_to_the_own_units(scale, pca):
    found = features(MIXED, scale=scale, pca=pca, **EVERYTHING)
    restored = found.units.restore(found.values)
    pd.testing.assert_frame_equal(restored, MIXED, check_dtype=False, check_categorical=False)
    np.testing.assert_array_equal(found.units.enter(MIXED.iloc[::-1, ::-1]), found.values[::-1])
    np.testing.assert_allclose(found.units.enter(restored), found.values, atol=1e-6)


def test_names_say_what_factor_and_offset_give():
    found = features(MIXED, **EVERYTHING)
    shown = pd.DataFrame(found.values * found.factor + found.offset, columns=found.names)
    expected = {
        "log(spend)": np.log(MIXED["spend"]),
        "signed log(balance)": np.sign(MIXED["balance"]) * np.log1p(MIXED["balance"].abs()),
        "quantile(age)": (rankdata(MIXED["age"]) - 1) / 299,
        "order(size)": MIXED["size"].map(SIZES.index),
        "plan=pro": MIXED["plan"] == "pro",
        "member=yes": MIXED["member"] == "yes",
    }
    for name, column in expected.items():
        np.testing.assert_allclose(shown[name], column, atol=1e-9)


@given(
    arrays(float, st.tuples(st.integers(2, 7), st.just(2)), elements=st.floats()),
    st.fixed_dictionaries(
        {"scale": st.sampled_from(["standard", "robust", "minmax"])},
        optional={
            "impute": st.sampled_from(["mean", "zero"]),
            "log": st.just(0),
            "quantile": st.just([0, 1]),
            "clip": st.just(0),
            "clip_share": st.floats(0, 0.49),
            "weights": st.just({1: 1e6}),
            "pca": st.sampled_from([1, 0.9]),
        },
    ),
)
def test_any_floats_and_settings_give_finite_features_that_new_rows_repeat(x, settings):
    x[0] = np.nan_to_num(x[0])
    data = cd.load(x, **settings)
    assert np.isfinite(data.features.to_numpy()).all()
    pd.testing.assert_frame_equal(data.transform(x), data.features, check_exact=True)


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"pca": 1.5}, preparing.BAD_COMPONENTS),
        ({"pca": 0}, preparing.BAD_COMPONENTS),
        ({"pca": "many"}, preparing.BAD_COMPONENTS),
        ({"ordered": "size=low"}, preparing.BAD_ORDER),
        ({"ordered": {"size": ["a", "a"]}}, preparing.BAD_ORDER),
        ({"weights": {"age": -1}}, setting.BAD_NUMBER),
        ({"weights": "age"}, setting.NOT_PER_COLUMN),
        ({"clip_share": 0.5}, setting.BAD_NUMBER),
    ],
)
def test_bad_settings(settings, problem):
    with refused(problem):
        Recipe.of(**settings)

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import make_blobs, make_moons

from clusterdeck.engine.features.advice import advice
from clusterdeck.engine.features.summaries import column_summaries
from tests.engine.loading import from_file, loaded

RANDOM, ROWS = np.random.default_rng(0), 400
CLEAN = pd.DataFrame(
    {
        "age": RANDOM.integers(18, 80, ROWS),
        "height": RANDOM.normal(170, 9, ROWS),
        "score": RANDOM.uniform(-20, 20, ROWS),
        "plan": RANDOM.choice(["basic", "plus", "pro"], ROWS),
    }
)
TAIL = RANDOM.lognormal(3, 1.2, ROWS)


def planted(value, count):
    return np.where(np.arange(ROWS) < count, value, CLEAN["height"].to_numpy()[::-1])


@pytest.mark.parametrize(
    ("column", "settings", "changes"),
    [
        (TAIL, {"log": "age"}, {"log": ["age", "x"]}),
        (TAIL.round(), {}, {"log": ["x"]}),
        (TAIL / 1e6 * (np.arange(ROWS) > 0), {}, {"quantile": ["x"]}),
        (5000 - TAIL, {}, {"quantile": ["x"]}),
        (planted(1750.5, 1), {}, {"clip": ["x"]}),
        (planted(1750.5, 7), {}, {"clip": ["x"], "clip_share": 0.02}),
        (planted(-200, 30), {}, {"missing": ["-200"]}),
        (planted(9999, 4), {}, {"missing": ["9999"]}),
        (CLEAN["height"] / 2.54 + RANDOM.normal(0, 0.1, ROWS), {}, {"ignore": ["x"]}),
        (CLEAN["plan"].map({"basic": "C", "plus": "A", "pro": "B"}), {}, {"ignore": ["x"]}),
        (RANDOM.integers(1, 5, ROWS), {"log": "x"}, {"types": {"x": "category"}, "log": []}),
        (RANDOM.normal(0, 1000, ROWS), {"scale": "none"}, {"scale": "standard"}),
        (RANDOM.normal(size=ROWS), {"weights": {"x": 9, "age": 2}}, {"weights": {"age": 2}}),
    ],
)
def test_each_fault_gets_one_fix_that_ends_the_advice(column, settings, changes):
    frame = CLEAN.assign(x=column)
    (found,) = advice(loaded(frame, **settings))
    assert (found.column, found.changes) == ("x", changes)
    assert "x" in found.text.replace("extreme", "")
    assert advice(loaded(frame, **settings | changes)) == []


def test_a_code_that_is_a_real_value_elsewhere_stays_one_there():
    frame = CLEAN.assign(x=planted(-9, 30), change=np.arange(ROWS) % 41 - 20)
    (found,) = advice(loaded(frame))
    gaps = {c.name: c.missing for c in loaded(frame, **found.changes).columns if c.missing}
    assert gaps == {"x": 30}


@pytest.mark.parametrize("seed", range(15))
def test_clean_data_and_plain_clusters_get_none(seed):
    random = np.random.default_rng(seed)
    for x in (
        random.normal(size=(30 * 5 ** (seed % 5), 4)),
        random.integers(100, size=(300, 3)),
        make_blobs(300, 3, centers=2 + seed % 5, random_state=seed)[0],
        make_blobs([250, 35], centers=[[0, 0], [40, 40]], random_state=seed)[0],
        make_moons(300, noise=0.05, random_state=seed)[0],
    ):
        assert advice(loaded(x)) == []
    assert advice(loaded(CLEAN)) == []


def test_many_columns_with_one_fault_take_one_click():
    x = np.random.default_rng(1).lognormal(0, 1.2, size=(500, 6))
    (found,) = advice(loaded(x))
    assert found.changes == {"log": list("012345")}


def test_a_dominant_column_is_found_among_thousands():
    x = np.random.default_rng(2).normal(size=(25, 2000))
    x[:, 1500] *= 500
    assert advice(loaded(x, scale="none"))[0].column == "1500"


@given(arrays(float, (24, 2), elements=st.floats()), st.sampled_from(["none", "robust", None]))
def test_any_floats_are_described_and_summarised_as_json(x, scale):
    data = loaded(x, scale=scale)
    summaries = column_summaries(data)
    for described in (data.describe(), summaries):
        assert json.loads(json.dumps(described, allow_nan=False)) == described
    for column in data.columns:
        summary = summaries[column.name]
        assert sum(summary["counts"]) + summary["other"] + column.missing == len(x)


def test_the_described_recipe_loads_the_same_data():
    data = loaded(CLEAN, log="AGE", ordered="plan=basic<plus<pro", where="score > 0", pca=2)
    again = loaded(CLEAN, **json.loads(json.dumps(data.describe()))["recipe"])
    assert again.recipe == data.recipe.changed(scale="standard")


def test_summaries_match_numpy_and_pandas():
    frame = CLEAN.assign(day=pd.date_range("2024-01-30", periods=ROWS).astype(str))
    found = column_summaries(loaded(frame, where="age < 60"))
    kept = frame[frame["age"] < 60]
    for name in ("age", "height"):
        summary, column = found[name], kept[name]
        assert summary["counts"] == np.histogram(column, summary["edges"])[0].tolist()
        assert [summary[k] for k in ("low", "high", "distinct")] == [
            *column.agg(["min", "max", "nunique"])
        ]
    assert set(np.diff(found["age"]["edges"])) == {3}
    counts = dict(zip(found["plan"]["levels"], found["plan"]["counts"], strict=True))
    assert counts == kept["plan"].value_counts().to_dict()
    assert (found["day"]["low"], found["day"]["high"]) == (kept["day"].min(), kept["day"].max())


def test_lists_have_no_summaries_and_no_advice():
    data = from_file("tea,jam\nrye\njam,rye,tea\n", kind="baskets")
    assert (column_summaries(data), advice(data)) == ({}, [])


def test_public_tables(shared):
    (code,) = advice(loaded(shared / "messy/air_quality.csv"))
    cured = loaded(shared / "messy/air_quality.csv", **code.changes)
    assert not any("missing" in each.changes for each in advice(cured))
    wholesale = advice(loaded(shared / "tables/wholesale_customers.csv"))
    assert [each.column for each in wholesale] == ["Channel", "Region", "Fresh"]
    assert advice(loaded(shared / "tables/iris.csv")) == []


@pytest.mark.parametrize(
    ("name", "is_outcome"), [("Churn", True), ("is_fraud", True), ("response_time", False)]
)
def test_a_column_named_like_an_outcome_may_be_left_out(name, is_outcome):
    frame = CLEAN.assign(**{name: np.resize(["yes", "no", "no"], ROWS)})
    assert [each.changes for each in advice(loaded(frame))] == [{"ignore": [name]}] * is_outcome

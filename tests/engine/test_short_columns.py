"""Short columns are read and scaled several at a time, and long ones one by one."""

import io
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import MinMaxScaler, RobustScaler

import clusterdeck as cd
from clusterdeck.engine.kinds.roles import repeats
from clusterdeck.engine.reading import levels
from clusterdeck.engine.reading.fields import coded_field, number_field, number_fields, text_field
from clusterdeck.engine.reading.sources import read

SCALERS = {
    "standard": lambda values: (values - values.mean()) / values.std(),
    "minmax": MinMaxScaler().fit_transform,
    "robust": RobustScaler().fit_transform,
}


NAMES = st.sampled_from(
    ["Yes", "yes", "yes.", " no", "no\x1f", "NA", "?", "", "é", "E", "b", "a b"]
)


@given(st.lists(NAMES | st.text("aAb.\0 ", max_size=3) | st.none(), min_size=1))
def test_few_names_are_tidied_as_many_are(cells):
    written = levels.Levels.of(pa.array(cells, levels.TEXT))
    few, remark = levels.tidied(written, levels.NO_CATEGORY)
    with mock.patch.object(levels, "_FEW_NAMES", -1):
        many, same_remark = levels.tidied(written, levels.NO_CATEGORY)
    assert (few.names, few.is_plain, remark) == (many.names, many.is_plain, same_remark)
    assert few.codes.tolist() == many.codes.tolist()


CELLS = st.sampled_from(["oak", "Oak", "NA", "none", "-nan", "inf", "7", "5 kg", "May 2024", None])


@given(st.lists(CELLS, min_size=1, max_size=4), st.integers(1, 40))
def test_coded_cells_give_the_field_of_their_texts(cells, copies):
    text = pa.array(cells[:1] * copies + cells, levels.TEXT)
    coded, spelled = coded_field("c", levels.Levels.of(text)), text_field("c", text)
    assert (coded.type, coded.missing, coded.remark) == (
        spelled.type,
        spelled.missing,
        spelled.remark,
    )
    assert coded.states().spelled() == spelled.states().spelled()


def mixed(rows, copies):
    random = np.random.default_rng(rows)
    makers = {
        "single": lambda: random.normal(size=rows).astype(np.float32),
        "whole": lambda: random.integers(50, size=rows),
        "word": lambda: pd.Categorical(random.choice(["yew", "ash"], rows), ["yew", "oak", "ash"]),
        "double": lambda: random.normal(1e6, size=rows),
    }
    return pd.DataFrame({f"{n}{at}": make() for at in range(copies) for n, make in makers.items()})


@given(st.lists(st.tuples(st.floats(), st.floats(width=32), st.integers(-9, 9)), min_size=1))
def test_fields_that_are_measured_together_are_those_measured_alone(rows):
    types = np.float64, np.float32, np.int32
    columns = list(map(np.array, zip(*rows, strict=True), types))
    for field, column in zip(number_fields(list("abc"), columns), columns, strict=True):
        with np.errstate(invalid="ignore"):
            alone = number_field(field.name, column.astype(float))
        np.testing.assert_array_equal(field.numbers, alone.numbers)
        np.testing.assert_array_equal(field.extent, alone.extent)
        assert field.missing == alone.missing


@pytest.mark.parametrize(("rows", "copies"), [(30, 2), (5000, 10), (70_000, 1)])
@pytest.mark.parametrize("scale", SCALERS)
def test_any_number_of_columns_at_a_time_gives_the_same_scales(rows, copies, scale):
    frame = mixed(rows, copies)
    numbers = frame.select_dtypes("number").astype(float)
    features = cd.load(frame.to_parquet(), kind="table", scale=scale).features[list(numbers)]
    np.testing.assert_allclose(features, SCALERS[scale](numbers), atol=1e-8)


def test_a_run_builds_no_frame_and_the_frame_is_then_that_of_pandas():
    raw = mixed(200, 2).to_parquet()
    data = cd.load(raw)
    assert len(data.run("kmeans", k=2).labels) == 200
    assert "frame" not in vars(data._dataset.shown)
    pd.testing.assert_frame_equal(read(raw).frame, pd.read_parquet(io.BytesIO(raw)))


@given(st.lists(st.integers(0, 12) | st.just(np.nan), min_size=1), st.sampled_from([0, 0.1, 0.47]))
def test_repeats_are_counted_wherever_they_stand(cells, share):
    filled = pd.Series([0, *cells], dtype=float).dropna()
    field = number_field("id", np.array([0, *cells], float))
    assert repeats(field, share) == (filled.nunique() < (1 - share) * len(filled))

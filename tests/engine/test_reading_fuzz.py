"""Whatever the bytes, loading gives sound inputs for the methods, or an InputError."""

import gzip
import json
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.recipe.shaping import KINDS
from tests.engine.loading import from_file

pytestmark = pytest.mark.filterwarnings("error")

CELLS = (
    *("", " ", "a", "b", "Tea", "tea", "é", "NA", "nan", "inf", "-", "Total", "true", "#", "x y"),
    *("0", "1", "2", "007", "-1", "-2", "1.5", "1,5", "1.234", "1e308", "-1e308", "5e-324", "(3)"),
    *(
        "9007199254740993",
        "²",
        "2024-01-31",
        "01/02/2024",
        "31/31/24",
        "09:30",
        "1 Feb 2024 9:05pm",
    ),
)
MARKS = (",", ",", ";", "\t", " ", "|", "\n", "\n", "\r", '"', "'", "\\", "\0", "\x85", "@", "<1>")
NAMES = ("case", "event", "time", "date", "order", "item", "id", "label", "x", "")
SETTINGS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from((None, *KINDS)),
        "scale": st.sampled_from(("standard", "robust", "minmax", "none")),
        "per_step": st.sampled_from(("all", "top")),
    }
)


@st.composite
def tables(draw):
    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=4))
    pools = [draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3)) for _ in names]
    rows = draw(st.lists(st.tuples(*map(st.sampled_from, pools)), max_size=7))
    return "\n".join(map(draw(st.sampled_from(",;\t ")).join, [names, *rows])).encode()


@st.composite
def damaged(draw):
    frame = pd.DataFrame({"a": [1.5, None, 3], "b": ["x", "y", None], "c": [1, 2, 2]})
    raw = bytearray(
        draw(st.sampled_from([frame.to_parquet(), gzip.compress(b"a,b\n1,2", mtime=0)]))
    )
    for at in draw(st.lists(st.integers(0, len(raw) - 1), max_size=3)):
        raw[at] = draw(st.integers(0, 255))
    return bytes(raw)


def assert_sound(data, packed):
    assert len(packed) == len(data)
    if hasattr(packed, "values"):
        assert packed.values.shape == (len(data), len(packed.names))
        assert packed.values.flags.c_contiguous
        assert np.isfinite(packed.values).all()
        return
    ordered = hasattr(packed, "case_starts")
    starts = packed.element_starts if ordered else packed.starts
    assert (starts.dtype, packed.items.dtype) == (np.int64, np.int32)
    assert (starts[0], starts[-1]) == (0, len(packed.items))
    assert (np.diff(starts) >= ordered).all()
    assert all((np.diff(group) > 0).all() for group in np.split(packed.items, starts))
    assert set(packed.items.tolist()) == set(range(len(packed.names)))
    assert list(packed.names) == sorted(set(packed.names))


SOUP = st.lists(st.sampled_from(CELLS + MARKS * 3), max_size=40).map(lambda s: "".join(s).encode())


@pytest.mark.parametrize("files", [st.binary(max_size=60), SOUP, tables(), damaged()], ids="bstd")
@settings(max_examples=200)
@given(data=st.data(), recipe=SETTINGS)
def test_any_bytes_give_a_dataset_or_an_input_error(files, data, recipe):
    raw = data.draw(files)
    try:
        dataset = from_file(raw, **recipe)
    except InputError:
        return
    assert json.loads(json.dumps(dataset.describe()))["rows"] == len(dataset) > 0
    for what in dataset.offers:
        with suppress(InputError):
            assert_sound(dataset, dataset.take(what))

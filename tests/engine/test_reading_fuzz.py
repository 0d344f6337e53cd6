"""Whatever the bytes, loading gives sound inputs for the methods, or an InputError."""

import gzip
import json
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.recipe.shaping import KINDS
from tests.engine import files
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
    # Series that share their times are the events of one stream.
    streamed = data.kind == "series" and hasattr(packed, "case_starts")
    assert len(packed) in ({1, len(data)} if streamed else {len(data)})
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


@pytest.mark.parametrize("source", [st.binary(max_size=60), SOUP, tables(), damaged()], ids="bstd")
@settings(max_examples=200)
@given(data=st.data(), recipe=SETTINGS)
def test_any_bytes_give_a_dataset_or_an_input_error(source, data, recipe):
    raw = data.draw(source)
    try:
        dataset = from_file(raw, **recipe)
    except InputError:
        return
    assert json.loads(json.dumps(dataset.describe()))["rows"] == len(dataset) > 0
    for what in dataset.offers:
        with suppress(InputError):
            assert_sound(dataset, dataset.take(what))


FRAME = pd.DataFrame({"a": [1.5, None], "b": ["x", None], "c": [[1], []]}, index=["p", "q"])
IMAGE = Image.fromarray(np.arange(48, dtype=np.uint8).reshape(4, 3, 4))
ARFF = "@relation r\n@attribute a real\n@attribute 'b' {x,y}\n@attribute c date 'd/M/y'\n@data\n"
SAMPLES = {
    "parquet": FRAME.to_parquet(compression=None),
    "zip": files.zipped({"a.csv": "a,b\n1,2\n", "b.json": "[[1],[2,3]]"}, zipfile.ZIP_STORED),
    "npy": files.npy(np.array([(1.5, "a", 3)], dtype=[("x", "f4"), ("s", "U1"), ("t", "M8[D]")])),
    "plain npy": files.npy(np.eye(2, dtype="f4")),
    **{name: files.picture(IMAGE, name) for name in ("PNG", "TIFF", "GIF", "BMP", "WEBP")},
    "JPEG": files.picture(IMAGE.convert("RGB"), "JPEG"),
    "json": FRAME.to_json(orient="split").encode(),
    "arff": f"{ARFF}1.5,x,1/2/2024\n?,'y',?\n".encode(),
    "sparse arff": f"{ARFF}{{0 1.5,1 y}}\n{{2 '1/2/2024'}}\n".encode(),
    "orange": b"a\tb\tc\nc\tx y\tt\n\tclass\tmeta\n1.5\tx\t2024-01-31\n?\ty\t?\n",
    "orange basket": b'"a"=1.5,b=2|x\n"a"=3,b|y\n',
    "spade": b"1 10 2 C D\n1 15 3 A B C\n2 10 1 A\n",
}
KIND = st.sampled_from((None, None, "table", "baskets", "sequences", "image"))
HOW = st.fixed_dictionaries(
    {},
    optional={
        "separator": st.sampled_from(("comma", "space", "none", "1", "\\", "'")),
        "decimal": st.sampled_from(".,"),
        "header": st.integers(0, 3),
        "footer": st.integers(0, 2),
        "encoding": st.sampled_from(("utf-8", "utf-16", "cp1252", "utf-7")),
        "missing": st.lists(st.sampled_from(CELLS), max_size=2),
        "date_order": st.sampled_from(("dmy", "mdy")),
        "types": st.dictionaries(
            st.sampled_from((*NAMES, "a", "b", "c")),
            st.sampled_from(("numeric", "category", "text", "date")),
        ),
    },
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from((*CELLS, "\ud800")),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(("a", "b", "0", "1", "columns", "data", "index")), inner)
    ),
    max_leaves=12,
)


@st.composite
def mutated(draw, sample):
    raw = bytearray(sample)
    for at in draw(st.lists(st.integers(0, len(raw) - 1), min_size=1, max_size=3)):
        raw[at] = draw(st.integers(0, 255) | st.sampled_from(sample))
    return bytes(raw[: draw(st.none() | st.none() | st.integers(0, len(raw)))])


def assert_table_or_input_error(raw, kind=None, **how):
    try:
        table = files.table_of(raw, kind, **how)
    except InputError:
        return
    rows = len(table.frame)
    assert rows > 0
    if table.lists is not None:
        assert len(table.lists) == rows
        return
    assert [len(values) for values in files.cells(table).values()] == [rows] * len(table.fields)
    assert [field.name for field in table.fields] == list(table.frame.columns)


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
@settings(max_examples=60)
@given(data=st.data(), kind=KIND)
def test_a_damaged_file_of_any_format(sample, data, kind):
    assert_table_or_input_error(data.draw(mutated(sample)), kind)


@settings(max_examples=15)
@given(mutated(Path(__file__).with_name("sales.xls").read_bytes()))
def test_a_damaged_workbook(raw):
    assert_table_or_input_error(raw)


@settings(max_examples=300)
@given(st.lists(JSON, min_size=1, max_size=3), KIND)
def test_any_json(values, kind):
    assert_table_or_input_error("\n".join(map(json.dumps, values)), kind)


@settings(max_examples=300)
@given(tables() | SOUP | st.sampled_from(list(SAMPLES.values())), KIND, HOW)
def test_any_settings(raw, kind, how):
    assert_table_or_input_error(raw, kind, **how)

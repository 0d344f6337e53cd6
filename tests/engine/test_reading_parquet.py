"""Parquet: its encodings and types, and what pandas keeps in its metadata."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.parquet import _within_limit
from clusterdeck.engine.reading.sources import read
from clusterdeck.engine.running.cache import size_in_bytes
from tests.engine.loading import from_file, loaded, roles

FRAME = pd.DataFrame({"size": [1.5, 4.0, 2.5, 9.0], "shop": pd.Categorical([30, 10, None, 10])})


@pytest.mark.parametrize(
    "index",
    [pd.RangeIndex(4), pd.RangeIndex(101, 105, name="who"), pd.RangeIndex(9, 1, -2, name="who")],
)
def test_a_saved_frame_reads_as_the_frame_itself(index):
    frame = FRAME.set_axis(index)
    saved, given = from_file(frame.to_parquet()), loaded(frame)
    assert roles(saved) == roles(given)
    assert saved.take("features").names == given.take("features").names
    if index.name:
        assert saved.frame["who"].tolist() == list(index)


def parquet(table, **options):
    out = io.BytesIO()
    pyarrow.parquet.write_table(table, out, **options)
    return out.getvalue()


def test_texts_count_towards_the_limit_once_for_each_row(monkeypatch):
    raw = parquet(pa.table({"note": ["x" * 1000, "y" * 1000] * 50}))
    monkeypatch.setattr(limits, "MAX_BYTES", 120_000)
    assert len(from_file(raw)) == 100
    raw = parquet(pa.table({"note": ["x" * 1000] * 125}))
    with pytest.raises(InputError) as caught:
        from_file(raw)
    assert caught.value.problem is limits.TOO_MANY_BYTES


def test_a_cache_counts_texts_that_are_not_spelled_out_yet():
    table = read(parquet(pa.table({"note": ["x" * 1000, "y" * 3000, None] * 1000})))
    assert size_in_bytes(table) == pytest.approx(table.frame["note"].nbytes, rel=0.05)


def test_batches_that_need_no_measuring_count_too(monkeypatch):
    """The first of three cannot pass the limit, whatever it holds."""
    batch = pa.record_batch({"note": pa.array(["x" * 1000] * 10).dictionary_encode()})
    monkeypatch.setattr(limits, "MAX_BYTES", 25_000)
    assert len(_within_limit([batch] * 2)) == 2
    with pytest.raises(InputError):
        _within_limit([batch] * 3)


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_is_read_in_each_encoding(encoding):
    shops = ["north", "south", None, "north", "south", "north"]
    table = pa.table({"shop": shops, "size": [1.5, 4.0, 2.5, 9.0, 3.0, 7.0]})
    data = from_file(parquet(table, use_dictionary=False, column_encoding={"shop": encoding}))
    assert data.frame["shop"].fillna("-").tolist() == [shop or "-" for shop in shops]
    assert data.take("features").names[:2] == ("shop=north", "shop=south")


@pytest.mark.parametrize(
    "kind", [pa.large_string(), pa.string_view(), pa.binary(), pa.binary_view()], ids=str
)
def test_other_types_of_text_read_alike(kind):
    shops = pa.array(["north", "south", "north", "east"])
    plain, other = (from_file(parquet(pa.table({"shop": s}))) for s in (shops, shops.cast(kind)))
    pd.testing.assert_frame_equal(plain.feature_frame(), other.feature_frame())


@pytest.mark.parametrize("group_rows", [7, 1000])
def test_every_type_reads_as_pandas_reads_it(group_rows, tmp_path):
    random, grades = np.random.default_rng(0), ["low", "unused", "mid", "high"]
    frame = pd.DataFrame(
        {
            "single": random.normal(size=40).astype(np.float32),
            "gapped": np.where(np.arange(40) % 9, random.normal(size=40), np.nan),
            "count": random.integers(99, size=40),
            "long": 2**60 + np.arange(40),
            "word": sorted(random.choice(["oak", "elm", "Elm", "ash"], 40), reverse=True),
            "grade": pd.Categorical.from_codes(random.choice([-1, 0, 2, 3], 40), grades, True),
            "kind": pd.Categorical.from_codes(random.choice([0, 3], 40), grades),
            "day": pd.date_range("2024-01-01", periods=40, tz="Asia/Tokyo"),
        }
    )
    frame["ticked"] = frame["count"] > 30
    frame["date"] = frame["day"].dt.date
    frame["price"] = [Decimal(int(count)) / 100 for count in frame["count"]]
    frame.to_parquet(path := tmp_path / "table", row_group_size=group_rows)
    ours, given = loaded(path), loaded(frame)
    pd.testing.assert_frame_equal(ours.frame, pd.read_parquet(path))
    assert ours.columns == given.columns
    pd.testing.assert_frame_equal(ours.feature_frame(), given.feature_frame())
    assert ours.cells("long").text[39].as_py() == str(2**60 + 39)

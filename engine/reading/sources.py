"""The one way in: any source, to the reader that suits it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from clusterdeck.engine.cache import content_key
from clusterdeck.engine.problems import Problem
from clusterdeck.engine.reading import layout
from clusterdeck.engine.reading.delimited import read_delimited
from clusterdeck.engine.reading.frames import read_array, read_frame, read_parquet
from clusterdeck.engine.reading.lines import read_separated, read_spaced, read_spmf
from clusterdeck.engine.reading.lists import read_lists
from clusterdeck.engine.reading.sample import Dialect, dialect_of, head_of, sample_rows, tail_of
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.unpack import OTHER_FORMAT, file_bytes, unpacked, utf8_lines
from clusterdeck.engine.recipe.reading import Reading

BAD_SOURCE = Problem(
    "Cannot load a {type}. Give a path, a DataFrame, a 2-D array or a list of lists."
)

_SEPARATED_NUMBER = re.compile(rb"(?m)^[\d ]*+[,;|\t]").search


def read(
    source: object, kind: str | None = None, name: str | None = None, how: Reading | None = None
) -> Table:
    """The slow half of loading. `kind` settles whether lines are rows, baskets or sequences."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        return read_bytes(file_bytes(path), kind, name or path.name)
    name = name or "data"
    if isinstance(source, pd.DataFrame):
        return read_frame(source, name)
    wants_lists = kind in ("baskets", "sequences")
    if isinstance(source, pd.Series) and not wants_lists:
        return read_frame(source.to_frame(), name)
    if isinstance(source, np.ndarray):
        flags = source.dtype.kind in "biuf" and kind == "baskets" and np.isin(source, (0, 1)).all()
        if flags or not wants_lists or not source.ndim:
            return read_array(source, name)
    file_like_or_sparse = hasattr(source, "read") or hasattr(source, "toarray")
    if (
        isinstance(source, Mapping | bytes)
        or file_like_or_sparse
        or not isinstance(source, Iterable)
    ):
        raise BAD_SOURCE.error(type=type(source).__name__)
    return read_lists(source, kind, name)


def read_bytes(raw: bytes, kind: str | None, name: str) -> Table:
    raw = unpacked(raw)
    key = content_key(np.frombuffer(raw, np.uint8))
    if raw.startswith(b"PAR1") and b"\0" in raw:
        return read_parquet(key, name, raw)
    data = utf8_lines(raw)
    del raw  # A large file should not be held twice.
    head, tail = head_of(data), tail_of(data)
    words = layout.word_rows(head + tail)
    may_be_lists = kind not in ("table", "events")
    asked, ordered = kind in ("baskets", "sequences"), kind == "sequences"
    if kind != "table" and layout.is_spmf(words):
        return read_spmf(key, name, data)
    if layout.is_spade(words):
        raise OTHER_FORMAT.error(format="a SPADE file (sequence, time, size, items)")
    numbered = bool(layout.numbered_rows(words)) and not _SEPARATED_NUMBER(head + tail)
    dialect = Dialect("", "") if numbered else dialect_of(head, tail)
    if not dialect.delimiter:
        if may_be_lists and not dialect.quote and (asked or layout.are_spaced_lists(words)):
            return read_spaced(key, name, data, ordered, numbered)
        if layout.is_spaced_table(words):
            data = re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]{2,}|\t", b" ", data))
            head, dialect, may_be_lists = head_of(data), Dialect(" "), False
    sample = sample_rows(head, dialect)
    ends = sample_rows(head + tail, dialect) if tail else sample
    paths = ordered and layout.has_no_times(ends)
    if may_be_lists and dialect.delimiter and (paths or layout.are_delimited_lists(ends, asked)):
        return read_separated(key, name, data, ordered, dialect, sample)
    return read_delimited(key, name, data, dialect, sample)

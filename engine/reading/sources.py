"""The one way in: any source, to the reader that suits it."""

import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import archives, limits
from clusterdeck.engine.reading.documents import json_text, read_json
from clusterdeck.engine.reading.doubts import (
    with_counted_dates,
    with_date_order,
    with_marked_numbers,
    with_suspected_codes,
)
from clusterdeck.engine.reading.frames import read_array, read_frame
from clusterdeck.engine.reading.images import is_image, read_image, read_pixels
from clusterdeck.engine.reading.lists import read_lists
from clusterdeck.engine.reading.npy import NPY, npy_array
from clusterdeck.engine.reading.overrides import with_overrides
from clusterdeck.engine.reading.parquet import is_parquet, read_parquet
from clusterdeck.engine.reading.parts import read_part
from clusterdeck.engine.reading.table import Table
from clusterdeck.engine.reading.text import read_text
from clusterdeck.engine.reading.unpack import (
    UNREADABLE,
    content_of,
    opened,
    stream_bytes,
    utf8_lines,
)
from clusterdeck.engine.reading.weka import is_arff, read_arff
from clusterdeck.engine.reading.workbook import OLD_EXCEL, read_workbook
from clusterdeck.engine.recipe.reading import Reading
from clusterdeck.engine.running.cache import content_key

BAD_SOURCE = Problem(
    "Cannot load a {type}. Give a path, an open file, a DataFrame, a 2-D array or a list of lists."
)
TOO_PACKED = Problem("The file is packed more than {limit} times over. Unpack it first.")

_LARGE_PAGES_FROM = 2**22
_FILE_SETTINGS = ("sheet", "encoding", "separator", "decimal", "header", "footer")


def read(
    source: object, kind: str | None = None, name: str | None = None, how: Reading | None = None
) -> Table:
    """The slow half of loading. `kind` settles whether lines are rows, baskets or sequences."""
    how = how or Reading()
    if isinstance(source, str) and "\n" in source:
        source = io.StringIO(source)
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        return _read_file(path, kind, name or path.name, how)
    if isinstance(source, bytes):
        limits.check_bytes(len(source), "holds")
        return read_bytes(source, kind, name or "data", how)
    if hasattr(source, "read") and not isinstance(source, pd.DataFrame | pd.Series):
        return _read_stream(cast("IO[Any]", source), kind, name, how)
    return _settled(_read_object(source, kind, name or "data"), how)


def read_bytes(raw: bytes, kind: str | None, name: str, how: Reading | None = None) -> Table:
    how = how or Reading()
    return _settled(_read_packed(raw, kind, name, how, 0), how)


def _read_file(path: Path, kind: str | None, name: str, how: Reading) -> Table:
    with opened(path) as (file, size):
        # NumPy asks for large pages, which fill several times as fast. Only text needs bytes.
        columnar = size > _LARGE_PAGES_FROM and is_parquet(file.peek())
        raw = np.fromfile(file, np.uint8, size) if columnar else content_of(file, size)
    if isinstance(raw, bytes):
        return read_bytes(raw, kind, name, how)
    return _settled(read_parquet(_key(raw, how), name, raw), how)


def _read_stream(stream: IO[Any], kind: str | None, name: str | None, how: Reading) -> Table:
    name = name or Path(str(getattr(stream, "name", "data"))).name
    try:
        # A stream of text has been decoded already.
        how = replace(how, encoding="utf-8") if isinstance(stream.read(0), str) else how
        raw = stream_bytes(stream, "holds")
    except InputError:
        raise
    except (OSError, ValueError, EOFError) as error:
        raise UNREADABLE.error(path=name, reason=str(error).rstrip(".")) from error
    return read_bytes(raw, kind, name, how)


def _settled(table: Table, how: Reading) -> Table:
    table = with_marked_numbers(with_counted_dates(with_overrides(table, how)))
    table = with_suspected_codes(with_date_order(table, how.date_order), how.missing)
    # No error, since a recipe made for a workbook may be given the same columns as CSV.
    idle = [each for each in _FILE_SETTINGS if getattr(how, each) and not table.guess(each)]
    notices = [f"The setting {each} does not apply to this data." for each in idle]
    if how.date_order:
        table = replace(table, key=content_key(table.key, how.date_order))
    return replace(table, notices=(*table.notices, *notices)) if notices else table


def _read_object(source: object, kind: str | None, name: str) -> Table:
    if isinstance(source, pd.DataFrame):
        return read_frame(source, name)
    if isinstance(source, pd.Series) and kind not in ("baskets", "sequences"):
        return read_frame(source.to_frame(), name)
    if isinstance(source, np.ndarray):
        return _read_array(source, kind, name)
    sparse = hasattr(source, "toarray")
    if isinstance(source, Mapping) or sparse or not isinstance(source, Iterable):
        raise BAD_SOURCE.error(type=type(source).__name__)
    return read_lists(source, kind, name)


def _read_array(array: Array, kind: str | None, name: str) -> Table:
    coloured = array.ndim == 3 and array.shape[2] in (3, 4) and array.dtype == np.uint8
    if kind == "image" or (kind is None and coloured):
        return read_pixels(array, name)
    flags = array.dtype.kind in "biuf" and kind == "baskets" and np.isin(array, (0, 1)).all()
    if flags or kind not in ("baskets", "sequences") or not array.ndim:
        return read_array(array, name)
    return read_lists(array, kind, name)


def _read_packed(raw: bytes, kind: str | None, name: str, how: Reading, depth: int) -> Table:
    if depth > limits.MAX_PACKINGS:
        raise TOO_PACKED.error(limit=limits.MAX_PACKINGS)
    if raw.startswith(archives.GZIP):
        return _read_packed(archives.gunzipped(raw), kind, name, how, depth + 1)
    if not raw.startswith(archives.ZIP):
        return _read_plain(raw, kind, name, how)
    archive = archives.opened_zip(raw)
    if archives.is_workbook(archive):
        return read_workbook(_key(raw, how), name, raw, archive, kind, how)
    member, names, rest = archives.chosen_member(archive, how.sheet)

    def read_member() -> Table:
        inner = replace(how, sheet=rest)
        return _read_packed(archives.member_bytes(archive, member), kind, name, inner, depth + 1)

    return read_part(read_member, member, names, "member", how.sheet)


def _key(raw: bytes | Array, how: Reading) -> str:
    return content_key(np.frombuffer(raw, np.uint8), how)


def _read_plain(raw: bytes, kind: str | None, name: str, how: Reading) -> Table:
    if raw.startswith(NPY):
        return _read_array(npy_array(raw), kind, name)
    key = _key(raw, how)
    if is_parquet(raw):
        return read_parquet(key, name, raw)
    if raw.startswith(OLD_EXCEL):
        return read_workbook(key, name, raw, None, kind, how)
    if is_image(raw):
        return read_image(key, name, raw)
    data, encoding = utf8_lines(raw, how.encoding)
    if is_arff(data):
        table = read_arff(key, name, data)
    elif how.separator is None and (document := json_text(data)):
        table = read_json(key, name, document, kind, how.sheet)
    else:
        table = read_text(key, name, data, kind, how)
    return replace(table, guesses=(encoding, *table.guesses))

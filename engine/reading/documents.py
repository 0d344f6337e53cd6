"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.columnar import read_columns
from clusterdeck.engine.reading.lists import read_lists
from clusterdeck.engine.reading.parts import named_part, read_part
from clusterdeck.engine.reading.records import Columns, record_columns, value_columns
from clusterdeck.engine.reading.table import NO_ROWS, Table
from clusterdeck.engine.reading.unpack import count_lines

BAD_JSON = Problem(
    "The file starts as JSON, but is not valid JSON ({reason}). Export it again; or set "
    "separator, if it is a plain table."
)
TOO_NESTED = Problem("The JSON is nested more than {limit} levels deep. Export flat records.")

_COMMENTS = re.compile(rb"(?:\s*+(?://|#).*+\n)*+")
_START = re.compile(
    rb'\s*+(?:\{\s*+["}]|\[\s*+(?:[\[\]{"]|(?:[-+\d.eE]++|null|true|false)\s*+(?:,|\] *+(?:\n|$))))'
).match

_SPACE = re.compile(r"\s*").match
_SIGNS = b'"[]{},'
_NO_SIGNS = bytes(set(range(256)) - set(_SIGNS))
_STEPS = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)
_BLOCK = 2**20
_SAMPLE_BYTES = 2**18
# An object with more members than this is keyed by its data, and not by fixed names.
_FEW_MEMBERS = 3
_CONTAINERS = {list, dict}


def json_text(data: bytes) -> bytes | None:
    """The data if it starts as JSON does, with any comment lines at its top emptied."""
    end = comments.end() if (comments := _COMMENTS.match(data)) else 0
    if not _START(data, end):
        return None
    return b"\n" * data.count(b"\n", 0, end) + data[end:] if end else data


def read_json(key: str, name: str, data: bytes, kind: str | None, sheet: str | None) -> Table:
    try:
        if (cells := _regular_lines(data)) is not None:
            return read_columns(key, name, zip(cells.column_names, cells.columns, strict=True))
        values = _values(data)
        if len(values) > 1:
            return _read_list(key, name, values, kind)
        parts = dict(_parts(values[0], ""))
        if not parts or "" in parts:
            return _read_value(key, name, values[0], kind)
        part = max(parts, key=lambda path: _worth(path, parts[path]))
        part = part if sheet is None else named_part(sheet, list(parts), "list")
        table = read_part(
            lambda: _read_value(key, name, parts[part], kind), part, list(parts), "list", sheet
        )
        return replace(table, notices=(f"The rows are those under {part!r}.", *table.notices))
    except InputError:
        raise
    except ValueError as error:  # Also half a surrogate pair, or a number of thousands of digits.
        raise BAD_JSON.error(reason=error) from error


def _values(data: bytes) -> list[Any]:
    """One for a document, and one a line for JSON Lines."""
    _check_size(data)
    text, decode = data.decode(), json.JSONDecoder(strict=False).raw_decode
    values, end = [], 0
    while (gap := _SPACE(text, end)) and gap.end() < len(text):
        value, end = decode(text, gap.end())
        values.append(value)
    return values


def _check_size(data: bytes) -> None:
    """From the brackets and commas outside strings, before any object is built."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    depth = quotes = values = rows = 0
    listed = data[:_BLOCK].lstrip().startswith(b"[")
    documents = 0
    for start in range(0, len(data), _BLOCK):
        signs = np.frombuffer(data[start : start + _BLOCK].translate(None, _NO_SIGNS), np.uint8)
        is_quote = signs == ord('"')
        inside = np.logical_xor.accumulate(is_quote) ^ bool(quotes % 2)
        quotes += int(np.count_nonzero(is_quote))
        signs = signs[~(inside | is_quote)]
        steps = _STEPS[signs]
        depths = depth + np.cumsum(steps, dtype=np.int32)
        if depths.max(initial=0) > limits.MAX_NESTING:
            raise TOO_NESTED.error(limit=limits.MAX_NESTING)
        depth += int(steps.sum())
        values += int(np.count_nonzero(steps >= 0))
        documents += int(np.count_nonzero(depths == 0))
        rows += int(np.count_nonzero((depths == 1) & (steps == 0))) * (listed and documents <= 1)
        limits.check_count(values, "JSON values or more", limits.MAX_JSON_VALUES)
        limits.check_count(max(rows, documents), "rows or more", limits.MAX_ROWS)


def _regular_lines(data: bytes) -> pa.Table | None:
    """The fast path: JSON Lines that keep to the members and types of their first records."""
    import pyarrow.json  # Deferred to keep start-up fast.

    head = data[: data.find(b"\n", _SAMPLE_BYTES) + 1]
    if not (head.startswith(b"{") and head.partition(b"\n")[0].rstrip().endswith(b"}")):
        return None
    try:
        records = _values(head)
        lines = count_lines(data)
        limits.check_shape(lines, sum(1 for _ in record_columns(records)))
        kind = pa.infer_type(records)
        # Arrow would give the objects in a list each other's members.
        if re.search(r"list<item: (?:list|struct)", str(kind)):
            return None
        options = pyarrow.json.ParseOptions(pa.schema(kind), unexpected_field_behavior="error")
        cells = pyarrow.json.read_json(pa.BufferReader(data), parse_options=options)
        cells.validate(full=True)
    except InputError:
        raise
    except (pa.ArrowException, ValueError, TypeError, AttributeError, OverflowError):
        return None
    return cells


def _parts(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The tables in a document, by their paths. A document that is one has the empty path."""
    if type(value) is list:
        # An answer may come as [details, rows].
        if len(value) == 2 and [*map(type, value)] == [dict, list]:
            yield from _parts(value[1], f"{path}.2".lstrip("."))
        elif value:
            yield path, value
    elif type(value) is dict:
        if _is_table(value):
            yield path, value
        else:
            for label, member in value.items():
                yield from _parts(member, f"{path}.{label}" if path else label)


def _types(values: Any) -> set[type]:
    return set(map(type, values))


def _is_table(members: dict[str, Any]) -> bool:
    if _split(members):
        return True
    types, values = _types(members.values()), members.values()
    if types == {list}:
        inner = _types(chain.from_iterable(values))
        return (
            bool(inner) and dict not in inner and (list not in inner or len(members) > _FEW_MEMBERS)
        )
    if types == {dict} and len(members) > 1:
        shared = set.intersection(*map(set, values))
        wraps = len(members) <= _FEW_MEMBERS and any(map(_has_records, values))
        return len(shared) > 0 and len(shared) >= len(next(iter(values))) / 2 and not wraps
    return False


def _has_records(members: dict[str, Any]) -> bool:
    return any(type(each) is list and dict in _types(each[:1]) for each in members.values())


def _split(members: dict[str, Any]) -> tuple[list[Any], list[list[Any]]] | None:
    """The names and the rows, if the object has a list of each."""

    def under(*keys: str) -> list[Any]:
        return next((members[key] for key in keys if type(members.get(key)) is list), [])

    names, rows = under("columns", "headers", "header", "fields"), under("data", "rows", "values")
    if not (names and rows and all(type(row) is list and len(row) == len(names) for row in rows)):
        return None
    return [each.get("name", "") if type(each) is dict else each for each in names], rows


def _worth(path: str, part: Any) -> tuple[bool, int]:
    """Rows of several values before a plain list or a table's schema, and then the longest."""
    has_rows = type(part) is dict or type(part[0]) in _CONTAINERS
    return has_rows and not path.endswith("schema.fields"), len(part)


def _read_value(key: str, name: str, value: Any, kind: str | None) -> Table:
    if type(value) is list:
        return _read_list(key, name, value, kind)
    if not _is_table(value):
        return _read_list(key, name, [value], kind)
    if split := _split(value):
        index = value.get("index")
        named = type(index) is list and len(index) == len(split[1])
        return _read_indexed(key, name, index if named else [], _named_columns(*split))
    members = list(value.values())
    if type(members[0]) is list:
        if len(set(map(len, members))) == 1 and kind not in ("baskets", "sequences"):
            return read_columns(key, name, chain.from_iterable(map(value_columns, value, members)))
        if float in _types(chain.from_iterable(members)):
            raise BAD_JSON.error(reason="its columns differ in length")
        columns = chain(value_columns("id", list(value)), value_columns("items", members))
        return read_columns(key, name, columns, index=1)
    inner = list(dict.fromkeys(chain.from_iterable(members)))
    limits.check_shape(*sorted((len(inner), len(members)), reverse=True))
    if not _are_by_column(list(value), inner, members):
        return _read_indexed(key, name, list(value), record_columns(members))
    cells = ([member.get(row) for row in inner] for member in members)
    return _read_indexed(key, name, inner, chain.from_iterable(map(value_columns, value, cells)))


def _are_by_column(outer: list[str], inner: list[str], members: list[dict[str, Any]]) -> bool:
    """Whether objects within an object are its columns, as pandas writes them, or its rows."""
    if any(_types(member.values()) & _CONTAINERS for member in members):
        return all(map(str.isdigit, inner))
    mixed = any(len({type(v) is str for v in m.values() if v is not None}) > 1 for m in members)
    texts = {str in _types(member.values()) for member in members}
    if mixed or len(texts) > 1:
        return not mixed
    numbered = [all(map(str.isdigit, keys)) for keys in (outer, inner)]
    return numbered[1] if numbered[0] != numbered[1] else len(inner) >= len(outer)


def _named_columns(names: list[Any], rows: list[list[Any]]) -> Columns:
    limits.check_shape(len(rows), len(names))
    return chain.from_iterable(map(value_columns, map(str, names), zip(*rows, strict=True)))


def _read_indexed(key: str, name: str, index: list[Any], columns: Columns) -> Table:
    if all(str(label) == str(at) for at, label in enumerate(index)):
        return read_columns(key, name, columns)
    return read_columns(key, name, chain(value_columns("", index), columns), index=1)


def _read_list(key: str, name: str, rows: list[Any], kind: str | None) -> Table:
    if not rows:
        raise NO_ROWS.error()
    types = _types(rows)
    if types != {list}:
        if types - {type(None)} == {dict}:
            return read_columns(key, name, record_columns([row or {} for row in rows]))
        return read_columns(key, name, value_columns("value", rows))
    inner = _types(chain.from_iterable(rows))
    if dict in inner:
        raise BAD_JSON.error(reason="it holds lists of lists of objects, and rows are needed")
    even = len(set(map(len, rows))) == 1 and list not in inner
    mixed = str in inner and bool(inner & {int, float})
    if even and str in inner and (kind in ("table", "events") or (kind is None and mixed)):
        named = _types(rows[0]) == {str} and len(rows) > 1
        names = rows[0] if named else [""] * len(rows[0])
        return read_columns(key, name, _named_columns(names, rows[named:]))
    return read_lists(rows, kind, name)

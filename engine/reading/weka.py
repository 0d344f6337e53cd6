"""Weka's ARFF, dense or sparse."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.engine.arrays import Vector
from clusterdeck.engine.problems import InputError, Problem
from clusterdeck.engine.reading import limits
from clusterdeck.engine.reading.fields import Field, number_field, shown, text_field
from clusterdeck.engine.reading.levels import TEXT, Levels, Text
from clusterdeck.engine.reading.retyping import retyped
from clusterdeck.engine.reading.table import NO_ROWS, LazyFrame, Table, unique_names
from clusterdeck.engine.reading.unpack import count_lines

BAD_ARFF = Problem("The ARFF file cannot be read: {reason} Correct it, or save the data as CSV.")

is_arff = re.compile(rb"(?i)(?:%.*+\n|\s)*+@relation\b").match

_DATA = re.compile(rb"(?im)^[ \t]*+@data\b.*+\n?").search
_SPARSE = re.compile(rb"(?m)^[ \t]*+\{").search
_QUOTED = r"""'(?:\\.|[^'])*+'|"(?:\\.|[^"])*+\""""
_ATTRIBUTE = re.compile(
    rf"(?i)\s*@attribute\s++({_QUOTED}|[^\s{{]++)\s*+(\{{.*\}}|[a-z]++)(.*)"
).match
_OUTPUT = re.compile(r"(?im)^@outputs?\s++(\S++)").findall
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|\\.|[^%])*+").match
_WEIGHT = re.compile(r"(?<=[^\s,])[\s,]++\{[\d.eE+-]++\}$").sub
_WEIGHED = re.compile(rb"\{[\d.eE+-]++\}[ \t]*+(?:[%\n]|$)").search
_LOOSE = re.compile(r"\s|,$").search
# Weka takes spaces between values as well as commas.
_VALUES = re.compile(rf"{_QUOTED}|[^\s,]++").findall
_ESCAPED = re.compile(r"\\(\W)").sub
# The letters of Java's SimpleDateFormat, by their number or else for any, in those of strptime.
_DATE_PARTS = re.compile(r"'[^']*+'|([A-Za-z])\1*+").sub
_DIRECTIVES = {
    **dict(zip("yMdDHhmsSaEZXz", "YmdjHIMSfpazzZ", strict=True)),
    "yy": "y",
    "MMM": "b",
    "MMMM": "B",
    "EEEE": "A",
}
_TYPES = {
    "numeric": "real",
    "real": "real",
    "integer": "real",
    "string": "string",
    "date": "string",
}
_BATCH_CELLS = 500_000


@dataclass(frozen=True, slots=True)
class _Attribute:
    name: str
    # In lower case, or the levels in braces.
    type: str
    # A date's pattern.
    detail: str


def read_arff(key: str, name: str, data: bytes) -> Table:
    if not (found := _DATA(data)):
        raise BAD_ARFF.error(reason="It has no @data line.")
    head, body = data[: found.start()].decode(), data[found.end() :]
    attributes, declarations = _declarations(head)
    limits.check_shape(count_lines(body), len(attributes))
    columns = _columns(attributes, declarations, body)
    names = unique_names(attribute.name for attribute in attributes)
    fields = tuple(map(_field, names, attributes, columns))
    frame = pd.DataFrame({field.name: shown(field, field.text) for field in fields}, copy=False)
    # The format marks no class. But one set of levels, last and after numbers alone, is one.
    lone = [field.type for field in fields] == ["numeric"] * (len(fields) - 1) + ["category"]
    labels = [label for label in _OUTPUT(head) if label in names] or names[1:][-1:] * lone
    notices = ("Left out the weights of the instances.",) * bool(_WEIGHED(body))
    marked = tuple((label, "label") for label in labels)
    return Table(key, name, LazyFrame.of(frame), fields, marked=marked, notices=notices)


def _declarations(head: str) -> tuple[list[_Attribute], list[str]]:
    """The header again, line for line, in the strict form that liac-arff takes, without dates."""
    attributes, lines = [], []
    for number, line in enumerate(head.split("\n")[:-1], start=1):
        if found := _ATTRIBUTE(_uncommented(line)):
            label, kind, detail = found.groups()
            if kind[0] == "{":
                kind = f"{{{','.join(_VALUES(kind[1:-1]))}}}"
            elif (kind := kind.lower()) not in _TYPES:
                raise BAD_ARFF.error(reason=f"The type {kind} on line {number} is not supported.")
            attributes.append(_Attribute(_unquoted(label), kind, _unquoted(detail.strip())))
            lines.append(f"@attribute a{number} {_TYPES.get(kind, kind)}")
        elif line.strip().lower().startswith("@attribute"):
            raise BAD_ARFF.error(reason=f"The attribute on line {number} has no type.")
        else:
            lines.append("@relation data" if is_arff(line.encode()) else "")
    return attributes, [*lines, "@data"]


def _uncommented(line: str) -> str:
    found = _BEFORE_COMMENT(line) if "%" in line else None
    return (found[0] if found else line).strip()


def _unquoted(text: str) -> str:
    return _ESCAPED(r"\1", text[1:-1]) if text.startswith(("'", '"')) else text


def _strict(line: str, sparse: bool, width: int) -> str:
    """An instance as liac-arff takes it: without a weight, and in one form throughout the file."""
    text = _uncommented(line)
    text = _WEIGHT("", text) if text.endswith("}") else text
    if not text or text.startswith("{") or not (sparse or _LOOSE(text)):
        return text
    if not sparse:
        return ",".join(_VALUES(text))
    pairs = zip(range(width), _VALUES(text), strict=True)
    return "{" + ",".join(f"{at} {value}" for at, value in pairs) + "}"


def _columns(attributes: list[_Attribute], declarations: list[str], body: bytes) -> list[Any]:
    import arff  # Deferred to keep start-up fast.

    line = len(declarations)

    def lines() -> Iterator[str]:
        nonlocal line
        for text in io.TextIOWrapper(io.BytesIO(body), "utf-8", newline="\n"):
            line += 1
            yield _strict(text, sparse, len(attributes))

    numeric = [_TYPES.get(attribute.type) == "real" for attribute in attributes]
    sparse = bool(_SPARSE(body))
    try:
        form = arff.LOD_GEN if sparse else arff.DENSE_GEN
        parsed = arff.load(chain(declarations, lines()), return_type=form)
        if sparse:
            return _sparse_columns(parsed["data"], parsed["attributes"], count_lines(body))
        return _dense_columns(parsed["data"], numeric)
    except InputError:
        raise
    except (arff.ArffException, ValueError, LookupError, AttributeError, TypeError) as error:
        faults = {
            arff.BadNominalValue: "has a value that its attribute does not list",
            arff.BadNumericalValue: "has a word where a number should be",
        }
        fault = faults.get(type(error), "does not fit the attributes")
        raise BAD_ARFF.error(reason=f"Line {line} {fault}.") from error


def _dense_columns(rows: Iterator[list[Any]], numeric: list[bool]) -> list[Any]:
    types = [pa.float64() if flag else TEXT for flag in numeric]
    batches = []
    while batch := list(islice(rows, max(1, _BATCH_CELLS // len(types)))):
        batches.append(list(map(pa.array, zip(*batch, strict=True), types)))
    if not batches:
        raise NO_ROWS.error()
    return [pa.concat_arrays(chunks) for chunks in zip(*batches, strict=True)]


def _sparse_columns(rows: Iterator[dict[int, Any]], declared: list[Any], most: int) -> list[Any]:
    """What a row leaves out is 0, or the first level."""
    blanks = [kind[0] if isinstance(kind, list) else None for _, kind in declared]
    columns = [
        np.zeros(most) if kind == "REAL" else np.full(most, blank, dtype=object)
        for (_, kind), blank in zip(declared, blanks, strict=True)
    ]
    count = 0
    for count, row in enumerate(rows, start=1):
        for at, value in row.items():
            columns[at][count - 1] = value
    return [pa.array(c[:count], TEXT if c.dtype == object else None) for c in columns]


def _field(name: str, attribute: _Attribute, cells: Text) -> Field:
    if cells.type != TEXT:
        return replace(number_field(name, np.asarray(cells)), declared=True)
    if attribute.type == "string":
        return retyped(text_field(name, cells), "text", cells)
    if attribute.type == "date":
        if (numbers := _moments(cells, attribute.detail)) is None:
            return retyped(text_field(name, cells), "date", cells)
        return Field(name, "date", cells.null_count, numbers, cells, declared=True)
    # Declared levels are taken as they are: "NA" and "none" may be among them.
    levels = Levels.of(cells).sorted()
    return Field(name, "category", cells.null_count, None, cells, levels, declared=True)


def _moments(cells: Text, pattern: str) -> Vector | None:
    """None unless all the dates keep to the pattern, and that has a year."""

    def directive(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0][1:-1] or "'"
        return "%" + (_DIRECTIVES.get(found[0]) or _DIRECTIVES[found[1]])

    if "y" not in pattern:
        return None
    try:
        form = _DATE_PARTS(directive, pattern.replace("%", "%%"))
        moments = pd.to_datetime(cells.to_pandas(), format=form, utc=True)
    except (KeyError, ValueError, re.error):
        return None
    return np.asarray(pa.array(moments.dt.as_unit("us")).cast(pa.int64()), dtype=float)

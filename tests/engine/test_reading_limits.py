"""Files past the real limits are refused by name, in a process that has little memory."""

import gzip
import io
import json
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from PIL import Image

from clusterdeck.engine.reading import documents, images, limits, sources, unpack, workbook
from tests.engine import files
from tests.engine.files import table_of
from tests.engine.loading import refused

CHILD = """
import json, pathlib, resource, sys
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.reading.sources import read

read(sys.argv[1])  # Libraries and threads take their address space first.
used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 600 * 2**20, resource.RLIM_INFINITY))
for path in sys.argv[2:]:
    try:
        outcome = f"read {read(path).frame.shape}"
    except InputError as error:
        outcome = error.problem.template
    print(json.dumps(outcome), flush=True)
"""


def parquet(**columns):
    out = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), out, store_schema=False)
    return out.getvalue()


def zip_that_declares(size, name):
    raw = bytearray(files.zipped({name: "a,b\n1,2\n"}))
    struct.pack_into("<I", raw, raw.index(b"PK\x01\x02") + 24, size)
    return bytes(raw)


def png_that_declares(width, height):
    raw = bytearray(files.picture(Image.new("RGB", (1, 1))))
    struct.pack_into(">II", raw, 16, width, height)
    struct.pack_into(">I", raw, 29, zlib.crc32(raw[12:29]))
    return bytes(raw)


def npy_that_declares(shape, dtype="<f8"):
    out = io.BytesIO()
    header = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(out, header)
    return out.getvalue() + bytes(80)


def sheet_with_a_far_cell():
    with zipfile.ZipFile(io.BytesIO(files.xlsx(One={0: [1, 2], 1: [3, 4], 8: [5]}))) as book:
        members = {name: book.read(name) for name in book.namelist()}
    name = "xl/worksheets/sheet1.xml"
    members[name] = members[name].replace(b'"A9"', b'"XFD1048576"').replace(b'"9"', b'"1048576"')
    return files.zipped(members)


def bombs():
    mebibyte = gzip.compress(bytes(2**20))
    repeated = pa.DictionaryArray.from_arrays(np.zeros(60_000, np.int32), ["x" * 100_000])
    cell = '<table:table-cell table:number-columns-repeated="16000" office:value-type="float" '
    row = f'<table:table-row table:number-rows-repeated="1000000">{cell} office:value="1"/>'
    too_large, too_many_bytes = limits.TOO_LARGE, limits.TOO_MANY_BYTES
    return {
        "gzip": (mebibyte * 50_000, too_many_bytes),
        "zip": (zip_that_declares(limits.MAX_BYTES + 1, "a.csv"), too_many_bytes),
        "xlsx": (zip_that_declares(limits.MAX_BYTES + 1, "xl/workbook.xml"), too_many_bytes),
        "far cell": (sheet_with_a_far_cell(), workbook.SHEET_TOO_LARGE),
        "ods": (
            files.ods(f"{row}</table:table-row>"),
            workbook.SHEET_TOO_LARGE,
            workbook.BAD_WORKBOOK,
        ),
        "rows": (b"a,b\n" + b"1,2\n" * (limits.MAX_ROWS + 1), too_large),
        "baskets": (b"1 2\n3\n" * (limits.MAX_ROWS // 2 + 1), too_large),
        "columns": ((b"1.5," * limits.MAX_COLUMNS + b"1\n") * 3, too_large),
        "cells": (
            b"a," * 9999 + b"a\n" + (b"1.5," * 9999 + b"1\n") * 20 + b"\n" * 30_000,
            too_large,
        ),
        "nesting": (b"[" * 10**7, documents.TOO_NESTED),
        "json rows": (b"[" + b"{}," * (limits.MAX_ROWS + 1) + b"{}]", too_large),
        "json keys": ("\n".join(f'{{"k{n}":1}}' for n in range(60_000)).encode(), too_large),
        "png": (png_that_declares(13_000, 13_000), images.TOO_MANY_PIXELS),
        "huge png": (png_that_declares(10**6, 10**6), images.TOO_MANY_PIXELS),
        "npy": (npy_that_declares((10**9, 10**3)), too_large),
        "short npy": (npy_that_declares((10**7, 20)), unpack.DAMAGED),
        "wide npy": (npy_that_declares((9,), "<U200000000"), unpack.DAMAGED),
        "parquet rows": (parquet(a=pa.nulls(limits.MAX_ROWS + 1)), too_large),
        "parquet text": (parquet(a=repeated), too_many_bytes),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_refusal_needs_little_memory(tmp_path):
    expected = {}
    for name, (content, *problems) in bombs().items():
        (tmp_path / name).write_bytes(content)
        expected[name] = [problem.template for problem in problems]
    with (tmp_path / "bytes").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    expected["bytes"] = [limits.TOO_MANY_BYTES.template]
    (tmp_path / "small").write_bytes(parquet(a=["x", "y"], b=[1, 2]))
    expected["small"] = ["read (2, 2)"]
    command = [sys.executable, "-c", CHILD, *(tmp_path / name for name in ["small", *expected])]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    outcomes = dict(zip(expected, map(json.loads, done.stdout.splitlines()), strict=True))
    assert {name: said for name, said in outcomes.items() if said not in expected[name]} == {}


def test_the_limits_are_above_real_use():
    assert limits.MAX_BYTES >= 10**9
    limits.check_shape(5_000_000, 50)


def test_nesting_is_counted_outside_strings():
    def nested(depth):
        return '[{"s": "\\\\", "t": "\\"' + "[" * 99 + '", "a": ' + "[" * depth + "]" * depth + "}]"

    assert len(table_of(nested(limits.MAX_NESTING - 2)).frame) == 1
    with refused(documents.TOO_NESTED):
        table_of(nested(limits.MAX_NESTING - 1))


def test_archives_within_archives():
    raw = b"a,b\n1,2\n"
    for _ in range(limits.MAX_PACKINGS):
        raw = gzip.compress(raw)
    assert len(table_of(raw).frame) == 1
    with refused(sources.TOO_PACKED):
        table_of(gzip.compress(raw))


def test_an_open_file_is_counted_as_it_comes(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 5)
    with refused(limits.TOO_MANY_BYTES):
        table_of(io.StringIO("a,b\n1,2\n"))
